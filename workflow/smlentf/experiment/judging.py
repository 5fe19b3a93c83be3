"""Turn one system's scores, over folds and repeats, into the rows of a run's stored metrics."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from smlentf.core.arrays import Array, Scores
from smlentf.experiment.metrics import (
    BOTH_RANKINGS,
    POOLED_AP,
    evaluate_fold,
    pooled_average_precision,
    reliability,
    tag_metrics,
    word_metrics,
)
from smlentf.experiment.scores import NO_K, FoldScores
from smlentf.io.files import digest

Repeats = dict[int, dict[int, FoldScores]]
"""Holds scores by the number of the repeat, and then of the fold."""


class Judging(NamedTuple):
    """Says how a system's scores become predicted tags."""

    ranking: str
    tags_per_track: int
    rankings: Callable[[Scores, Array], tuple[Array, Array]]  # As `Annotator.both_rankings`.
    f1: str = "f1"  # The convention under both rankings.


def _draws(fold: FoldScores, k: int) -> list[Scores]:
    return [fold.by_k[k], *map(Scores, fold.further_draws)]


def _f1_by_ranking(fold: FoldScores, k: int, how: Judging) -> dict[str, float]:
    def f1(scores: Array) -> float:
        found = word_metrics(scores, fold.truth, fold.frequency, how.tags_per_track, fold.known)
        return found[how.f1]

    each = [list(map(f1, how.rankings(draw, fold.frequency))) for draw in _draws(fold, k)]
    return dict(zip(BOTH_RANKINGS, np.mean(each, axis=0)))


def _by_fold(repeats: Repeats, k: int, how: Judging) -> Iterator[dict[str, Any]]:
    for repeat, folds in repeats.items():
        draws = zip(*(_draws(fold, k) for fold in folds.values()))
        each_draw = (
            [replace(fold, by_k={k: s}) for fold, s in zip(folds.values(), d)] for d in draws
        )
        pooled = np.mean([pooled_average_precision(each, k) for each in each_draw], axis=0)
        for (number, fold), pooled_ap in zip(folds.items(), pooled):
            metrics = evaluate_fold(fold, k, how.ranking, how.tags_per_track)
            del metrics[POOLED_AP]
            yield {
                "fold": number,
                **metrics,
                "repeat": repeat,
                "test_set": digest(fold.tracks),
                POOLED_AP: pooled_ap,
                **_f1_by_ranking(fold, k, how),
                "chosen": NO_K != k == fold.chosen_k,
            }


def _by_tag(repeats: Repeats, k: int, how: Judging) -> pd.DataFrame:
    """Pool each repeat on its own, and then average the repeats."""
    each = [
        pd.DataFrame(tag_metrics(list(folds.values()), k, how.ranking, how.tags_per_track))
        for folds in repeats.values()
    ]
    return pd.concat(each).groupby(["tag", "tracks"], sort=False).mean().reset_index()


def judge(system: str, repeats: Repeats, how: Judging) -> Iterator[list[pd.DataFrame]]:
    """Yield, for each k, the metrics by fold, by tag, and by bin of probability."""
    folds = [fold for each in repeats.values() for fold in each.values()]
    for k in folds[0].by_k if folds else ():
        by_bin = pd.DataFrame(reliability(folds, k))
        by_bin["pairs"] = -(-by_bin.pairs // len(repeats))  # Repeats bring no new tracks.
        tables = [pd.DataFrame(_by_fold(repeats, k, how)), _by_tag(repeats, k, how), by_bin]
        for table in tables:
            table.insert(0, "system", system)
            table.insert(1, "k", k)
        yield tables
