"""What each part of `cortical` is worth. Takes the results folders of runs that included it."""

import common  # noqa: F401  # isort: skip

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from smlentf.annotation import kernel, similarity
from smlentf.core.arrays import Views
from smlentf.core.tracks import RARE
from smlentf.experiment.crossvalidation import cross_validate
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.metrics import evaluate_fold, tag_metrics
from smlentf.experiment.scores import NO_K
from smlentf.io.feature_tables import read_features
from smlentf.systems.configure import resolve
from smlentf.systems.system import system

_GROUPS = {
    "ripples": ("slow_ripples", "fast_ripples", "ripple_variation"),
    "harmony and chords": ("harmony", "chords"),
    **{name: (name,) for name in ("glide", "contrast", "pulse", "attack", "spectrum")},
}


def _variants(views: Views, tracks: int) -> Iterator[tuple[str, Views, dict[str, Any], Any]]:
    yield "All", views, {}, nullcontext()
    for name, members in _GROUPS.items():
        yield (
            f"Without {name}",
            {key: view for key, view in views.items() if key not in members},
            {},
            nullcontext(),
        )
    yield "Ripples alone", {key: views[key] for key in _GROUPS["ripples"]}, {}, nullcontext()
    yield "Without label smoothing", views, {"label_smoothing": False}, nullcontext()
    yield "Without damping", views, {}, patch.object(similarity, "_WHITENING", 0)
    yield "Ridge fixed at 2", views, {}, patch.object(kernel, "_RIDGES", (2.0,))
    yield "Ranked by likely", views, {"ranking": "likely"}, nullcontext()
    yield "A landmark for every 7 tracks", views, {"kernel_landmarks": tracks // 7}, nullcontext()


def main(folder: Path) -> None:
    data = Dataset.load(folder / "work/dataset.parquet")
    top = json.loads((folder / "metrics/about.json").read_text())["tags_per_track"]
    print(
        f"\n{folder.name}\n\n| | F1 | ROC-AUC | AP | Track precision | Rare tags' ROC-AUC | Rare "
        "tags' recall |"
    )
    print("|:--|" + "--:|" * 6)
    for name, views, changes, change in _variants(
        read_features(folder / "features/cortical.parquet", data.tracks), len(data.split(0)[0])
    ):
        settings = resolve(changes)
        with change:
            folds = cross_validate(system("cortical", settings), views, data, NO_K)
        by_fold = [evaluate_fold(fold, NO_K, settings.ranking, top) for fold in folds]
        numbers = [
            np.mean([fold[metric] for fold in by_fold])
            for metric in ("f1", "roc_auc", "average_precision", "track_precision")
        ]
        by_tag = tag_metrics(folds, NO_K, settings.ranking, top)
        rare = (by_tag["training_examples"] >= 0.5) & (by_tag["training_examples"] < 2 * RARE)
        numbers += (
            [by_tag[metric][rare].mean() for metric in ("roc_auc", "recall")] if rare.any() else []
        )
        print(f"| {name} | {' | '.join(f'{number:.3f}' for number in numbers)} |", flush=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(Path(argument))
