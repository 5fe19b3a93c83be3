"""Compute the metrics of one fold, and of each tag over all folds. NaN means undefined.

`weights`, (resamples, tracks), says how often each track occurs in each resample of a bootstrap.
With it, a metric is an array of one value for each resample.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from smlentf.core.arrays import Array
from smlentf.experiment.scores import FoldScores
from smlentf.method.ranking import (
    average_precision,
    precision_at,
    ratio,
    roc_auc,
    top_tags,
    weighted_ranking,
    where_known,
)

POOLED_AP = "average_precision_pooled"
THRESHOLD_F1 = "f1_thresholded"  # Only a split with validation tracks has it.
ADDED_METRICS = ("precision_present", "f1_predicted", "f1_present", "precision_at_10", POOLED_AP)
"""In every CSV file, these come after the columns that earlier releases wrote."""
METRICS = (
    "precision",
    "precision_predicted",
    "recall",
    "f1",
    "roc_auc",
    "average_precision",
    "track_precision",
    *ADDED_METRICS,
)
BOTH_RANKINGS = ("f1_distinctive", "f1_likely")
"""Names F1 with a correction for the tags' frequency and without, whatever `ranking` is."""
HEADINGS = {
    "precision": "Precision",
    "precision_present": "Precision (present)",
    "precision_predicted": "Precision (predicted)",
    "recall": "Recall",
    "f1": "F1",
    "f1_present": "F1 (present)",
    "f1_predicted": "F1 (predicted)",
    THRESHOLD_F1: "F1 (thresholds)",
    "roc_auc": "ROC-AUC",
    "average_precision": "AP",
    POOLED_AP: "Pooled AP",
    "precision_at_10": "P@10",
    "track_precision": "Track precision",
}
_COUNTS = ("tags_never_predicted", "tags_absent", "tags_with_one_class", "tags_untrained")
_RESAMPLES = 500
_RELIABILITY_EDGES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def _mean(values: Array) -> Any:
    """Return the mean of the defined values along the last axis."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def _f1(precision: Array, recall: Array) -> Any:
    return 2 * precision * recall / np.where(precision + recall == 0, 1, precision + recall)


def _total(values: Array, weights: Array | None) -> Array:
    return values.sum(axis=0) if weights is None else weights @ values.astype(float)


def resample_weights(artists: Sequence[Sequence[int]], seed: int) -> Array:
    """Draw the artists with replacement, and return `weights`. `artists` has the rows of each."""
    chances = np.full(len(artists), 1 / len(artists))
    counts = np.random.default_rng(seed).multinomial(len(artists), chances, _RESAMPLES)
    artist_of = np.empty(sum(map(len, artists)), int)
    for number, rows in enumerate(artists):
        artist_of[rows] = number
    return counts.astype(np.int16)[:, artist_of]


def word_metrics(
    scores: Array,
    truth: Array,
    frequency: Array,
    tags_per_track: int,
    known: Array | None = None,
    weights: Array | None = None,
) -> dict[str, Any]:
    """Give each track its best tags, and return the metrics of those predictions.

    `frequency` (tags,) is of the training tracks, and is the precision of a tag never predicted.
    A prediction for a tag that is not `known` for its track is neither right nor wrong.
    """
    predicted = top_tags(scores, tags_per_track) & (True if known is None else known)
    hits = predicted & truth
    right, given, present = (_total(each, weights) for each in (hits, predicted, truth))
    precisions, recalls = ratio(right, given), ratio(right, present)
    or_frequency = np.where(np.isnan(precisions), frequency, precisions)
    precision, recall = _mean(or_frequency), _mean(recalls)
    if_predicted, if_present = _mean(precisions), _mean(np.where(present > 0, or_frequency, np.nan))
    given_to = predicted.sum(axis=1)
    by_track = hits.sum(axis=1) / np.maximum(given_to, 1)
    return {
        "precision": precision,
        "precision_predicted": if_predicted,
        "recall": recall,
        "f1": _f1(precision, recall),
        "track_precision": ratio(_total(by_track, weights), _total(given_to > 0, weights)),
        "precision_present": if_present,
        "f1_predicted": _f1(if_predicted, recall),
        "f1_present": _f1(if_present, recall),
        "tags_never_predicted": np.isnan(precisions).sum(axis=-1),
        "tags_absent": np.isnan(recalls).sum(axis=-1),
    }


def _ranking_metrics(scores: Array, truth: Array, known: Array, weights: Array | None) -> Array:
    """Return each tag's ROC-AUC, average precision and precision at 10. The tags come last."""
    if weights is None:
        metrics = roc_auc, average_precision, partial(precision_at, 10)
        return np.array([where_known(metric, scores, truth, known) for metric in metrics])
    by_track = np.ascontiguousarray(weights.T)
    values = np.full((3, len(weights), scores.shape[1]), np.nan)
    for tag in np.flatnonzero(truth.any(axis=0)):
        rows = known[:, tag]
        values[..., tag] = weighted_ranking(10, scores[rows, tag], truth[rows, tag], by_track[rows])
    return values


def fold_metrics(
    scores: Array,
    truth: Array,
    frequency: Array,
    tags_per_track: int,
    known: Array | None = None,
    weights: Array | None = None,
) -> dict[str, Any]:
    """Return `word_metrics`, and the metrics of how each tag ranks the tracks.

    Those leave out a tag with no training example, since every system can only guess at it.
    """
    known = np.ones(truth.shape, bool) if known is None else known
    by_tag, is_trained = _ranking_metrics(scores, truth, known, weights), frequency > 0
    area, mean_ap, at_10 = _mean(by_tag[..., is_trained])
    found = word_metrics(scores, truth, frequency, tags_per_track, known, weights) | {
        "roc_auc": area,
        "average_precision": mean_ap,
        POOLED_AP: mean_ap,  # One test set is its own pool; see `pooled_average_precision`.
        "precision_at_10": at_10,
        "tags_with_one_class": np.isnan(by_tag[0]).sum(axis=-1),
        "tags_untrained": (truth.any(axis=0) & ~is_trained).sum(),
    }
    return {name: found[name] for name in (*METRICS, *_COUNTS)}


