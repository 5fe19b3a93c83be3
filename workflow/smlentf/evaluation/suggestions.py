"""Where the sound and the catalogue disagree, going by scores from models that saw neither."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from smlentf.annotation.scores import FoldScores
from smlentf.evaluation.metrics import pooled
from smlentf.ranking import percentiles, roc_auc

COLUMNS = ("track", "tag", "suggestion", "probability", "percentile", "tag_roc_auc")
_TRUSTED_AUC, _TRUSTED_TRACKS = 0.7, 5


def suggest(folds: Sequence[FoldScores], k: int) -> list[tuple[Any, ...]]:
    """Rows of `COLUMNS`, the surest first, for the tags that the system hears well."""
    tracks = [track for fold in folds for track in fold.tracks]
    scores, truth = pooled(folds, k)
    ranks, quality = percentiles(scores), roc_auc(scores, truth)
    trusted = (quality >= _TRUSTED_AUC) & (truth.sum(axis=0) >= _TRUSTED_TRACKS)
    if "probability" in folds[0].by_k[k]:
        probability = belief = np.vstack([fold.by_k[k]["probability"] for fold in folds])
        missing, wrong = probability > 0.7, (probability < 0.1) & (ranks < 0.3)
    else:
        probability, belief = np.full(ranks.shape, np.nan), ranks
        missing, wrong = ranks > 1 - truth.mean(axis=0) / 4, ranks < 0.1
    rows = []
    for verdict, found, sign in (
        ("probably missing", missing & ~truth, -1),
        ("looks wrong", wrong & truth, 1),
    ):
        for row, tag in sorted(zip(*np.nonzero(found & trusted)), key=lambda at: sign * belief[at]):
            numbers = probability[row, tag], ranks[row, tag], quality[tag]
            rows.append(
                (
                    tracks[row],
                    folds[0].vocabulary[tag],
                    verdict,
                    *(round(float(x), 3) for x in numbers),
                )
            )
    return rows
