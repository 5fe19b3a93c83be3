"""Print what `smlentf train` found."""

import logging

from smlentf.cli.printer import Table, print_table
from smlentf.core.errors import some
from smlentf.core.tracks import RARE
from smlentf.model.advice import ENOUGH_TO_START, LITTLE, looser_options, use_of
from smlentf.model.header import Header, TagQuality
from smlentf.model.train import Training, TrainingFiles
from smlentf.model.trust import best_tags_first

log = logging.getLogger(__name__)


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _when_filled(quality: TagQuality) -> list[str]:
    return [_shown(each, ".0%") for each in (quality.threshold_precision, quality.threshold_recall)]


def _row(header: Header, at: int) -> list[str]:
    quality, known = header.quality[at], header.known_artist_quality
    figures = _when_filled(known[at] if known and quality.threshold is None else quality)
    if quality.tag in header.unmeasured:
        figures = [""] * len(figures)
    return [quality.tag, str(quality.tracks), use_of(header, at), *figures]


def _show_quality(header: Header) -> None:
    order, known = (
        best_tags_first(header.quality, header.known_artist_quality),
        header.known_artist_quality,
    )
    shown = [at for at in order if header.quality[at].tracks >= RARE]
    if shown:
        headings = ["Tag", "Tracks", "Use", "Right", "Found"]
        print_table(Table(headings, (_row(header, at) for at in shown), text_columns=(0, 2)))
        log.info(
            "\nA tag is filled in only where it should be right %.0f%% of the time "
            "(min_precision). Right says how often a written tag should be right. Found says "
            "what share of the tracks that deserve the tag will get it. These were measured on "
            "artists that the model had not learned from.%s --quality FILE gives more figures.",
            100 * (header.min_precision or 0),
            " For known artists, they were measured on albums that it had not learned from."
            if known
            else "",
        )
    if rare := [header.quality[at].tag for at in order[len(shown) :]]:
        log.info(
            "%d tag(s) have fewer than %d tracks. Each needs about %d tracks to be learned: %s.",
            *(len(rare), RARE, ENOUGH_TO_START, some(rare)),
        )
    if header.unmeasured:
        log.info(
            "No figures are shown for %s. Nothing says which tracks lack such a tag, so its "
            "figures would be too low.",
            some(header.unmeasured),
        )
    if (looser := looser_options(header)) and header.yields[0].reached < LITTLE:
        reached = 100 * header.yields[0].reached
        log.info("By default, about %.0f%% of untagged tracks would get a tag. %s", reached, looser)


def show(training: Training, files: TrainingFiles) -> None:
    header, suggested = training.model.header, len(training.suggestions)
    _show_quality(header)
    sizes = len(header.vocabulary), len(header.tracks)
    log.info("Wrote %s: %s, %d tags from %d tracks.", files.model, header.system, *sizes)
    if files.suggestions:
        log.info("Wrote %s: %d tags that seem missing or wrong.", files.suggestions, suggested)
    elif suggested:
        log.info("%d of your tags seem missing or wrong; --suggestions FILE lists them.", suggested)
