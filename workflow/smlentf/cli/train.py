"""Define `smlentf train`, and print what it finds."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from smlentf.cli.options import (
    Config,
    ConfigFile,
    Cores,
    Force,
    ModelFile,
    Sources,
)
from smlentf.cli.printer import Table, print_table
from smlentf.core.errors import some

if TYPE_CHECKING:
    from smlentf.tagging.model.header import Header, TagQuality
    from smlentf.tagging.model.train import Training, TrainingFiles

log = logging.getLogger(__name__)


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _when_filled(quality: TagQuality) -> list[str]:
    return [_shown(each, ".0%") for each in (quality.threshold_precision, quality.threshold_recall)]


def _row(header: Header, at: int) -> list[str]:
    from smlentf.tagging.model.trust import use_of

    quality, known = header.quality[at], header.known_artist_quality
    figures = _when_filled(known[at] if known and quality.threshold is None else quality)
    if quality.tag in header.unmeasured:
        figures = [""] * len(figures)
    return [quality.tag, str(quality.tracks), use_of(header, at), *figures]


def _show_quality(header: Header) -> None:
    from smlentf.core.tracks import RARE
    from smlentf.tagging.model.trust import ENOUGH_TO_START, LITTLE, best_tags_first, looser_options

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


def train(
    sources: Sources,
    model: ModelFile,
    system: Annotated[
        str,
        Option(
            metavar="NAME", help="The system to train, such as cortical, which needs no download."
        ),
    ] = "hybrid",
    suggestions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the tags that seem missing or wrong, as CSV."),
    ] = None,
    quality: Annotated[
        Path | None, Option(metavar="FILE", help="Write how good each tag is, as CSV.")
    ] = None,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Learn your tags, and say which of them to trust."""
    from smlentf.cli import common
    from smlentf.library.answers import with_answers_of
    from smlentf.library.collections.download import prepared
    from smlentf.library.library import Library
    from smlentf.tagging.model.train import TrainingFiles
    from smlentf.tagging.model.train import train as train_model

    files = TrainingFiles(model, quality, suggestions)
    settings = common.settings(sources, config, configfile)
    settings = settings if settings.preset else with_answers_of(model, settings)
    library = Library.open(prepared(settings), cores=common.cores(cores)).training
    protected = [configfile] if configfile else []
    show(train_model(library, system, files, protected_paths=protected, force=force), files)
