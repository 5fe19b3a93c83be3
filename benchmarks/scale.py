"""Write results/scale.csv: one fold's real jobs, and training, on synthetic features."""

import common  # isort: skip

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import seeded
import smlentf
from smlentf.core.ranking import roc_auc
from smlentf.core.tracks import Collection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import draw_folds
from smlentf.experiment.scores import FoldScores
from smlentf.io.feature_tables import write_features
from smlentf.io.tables.escaping import write_csv
from smlentf.library.library import load_collection
from smlentf.systems.configure import resolve

_ENTRY = Path(smlentf.__file__).parent / "pipeline/jobs/__main__.py"
_K = 150
_TRAIN = """
from smlentf.library.library import load_collection
from smlentf.io.feature_tables import read_features
from smlentf.systems.configure import resolve
from smlentf.systems.system import system
from smlentf.model.train import fit_model
collection = load_collection(settings := resolve({"collection": "large.csv"}))
views = read_features("large.parquet", [track.id for track in collection.tracks])
fit_model(system("cortical", settings), collection, views, settings).model.save("large")
"""


def _job(folder: Path, module: str, files: str, **arguments: Any) -> common.Cost:
    order = {"arguments": arguments, "record": "record", "digest": "", "errors": None}
    words = f"{module} --log log {files}".split()
    given = msgspec.json.encode(order).decode()
    return common.python_cost("-P", _ENTRY, *words, input=given, cwd=folder)


def _one_fold(collection: Collection, folder: Path, exact_too: bool) -> Iterator[tuple[Any, ...]]:
    folds = draw_folds(collection, 10, 0, [])
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    data.save(folder / "data")
    write_features(folder / "modulations", data.tracks, seeded.modulations(data.labels.matrix))
    write_features(folder / "cortical", data.tracks, seeded.cortical(data.labels.matrix))
    train, test = data.split(0)
    tag_sets = len(np.unique(data.labels.matrix[train], axis=0))
    sizes = len(data.tracks), len(train), len(test), tag_sets

    def job(stage: str, module: str, files: str, **arguments: Any) -> tuple[Any, ...]:
        cost = _job(folder, module, f"--dataset data {files}", fold=0, **arguments)
        area = None
        if module == "annotate":
            scores = FoldScores.load(folder / "scores")
            area = float(np.nanmean(roc_auc(next(iter(scores.by_k.values())).score, scores.truth)))
        return stage, *sizes, round(cost.cpu, 1), round(cost.megabytes), area

    settings = resolve({})
    yield job("graph", "graph", "--graph graph", **settings.pick("beta", "l1_solver"))
    paper = {"settings": settings, "recipe": "smlentf", "feature_sets": ["modulations"]}
    files = "--features modulations --graph graph --embedding basis"
    yield job("smlentf", "embed", files, dimensions=[_K], **paper)
    files = "--features modulations --embeddings basis --scores scores"
    yield job("annotation", "annotate", files, dimensions=[_K], **paper)
    files = "--features cortical --embeddings --scores scores"
    ours = {"recipe": "cortical", "feature_sets": ["cortical"], "dimensions": []}
    yield job("cortical", "annotate", files, settings=settings, **ours)
    if exact_too:
        settings = resolve({"kernel_landmarks": 20_000})
        yield job("cortical, exact kernel", "annotate", files, settings=settings, **ours)


def _training(size: int, folder: Path) -> tuple[Any, ...]:
    """What `smlentf train` does once it has the features: the model and its held-out quality."""
    collection = seeded.collection(size)
    rows = [(track.id, track.artist, ";".join(sorted(track.tags))) for track in collection.tracks]
    write_csv(folder / "large.csv", [("track", "artist", "tags"), *rows])
    tags = np.array([[tag in t.tags for tag in collection.vocabulary] for t in collection.tracks])
    write_features(folder / "large.parquet", [row[0] for row in rows], seeded.cortical(tags))
    cost = common.python_cost("-c", _TRAIN, cwd=folder)
    area = np.mean([tag.roc_auc for tag in smlentf.load_model(folder / "large").header.quality])
    return "train", size, size, None, None, round(cost.cpu, 1), round(cost.megabytes), area


def _dry_run(collection: Collection, folder: Path) -> tuple[Any, ...]:
    rows = [
        (f"{number}.mp3", track.artist, ";".join(track.tags))
        for number, track in enumerate(collection.tracks)
    ]
    for path, *_ in rows:
        (folder / path).touch()
    write_csv(folder / "tracks.csv", [("path", "artist", "tags"), *rows])
    cost = common.python_cost(
        "-m",
        "smlentf",
        "run",
        "tracks.csv",
        "--config",
        "systems=smlentf,mle,cortical,random,upper-bound",
        "--",
        "--dry-run",
        cwd=folder,
    )
    return "dry run", len(rows), None, None, None, round(cost.wall, 1), round(cost.megabytes), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", help="a table of real tags; it needs no audio")
    parser.add_argument("--sizes", nargs="+", type=int, default=[3000, 10_000, 32_136])
    parser.add_argument("--training", type=int, default=100_000, help="tracks, with seeded tags")
    options = parser.parse_args()
    whole = (
        load_collection(resolve({"collection": options.collection}))
        if options.collection
        else seeded.collection(32_136)
    )
    order = np.random.default_rng(0).permutation(len(whole.tracks))
    rows = [("stage", "tracks", "training", "test", "tag_sets", "seconds", "megabytes", "roc_auc")]
    with tempfile.TemporaryDirectory() as scratch:
        small = replace(whole, tracks=whole.tracks[:: len(whole.tracks) // 300])
        list(_one_fold(small, Path(scratch), False))  # So that no time below is the compiler's.
        for size in options.sizes:
            part = replace(whole, tracks=[whole.tracks[row] for row in np.sort(order[:size])])
            for row in _one_fold(part, Path(scratch), exact_too=4500 < size <= 10_000):
                print(*row, sep="\t", flush=True)
                rows.append(row)
        rows.append(_dry_run(whole, Path(scratch)))
        print(*rows[-1], sep="\t", flush=True)
        rows.append(_training(options.training, Path(scratch)))
        print(*rows[-1], sep="\t")
    write_csv(common.TOP / "results/scale.csv", rows)


if __name__ == "__main__":
    main()
