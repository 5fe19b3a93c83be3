"""Find the probability from which each of a model's tags can be trusted, and say so in words."""

from collections.abc import Sequence
from itertools import repeat
from statistics import NormalDist

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array
from smlentf.core.tracks import RARE
from smlentf.experiment.metrics import pooled_known, tag_metrics
from smlentf.experiment.scores import FoldScores
from smlentf.method.annotation.starter import calibration
from smlentf.method.ranking import best_first, ratio
from smlentf.tagging.model.choosing import AllowedTags, within
from smlentf.tagging.model.header import Header, TagQuality, Yield

_GOOD_RECALL = 1 / 3
_FEW_YES, _FEW_KNOWN = 20, 100  # With fewer tracks than both, labels cannot bar a starter word.
_METRICS = ("roc_auc", "average_precision", "precision", "recall")
FILLED, SEARCH_ONLY = "filled in", "search only"
ENOUGH_TO_START = 10  # Tracks.
LITTLE = 0.5  # The share of the tracks with blanks that get a tag.
_SEARCHABLE, _AIM = 0.7, 0.75  # In ROC-AUC.
_MANY_EXAMPLES, _FEWEST_TO_ADVISE = 100, 30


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
    from smlentf.method.annotation import teaching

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


def more_examples(quality: TagQuality) -> int:
    """Estimate roughly how many more examples would make a tag good for searching.

    While a tag is weak, the gap between its tracks' scores and the others' grows about as the root
    of its examples. The estimate is kept between a half and twice as many again.
    """
    gap = NormalDist().inv_cdf(min(max(quality.roc_auc or 0, 0.51), 0.99))
    factor = min(max((NormalDist().inv_cdf(_AIM) / gap) ** 2 - 1, 0.5), 2)
    more = max(quality.tracks * factor, ENOUGH_TO_START - quality.tracks, 5)
    return int(round(more, -1) if more > 20 else 5 * round(more / 5))


def use_of(header: Header, at: int) -> str:
    """Return what a tag is good for, or what it needs."""
    quality, known = header.quality[at], header.known_artist_quality
    if quality.threshold is not None:
        return FILLED
    if known and known[at].threshold is not None:
        return f"{FILLED} for known artists"
    if quality.tag in header.unmeasured or (quality.roc_auc or 0) >= _SEARCHABLE:
        return SEARCH_ONLY
    if quality.tracks >= _MANY_EXAMPLES:
        return "hard to hear; more examples may not help"
    return f"needs about {more_examples(quality)} more examples"


def yields(
    held_out: Sequence[FoldScores], k: int, quality: Sequence[TagQuality], fields: Array
) -> list[Yield]:
    """Measure what the default and the looser options would write if every field were blank."""
    values = np.vstack([fold.by_k[k].ranked_by("likely") for fold in held_out])
    truth, known = np.vstack([fold.truth for fold in held_out]), pooled_known(held_out)
    if len(truth) < _FEWEST_TO_ADVISE:
        return []
    cuts = np.array([np.inf if each.threshold is None else each.threshold for each in quality])
    values = np.where(known, values, -np.inf)
    chosen = {"": values >= cuts}
    if held_out[0].by_k[k].probability is not None:
        chosen["--min-probability 0.5"] = values >= 0.5
    chosen["--top 1"] = known & (np.arange(len(cuts)) == best_first(values)[:, :1])
    own = (fields == field for field in np.unique(fields))
    of_one_value = AllowedTags(
        known, [tags for tags in own if truth[:, tags].sum(axis=1).max() <= 1]
    )
    found = []
    for option, kept in chosen.items():
        written = within(of_one_value, kept, values)
        precision = round(float(truth[written].mean()), 3) if written.any() else None
        found.append(Yield(option, round(float(written.any(axis=1).mean()), 3), precision))
    return found


def looser_options(header: Header) -> str:
    """Return a sentence on the options that write clearly more than the default, if any do."""
    if not header.yields:
        return ""
    default, *others = header.yields
    phrases = [
        f"{each.option} would tag {each.reached:.0%} of them "
        f"and be right {each.precision:.0%} of the time"
        for each in others
        if each.reached > default.reached + 0.1
    ]
    return f"On held-out tracks by new artists, {'; '.join(phrases)}." if phrases else ""
