"""Every system's scores to metrics by fold and by tag, and the tables made from them."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from smlentf.annotation.scores import FoldScores
from smlentf.collection.spreadsheet import write_csv
from smlentf.evaluation import suggestions
from smlentf.evaluation.metrics import evaluate_fold, reliability, tag_metrics
from smlentf.evaluation.results import Results, write_table
from smlentf.evaluation.summary import compare, summarise


def _load(paths: list[Path]) -> dict[int, FoldScores]:
    return {
        number: fold for number, path in enumerate(paths) if (fold := FoldScores.load(path)).tracks
    }


def run(
    *, ranking: str, tags_per_track: int, context: dict[str, Any], about: Path, scores: list[Path]
) -> None:
    by_system: dict[str, list[Path]] = defaultdict(list)
    for path in scores:
        by_system[path.parent.name].append(path)
    by_fold: list[dict[str, Any]] = []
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
    facts = json.loads(about.read_text("utf-8")) | {
        "ranking": ranking,
        "tags_per_track": tags_per_track,
        **context,
    }
    results = Results(pd.DataFrame(by_fold), pd.concat(by_tag), pd.concat(by_bin), facts)
    results.save(Path())
    write_table("summary.csv", summarise(results.folds))
    write_table("comparisons.csv", compare(results.folds))
    write_table("tags.csv", results.best_tags)
    best = results.leaders.head(1)
    rows = [
        row
        for system, k in zip(best.system, best.k)
        for row in suggestions.suggest(list(_load(by_system[system]).values()), k)
    ]
    write_csv("suggestions.csv", [suggestions.COLUMNS, *rows])