def _threshold_f1(fold: FoldScores, k: int, weights: Array | None) -> Any:
    """Return the mean over the tags of each one's F1 at its own threshold."""
    scores = fold.by_k[k].score
    predicted = (scores >= fold.thresholds[k]) & (scores > -np.inf) & fold.known
    right, given, present = (
        _total(each, weights) for each in (predicted & fold.truth, predicted, fold.truth)
    )
    return _mean(ratio(2 * right, np.where(present > 0, given + present, 0)))


def evaluate_fold(
    fold: FoldScores, k: int, ranking: str, tags_per_track: int, weights: Array | None = None
) -> dict[str, Any]:
    scores, frequency = fold.by_k[k], fold.frequency
    each = [
        fold_metrics(draw, fold.truth, frequency, tags_per_track, fold.known, weights)
        for draw in (scores.ranked_by(ranking), *fold.further_draws)
    ]
    metrics = {name: np.mean([draw[name] for draw in each], axis=0) for name in each[0]}
    probability = np.nan if scores.probability is None else scores.probability
    metrics["brier"] = float(np.square(probability - fold.truth)[fold.known].mean())
    metrics["brier_prior"] = float(np.square(frequency - fold.truth)[fold.known].mean())
    if fold.thresholds:
        metrics[THRESHOLD_F1] = _threshold_f1(fold, k, weights)
    return metrics


def pooled(folds: Sequence[FoldScores], k: int) -> tuple[Array, Array]:
    """Every test track's out-of-fold scores, and its truth.

    Where a fold gives all its tracks one score for a tag, they get the tag's median. That score
    can only reflect the training frequency, which is lowest just where the tag is being tested.
    """
    parts = [fold.by_k[k].score for fold in folds]
    flat = np.vstack(
        [(part == part[0]).all(axis=0) & np.full(part.shape, len(part) > 1) for part in parts]
    )
    scores = np.ma.masked_where(flat | np.isinf(np.vstack(parts)), np.vstack(parts))
    middle = np.ma.filled(np.ma.median(scores, axis=0), 0)
    return np.where(scores.mask, middle, scores.data), np.vstack([fold.truth for fold in folds])


def pooled_known(folds: Sequence[FoldScores]) -> Array:
    return np.vstack([fold.known for fold in folds])


def _pooled_trained(folds: Sequence[FoldScores]) -> Array:
    """Tell where a tag is known for a test track, and its fold had a training example of it."""
    return np.vstack([fold.known & (fold.frequency > 0) for fold in folds])


def pooled_average_precision(folds: Sequence[FoldScores], k: int) -> Array:
    """Return a value for each fold. Their mean is the average precision of the pooled scores.

    They are the jackknife's pseudo-values, moved to that mean. So their spread gives standard
    errors and paired intervals in the same way as any other metric's values by fold.
    """
    (scores, truth), known = pooled(folds, k), _pooled_trained(folds)
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.truth) for fold in folds])

    def measured(rows: Array) -> float:
        return _mean(where_known(average_precision, scores[rows], truth[rows], known[rows]))

    whole = measured(fold_of >= 0)
    if len(folds) == 1:
        return np.array([whole])
    without = np.array([measured(fold_of != fold) for fold in range(len(folds))])
    return whole + (len(folds) - 1) * (_mean(without) - without)


def pooled_probability(folds: Sequence[FoldScores], k: int) -> Array | None:
    parts = [each for fold in folds if (each := fold.by_k[k].probability) is not None]
    return np.vstack(parts) if parts else None


def tag_metrics(
    folds: Sequence[FoldScores], k: int, ranking: str, tags_per_track: int
) -> dict[str, Array]:
    (scores, truth), trained = pooled(folds, k), _pooled_trained(folds)
    predicted = pooled_known(folds) & np.vstack(
        [top_tags(fold.by_k[k].ranked_by(ranking), tags_per_track) for fold in folds]
    )
    hits = (predicted & truth).sum(axis=0)
    trained_with = np.sum([fold.truth.sum(axis=0) * fold.training_counts for fold in folds], axis=0)
    return {
        "tag": np.array(folds[0].vocabulary, object),
        "tracks": truth.sum(axis=0),
        "training_examples": ratio(trained_with, truth.sum(axis=0)),
        "precision": ratio(hits, predicted.sum(axis=0)),
        "recall": ratio(hits, truth.sum(axis=0)),
        "roc_auc": where_known(roc_auc, scores, truth, trained),
        "average_precision": where_known(average_precision, scores, truth, trained),
    }


def reliability(folds: Sequence[FoldScores], k: int) -> dict[str, Array]:
    """In bins of predicted probability, the share of (track, tag) pairs that are true."""
    if (probability := pooled_probability(folds, k)) is None:
        predicted = truth = np.empty(0)
    else:
        known = pooled_known(folds)
        predicted, truth = probability[known], np.vstack([fold.truth for fold in folds])[known]
    _, bins, pairs = np.unique(
        np.digitize(predicted, _RELIABILITY_EDGES), return_inverse=True, return_counts=True
    )
    return {
        "predicted": np.bincount(bins, predicted) / pairs,
        "observed": np.bincount(bins, truth) / pairs,
        "pairs": pairs,
    }
