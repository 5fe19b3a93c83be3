"""Print what `smlentf train` found."""

import logging
from statistics import fmean

from smlentf.cli.common import print_table
from smlentf.core.tracks import RARE
from smlentf.model.header import Header, TagQuality
from smlentf.model.train import Training, TrainingFiles
from smlentf.model.trust import best_tags_first, trust

log = logging.getLogger(__name__)


def _cells(quality: TagQuality, is_probability: bool) -> list[str]:
    def shown(value: float | None, form: str) -> str:
        return "" if value is None else format(value, form)

    return [
        shown(quality.roc_auc, ".2f"),
        shown(quality.threshold, ".0%" if is_probability else ".2f"),
        shown(quality.threshold_precision, ".0%"),
        shown(quality.threshold_recall, ".0%"),
        trust(quality),
    ]


def _show_quality(header: Header) -> None:
    headings, rows = ["Tag", "Tracks", "ROC-AUC", "From", "Right", "Found", "Trust"], []
    for at in best_tags_first(header.quality):
        quality = header.quality[at]
        rows.append([quality.tag, str(quality.tracks), *_cells(quality, header.probabilities)])
        if header.known_artist_quality:
            _, _, *cells = _cells(header.known_artist_quality[at], header.probabilities)
            rows[-1] += cells
    if header.known_artist_quality:
        headings += ["Known artist: right", "Found", "Trust"]
    print_table(headings, rows, text_columns=(0, 6, 9))
    log.info(
        "\nAll is measured on held-out tracks. ROC-AUC: 0.5 is chance, 1 is perfect. A tag is "
        "filled in From the point where it should be right %.0f%% of the time (min_precision). "
        "Right is how often it was, and Found the share of its tracks that got it. A poor tag has "
        "no such point.",
        100 * (header.min_precision or 0),
    )
    cases = {"New artists": header.quality, "Known artists": header.known_artist_quality}
    for case, qualities in cases.items() if header.known_artist_quality else ():
        areas = [each.roc_auc for each in qualities if each.roc_auc and each.tracks >= RARE]
        usable = sum(each.threshold is not None for each in qualities)
        mean = f", mean ROC-AUC {fmean(areas):.2f}" if areas else ""
        log.info("%s: %d of %d tags can be filled in%s.", case, usable, len(qualities), mean)


def show(training: Training, files: TrainingFiles) -> None:
    header, suggested = training.model.header, len(training.suggestions)
    _show_quality(header)
    sizes = len(header.vocabulary), len(header.tracks)
    log.info("Wrote %s: %s, %d tags from %d tracks.", files.model, header.system, *sizes)
    if files.suggestions:
        log.info("Wrote %s: %d tags that seem missing or wrong.", files.suggestions, suggested)
    elif suggested:
        log.info("%d of your tags seem missing or wrong; --suggestions FILE lists them.", suggested)
