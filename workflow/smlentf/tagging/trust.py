"""How far each of a model's tags can be trusted."""

from collections.abc import Sequence

from smlentf.core.tracks import RARE
from smlentf.tagging.header import TagQuality

_GOOD, _FAIR = 0.8, 0.7  # ROC-AUC.


def trust(quality: TagQuality) -> str:
    if quality.roc_auc is None or quality.tracks < RARE:
        return "too few to tell"
    if quality.roc_auc >= _GOOD:
        return "good"
    return "fair" if quality.roc_auc >= _FAIR else "poor"


def rated(qualities: Sequence[TagQuality]) -> list[tuple[TagQuality, str]]:
    """Each tag with its rating, the best first."""
    ordered = sorted(qualities, key=lambda each: (each.tracks < RARE, -(each.roc_auc or 0)))
    return [(each, trust(each)) for each in ordered]
