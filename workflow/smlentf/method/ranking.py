"""Rank scores and measure rankings. Scores and truth are (tracks, tags); NaN means undefined."""

from collections.abc import Callable

import numpy as np

from smlentf.core.arrays import Array

DIVERSITY = 1.25  # The weight of a tag's frequency in CBA's correction.


def best_first(scores: Array) -> Array:
    """Return each row's columns, best first. Ties go to the tag that comes first by name."""
    return np.argsort(-scores, axis=-1, kind="stable")


def _sorted_with_ties(scores: Array, truth: Array) -> tuple[Array, Array, Array]:
    """Return each tag's truth, best first, and the first and last position of each track's tie."""
    order = best_first(scores.T)
    values = np.take_along_axis(scores.T, order, axis=1)
    positions = np.arange(len(scores))
    differs = np.pad(values[:, 1:] != values[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    first = np.maximum.accumulate(np.where(differs[:, :-1], positions, 0), axis=1)
    last = np.minimum.accumulate(np.where(differs[:, 1:], positions, len(scores))[:, ::-1], axis=1)
    return np.take_along_axis(truth.T, order, axis=1), first, last[:, ::-1]


def ratio(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def percentiles(scores: Array) -> Array:
    """Return each score's rank within its tag, from 0 to 1. Tied scores share the middle rank."""
    _, first, last = _sorted_with_ties(scores, scores)
    ranks = np.empty(first.shape)
    np.put_along_axis(
        ranks, best_first(scores.T), 1 - (first + last + 1) / (2 * len(scores)), axis=1
    )
    return ranks.T


def roc_auc(scores: Array, truth: Array) -> Array:
    """Return each tag's ROC-AUC, which is NaN unless some tracks have the tag and some do not."""
    hits, first, last = _sorted_with_ties(scores, truth)
    positives = hits.sum(axis=1)
    above = (hits * (first + last)).sum(axis=1) / 2 - positives * (positives - 1) / 2
    return 1 - ratio(above, positives * (len(scores) - positives))


def precision_at(count: int, scores: Array, truth: Array) -> Array:
    """Return the share of each tag's `count` best tracks that have it, or NaN if no track does.

    Tracks that tie for the last places share them.
    """
    hits, first, last = _sorted_with_ties(scores, truth)
    count = min(count, len(scores))
    shares = np.clip((count - first) / (last - first + 1), 0, 1)
    return ratio((hits * shares).sum(axis=1), np.where(hits.any(axis=1), count, 0))


def average_precision(scores: Array, truth: Array) -> Array:
    """Return each tag's average precision, which is NaN if no track has the tag."""
    hits, _, last = _sorted_with_ties(scores, truth)
    precision = np.take_along_axis(hits.cumsum(axis=1), last, axis=1) / (last + 1)
    return ratio((hits * precision).sum(axis=1), hits.sum(axis=1))


def weighted_ranking(count: int, scores: Array, truth: Array, weights: Array) -> Array:
    """Return one tag's ROC-AUC, average precision and precision at `count`, as (3, resamples).

    `weights`, (tracks, resamples), says how often each track occurs. The tracks are sorted once.
    """
    hits, first, last = (each[0] for each in _sorted_with_ties(scores[:, None], truth[:, None]))
    weights = weights[best_first(scores)]
    own, start = weights[hits].astype(float), ((1, 0), (0, 0))
    tracks_before = np.pad(weights, start).cumsum(axis=0, dtype=np.int32)
    hits_before = np.pad(own, start).cumsum(axis=0)
    ahead, through = tracks_before[first[hits]], tracks_before[last[hits] + 1]
    positives, tracks = hits_before[-1], tracks_before[-1]
    above = (own * (ahead + through - 1)).sum(axis=0) / 2 - positives * (positives - 1) / 2
    precisions = hits_before[hits.cumsum()[last[hits]]] / np.maximum(through, 1)
    places = np.minimum(count, tracks)
    shares = np.clip((places - ahead) / np.maximum(through - ahead, 1), 0, 1)
    return np.array(
        [
            1 - ratio(above, positives * (tracks - positives)),
            ratio((own * precisions).sum(axis=0), positives),
            ratio((own * shares).sum(axis=0), np.where(positives > 0, places, 0)),
        ]
    )


def best_thresholds(scores: Array, truth: Array) -> Array:
    """Return the score from which each tag has its highest F1, or NaN if no track has the tag."""
    hits, _, last = _sorted_with_ties(scores, truth)
    found = np.take_along_axis(hits.cumsum(axis=1), last, axis=1)
    best = (found / (last + 1 + hits.sum(axis=1, keepdims=True))).argmax(axis=1)
    falling = np.sort(scores, axis=0)[::-1]
    return np.where(hits.any(axis=1), falling[best, np.arange(len(best))], np.nan)


def where_known(
    metric: Callable[[Array, Array], Array], scores: Array, truth: Array, known: Array | None
) -> Array:
    """Compute a metric, judging each tag only on the tracks for which it is known."""
    if known is None or known.all():
        return metric(scores, truth)
    alike: dict[bytes, list[int]] = {}
    for tag, rows in enumerate(known.T):
        alike.setdefault(rows.tobytes(), []).append(tag)
    values = np.full(scores.shape[1], np.nan)
    for tags in alike.values():
        if (rows := known[:, tags[0]]).any():
            values[tags] = metric(scores[:, tags][rows], truth[:, tags][rows])
    return values


def quality(scores: Array, truth: Array, known: Array | None = None) -> Array:
    """Return each tag's ROC-AUC plus average precision (0 if undefined), to choose settings by."""
    both = (where_known(metric, scores, truth, known) for metric in (roc_auc, average_precision))
    return np.nan_to_num(np.add(*both))


def top_tags(scores: Array, count: int) -> Array:
    """True for each track's `count` best tags; never for one that was not in training."""
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, best_first(scores)[:, :count], True, axis=1)
    return chosen & (scores > -np.inf)


def less_frequency(scores: Array, frequency: Array) -> Array:
    """Apply CBA's correction to scores that add up to something other than the tags' number."""
    total = np.where(scores > -np.inf, scores, 0).sum(axis=1, keepdims=True)
    return scores - DIVERSITY * frequency * np.maximum(total, 0) / max(frequency.sum(), 1e-12)


def times_frequency(posterior: Array, frequency: Array) -> Array:
    """Replace the equal priors in a posterior over the tags with their frequencies."""
    return np.where(frequency > 0, np.maximum(posterior, 0) * frequency, -np.inf)


def with_prior_odds(margins: Array, frequency: Array) -> Array:
    """Add each tag's prior log odds to those of a vote between classes of equal weight."""
    share, prior = np.clip(
        [(1 + margins) / 2, np.broadcast_to(frequency, margins.shape)], 1e-9, 1 - 1e-9
    )
    return np.where(frequency > 0, np.log(share / (1 - share) * prior / (1 - prior)), -np.inf)
