"""Print what `smlentf train` found."""

import logging

from smlentf.cli.common import print_table
from smlentf.tagging.header import TagQuality
from smlentf.tagging.train import Training, TrainingFiles
from smlentf.tagging.trust import rated

log = logging.getLogger(__name__)


def _cells(quality: TagQuality, rating: str) -> list[str]:
    metrics = quality.roc_auc, quality.average_precision, quality.precision, quality.recall
    numbers = ["" if value is None else f"{value:.2f}" for value in metrics]
    return [quality.tag, str(quality.tracks), *numbers, rating]


def show(training: Training, files: TrainingFiles) -> None:
    header, suggested = training.model.header, len(training.suggestions)
    print_table(
        ["Tag", "Tracks", "ROC-AUC", "AP", "Precision", "Recall", "Trust"],
        (_cells(*each) for each in rated(header.quality)),
        text_columns=(0, 6),
    )
    log.info(
        "\nQuality is on held-out tracks. ROC-AUC: 0.5 is chance, 1 is perfect. "
        "Precision and recall are for the %d likeliest tags of a track.",
        header.usual_tags,
    )
    sizes = len(header.vocabulary), len(header.tracks)
    log.info("Wrote %s: %s, %d tags from %d tracks.", files.model, header.system, *sizes)
    if files.suggestions:
        log.info("Wrote %s: %d tags that seem missing or wrong.", files.suggestions, suggested)
    elif suggested:
        log.info(
            "%d tags in your table seem missing or wrong; --suggestions FILE lists them.", suggested
        )
