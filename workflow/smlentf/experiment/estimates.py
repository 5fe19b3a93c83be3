"""Measure scores on one set of tracks, with errors from resampling the artists."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.names import name_key
from smlentf.core.tracks import Track
from smlentf.experiment.metrics import METRICS, fold_metrics, resample_weights
from smlentf.method.ranking import average_precision, precision_at, roc_auc, where_known


class Estimate(NamedTuple):
    value: float
    error: float  # NaN if there is only one artist to resample.

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.clip([self.value - 1.96 * self.error, self.value + 1.96 * self.error], 0, 1)
        return float(low), float(high)


class TagResult(NamedTuple):
    tag: str
    tracks: int
    roc_auc: float
    average_precision: float
    precision_at_10: float


class Evaluation(NamedTuple):
    system: str
    k: int
    tracks: int
    artists: int  # A track with none counts as one.
    tags_per_track: int
    metrics: dict[str, Estimate]
    tags: list[TagResult]  # Those in common.


def rows_by_artist(tracks: Sequence[Track]) -> list[list[int]]:
    rows: dict[str | int, list[int]] = {}
    for row, track in enumerate(tracks):
        rows.setdefault(name_key(track.artist) or row, []).append(row)
    return list(rows.values())


def estimates(
    scores: Array,
    truth: Array,
    known: Array,
    frequency: Array,
    top: int,
    artists: list[list[int]],
    seed: int,
) -> dict[str, Estimate]:
    """Return each metric, with an error from resampling artists, whose tracks go together."""
    values = fold_metrics(scores, truth, frequency, top, known)
    errors = np.full(len(METRICS), np.nan)
    if len(artists) > 1:
        weights = resample_weights(artists, seed)
        resampled = fold_metrics(scores, truth, frequency, top, known, weights)
        by_metric = np.ma.masked_invalid([resampled[name] for name in METRICS])
        errors = by_metric.std(axis=1, ddof=1).filled(np.nan)
    return {
        name: Estimate(float(values[name]), error) for name, error in zip(METRICS, errors.tolist())
    }


def tag_results(
    tags: Sequence[str], draws: Sequence[Array], truth: Array, known: Array
) -> list[TagResult]:
    """Return each tag's metrics, as the mean over some sets of scores for the same tracks."""
    columns = (
        np.mean([where_known(metric, scores, truth, known) for scores in draws], axis=0).tolist()
        for metric in (roc_auc, average_precision, partial(precision_at, 10))
    )
    return list(map(TagResult, tags, truth.sum(axis=0).tolist(), *columns))
