"""Find the probability from which each of a model's tags can be trusted, and how far."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from msgspec.structs import replace

from smlentf.annotation.starter import calibration
from smlentf.core.arrays import Array
from smlentf.core.ranking import best_first, ratio
from smlentf.core.tracks import RARE
from smlentf.experiment.metrics import pooled_known, tag_metrics
from smlentf.experiment.scores import FoldScores
from smlentf.model.header import TagQuality

_GOOD_RECALL = 1 / 3
_FEW_YES, _FEW_KNOWN = 20, 100  # With fewer tracks than both, labels cannot bar a starter word.
_METRICS = ("roc_auc", "average_precision", "precision", "recall")


def _expected_precision(values: Array, truth: Array, are_probabilities: bool) -> Array:
    """Return how often a tag should be right from each of some values up. They are best first.

    The best of many thresholds looks better than it is, by chance. To offset that, a track counts
    half by whether it was right and half by its probability, and part of a wrong track is added.
    """
    tracks = np.arange(1, len(truth) + 1)
    if are_probabilities:
        return (truth + values).cumsum() / 2 / (tracks + 0.25)
    return truth.cumsum() / (tracks + 1)


def threshold(
    values: Array, truth: Array, min_precision: float, are_probabilities: bool
) -> float | None:
    """Return the lowest threshold at which a tag is expected to reach `min_precision`, if any."""
    order = best_first(values)
    values, truth = values[order], truth[order]
    precision = _expected_precision(values, truth, are_probabilities)
    # No tag is written that is more likely wrong than right, unless the user asks for that.
    allowed = values >= min(0.5, min_precision) if are_probabilities else truth
    ends_a_tie = np.append(values[1:] != values[:-1], True)
    # A tag that nearly all the labelled tracks have is right by chance, and would go on anything.
    tells_apart = 2 * (~truth).cumsum() < (~truth).sum() * ((~truth).sum() >= RARE)
    cuts = np.flatnonzero((precision >= min_precision) & ends_a_tie & allowed & tells_apart)
    return float(values[cuts[-1]]) if len(cuts) and truth.sum() >= RARE else None


def measure(
    held_out: Sequence[FoldScores],
    k: int,
    usual_tags: int,
    min_precision: float,
    otherwise: Sequence[TagQuality] = (),
) -> list[TagQuality]:
    """Measure each tag's quality. One with no threshold of its own takes that in `otherwise`."""
    metrics = tag_metrics(held_out, k, "likely", usual_tags)
    values = np.vstack([fold.by_k[k].ranked_by("likely") for fold in held_out])
    truth, known = np.vstack([fold.truth for fold in held_out]), pooled_known(held_out)
    are_probabilities = held_out[0].by_k[k].probability is not None

    def rounded(value: Array) -> float | None:
        return None if np.isnan(value) else round(float(value), 4)

    found = []
    for (at, tag), other in zip(enumerate(metrics["tag"]), otherwise or repeat(None)):
        own, has = values[known[:, at], at], truth[known[:, at], at]
        cut = threshold(own, has, min_precision, are_probabilities) if len(own) else None
        if cut is None and other:
            cut = other.threshold
        at_cut: list[float | None] = [None, None]
        if cut is not None:
            given = own >= cut
            right = _expected_precision(own[given], has[given], are_probabilities)
            at_cut[0] = rounded(right[-1]) if given.any() else None
            at_cut[1] = rounded(ratio(has[given].sum(), has.sum()))
        numbers = [*(rounded(metrics[name][at]) for name in _METRICS), cut, *at_cut]
        found.append(TagQuality(tag, int(metrics["tracks"][at]), *numbers))
    return found


def of_taught(
    quality: TagQuality,
    questions: Sequence[tuple[float, bool]],
    values: Array,
    min_precision: float,
) -> TagQuality:
    """Estimate the quality of a tag that chose its own questions, from the curve of its answers.

    Held-out figures would be too high or too low. `values` are the model's for the unasked tracks.
    """
    from smlentf.annotation import teaching

    if len(questions) < teaching.FEWEST_TO_ESTIMATE or not len(values):
        return TagQuality(quality.tag, quality.tracks, None, None, None, None)
    asked_at, truth = np.array(questions, float).T
    found = teaching.estimate(asked_at, truth, len(values))
    figures = quality.tag, quality.tracks, round(found.roc_auc, 4), None, None, None
    if not (share := teaching.trusted_share(asked_at, truth, min_precision)):
        return TagQuality(*figures)
    recall = round(min(1, share * min_precision / found.share), 4)
    return TagQuality(*figures, float(np.quantile(values, 1 - share)), min_precision, recall)


def of_starter_word(quality: TagQuality, word: int, known: int, is_unmeasured: bool) -> TagQuality:
    """Give a tag its starter word's threshold, as long as the owner's labels cannot set one.

    `known` is the number of tracks that are known to have it or to lack it.
    """
    usual = float(calibration().thresholds[word])
    is_too_early = quality.threshold is None and quality.tracks < _FEW_YES and known < _FEW_KNOWN
    if np.isinf(usual) or not (is_unmeasured or is_too_early):
        return quality
    return replace(quality, threshold=usual, threshold_precision=None, threshold_recall=None)


def trust(quality: TagQuality) -> str:
    """Return a tag's rating in words. Only a "good" or "fair" tag is filled in by default."""
    if quality.threshold is not None:
        return "good" if (quality.threshold_recall or 0) >= _GOOD_RECALL else "fair"
    return "too few to tell" if quality.roc_auc is None or quality.tracks < RARE else "poor"


def best_tags_first(
    qualities: Sequence[TagQuality], if_known: Sequence[TagQuality] = ()
) -> list[int]:
    """Order the tags by how many of their tracks are found, for new artists and then known ones."""

    def order(at: int) -> tuple[bool, float, float, float]:
        each, known = qualities[at], (if_known or qualities)[at]
        found = each.threshold_recall, known.threshold_recall, each.roc_auc
        return each.tracks < RARE, -(found[0] or 0), -(found[1] or 0), -(found[2] or 0)

    return sorted(range(len(qualities)), key=order)
