"""Every system's scores to metrics by fold and by tag, and the tables made from them."""

from collections import defaultdict
from pathlib import Path

import msgspec
import pandas as pd

from smlentf.core.settings import Settings
from smlentf.experiment.about import About, AboutCollection
from smlentf.experiment.metrics import evaluate_fold, reliability, tag_metrics
from smlentf.experiment.results import Results, write_table
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import Suggestion, suggest
from smlentf.experiment.summary import compare, summarise
from smlentf.io.tables.escaping import write_csv


def _load(paths: list[Path]) -> dict[int, FoldScores]:
    return {
        number: fold for number, path in enumerate(paths) if (fold := FoldScores.load(path)).tracks
    }


def run(*, settings: Settings, audio_systems: list[str], about: Path, scores: list[Path]) -> None:
    ranking, tags_per_track = settings.ranking, settings.tags_per_track
    by_system: dict[str, list[Path]] = defaultdict(list)
    for path in scores:
        by_system[path.parent.name].append(path)
    by_fold: list[dict[str, object]] = []
    by_tag, by_bin = [], []
    for system, paths in by_system.items():
        folds = _load(paths)
        for k in next(iter(folds.values())).by_k if folds else ():
            key = {"system": system, "k": k}
            by_fold += [
                {**key, "fold": number, **evaluate_fold(fold, k, ranking, tags_per_track)}
                for number, fold in folds.items()
            ]
            by_tag.append(
                pd.DataFrame(key | tag_metrics(list(folds.values()), k, ranking, tags_per_track))
            )
            by_bin.append(pd.DataFrame(key | reliability(list(folds.values()), k)))
    facts = About(
        **msgspec.structs.asdict(AboutCollection.load(about)),
        preset=settings.preset,
        ranking=ranking,
        tags_per_track=tags_per_track,
        audio_systems=audio_systems,
        label_weight=settings.of_parts["lambda"],
    )
    results = Results(pd.DataFrame(by_fold), pd.concat(by_tag), pd.concat(by_bin), facts)
    results.save(Path())
    write_table("summary.csv", summarise(results.folds))
    write_table("comparisons.csv", compare(results.folds))
    write_table("tags.csv", results.best_tags)
    best = results.leaders.head(1)
    rows = [
        row
        for system, k in zip(best.system, best.k)
        for row in suggest(list(_load(by_system[system]).values()), k)
    ]
    write_csv("suggestions.csv", [Suggestion._fields, *rows])
