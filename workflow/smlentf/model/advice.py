"""Say in words what each tag is good for, and which option writes more than the default."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.ranking import best_first
from smlentf.experiment.metrics import pooled_known
from smlentf.experiment.scores import FoldScores
from smlentf.model.choosing import AllowedTags, within
from smlentf.model.header import Header, TagQuality, Yield

FILLED, SEARCH_ONLY = "filled in", "search only"
ENOUGH_TO_START = 10  # Tracks.
LITTLE = 0.5  # The share of the tracks with blanks that get a tag.
_SEARCHABLE, _AIM = 0.7, 0.75  # In ROC-AUC.
_MANY_EXAMPLES, _FEWEST_TO_ADVISE = 100, 30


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
