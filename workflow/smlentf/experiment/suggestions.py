"""Where the sound and the catalogue disagree, going by scores from models that saw neither."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smlentf.experiment.metrics import pooled, pooled_known, pooled_probability
from smlentf.experiment.scores import FoldScores
from smlentf.method.ranking import percentiles, ratio, roc_auc, where_known

MISSING, WRONG = "probably missing", "looks wrong"
_TRUSTED_AUC, _TRUSTED_TRACKS = 0.7, 5


class Suggestion(NamedTuple):
    track: str
    tag: str
    suggestion: str
    probability: float
    percentile: float
    tag_roc_auc: float


def suggest(folds: Sequence[FoldScores], k: int) -> list[Suggestion]:
    """The surest first, for the tags that the system hears well."""
    tracks = [track for fold in folds for track in fold.tracks]
    scores, truth = pooled(folds, k)
    known = pooled_known(folds)
    ranks, quality = percentiles(scores), where_known(roc_auc, scores, truth, known)
    trusted = (quality >= _TRUSTED_AUC) & (truth.sum(axis=0) >= _TRUSTED_TRACKS)
    if (probability := pooled_probability(folds, k)) is not None:
        belief = probability
        missing, wrong = probability > 0.7, (probability < 0.1) & (ranks < 0.3)
    else:
        probability, belief = np.full(ranks.shape, np.nan), ranks
        missing, wrong = ranks > 1 - ratio(truth.sum(axis=0), known.sum(axis=0)) / 4, ranks < 0.1
    rows = []
    for verdict, found, sign in (
        (MISSING, missing & known & ~truth, -1),
        (WRONG, wrong & truth, 1),
    ):
        for row, tag in sorted(zip(*np.nonzero(found & trusted)), key=lambda at: sign * belief[at]):
            numbers = probability[row, tag], ranks[row, tag], quality[tag]
            rounded = (round(float(number), 3) for number in numbers)
            rows.append(Suggestion(tracks[row], folds[0].vocabulary[tag], verdict, *rounded))
    return rows
