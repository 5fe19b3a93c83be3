"""Define `smlentf evaluate`, and print what it finds."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from smlentf.cli.options import (
    Config,
    ConfigFile,
    Cores,
    Format,
    Output,
    Sources,
    flag,
)
from smlentf.cli.printer import Line, Table, print_results

if TYPE_CHECKING:
    from smlentf.experiment.estimates import Estimate, Evaluation

log = logging.getLogger(__name__)


def _summary(found: Evaluation) -> dict[str, Any]:
    """A row of summary.csv."""
    row: dict[str, Any] = {"system": found.system, "k": found.k or None}
    for name, estimate in found.metrics.items():
        row |= zip((name, f"{name}_se"), estimate)
    return row


def _number(value: float) -> str:
    return "" if isnan(value) else f"{value:.3f}"


def _cells(estimate: Estimate) -> list[str]:
    return [_number(estimate.value), " to ".join(filter(None, map(_number, estimate.interval)))]


def _tables(found: Evaluation) -> Iterator[Table | list[Line]]:
    from smlentf.experiment.metrics import HEADINGS, POOLED_AP

    yield Table(
        ["Tag", "Tracks", "ROC-AUC", "AP", "P@10"],
        ([tag, str(tracks), *map(_number, numbers)] for tag, tracks, *numbers in found.tags),
        text_columns=(0,),
    )
    yield [[]]
    yield Table(
        ["Over these tags", "Value", "95% interval"],
        (
            [heading, *_cells(found.metrics[name])]
            for name, heading in HEADINGS.items()
            if name in found.metrics and name != POOLED_AP
        ),
        text_columns=(0,),
    )
    log.info(
        "\nEach of the %d tracks was given up to %d tag(s). The intervals come from resampling the "
        "%d artist(s). A ROC-AUC of 0.5 is chance, and 1 is perfect. P@10 is the share of a tag's "
        "ten highest-scoring tracks that really have it.",
        *(found.tracks, found.tags_per_track, found.artists),
    )


def show(found: Evaluation, output: str) -> None:
    row = _summary(found)
    more = {
        "intervals": {name: estimate.interval for name, estimate in found.metrics.items()},
        "tracks": found.tracks,
        "artists": found.artists,
        "tags_per_track": found.tags_per_track,
        "tags": [each._asdict() for each in found.tags],
    }
    print_results(output, table=_tables(found), csv=[row.keys(), row.values()], json=row | more)


def evaluate(
    sources: Sources,
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Measure this model, on the tags that it shares with the sources."
        ),
    ] = None,
    scores: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Measure a table of predictions, with `track` or `path` and a column for each "
            "tag.",
        ),
    ] = None,
    starter: Annotated[
        bool, flag("--starter", help="Measure the starter words that the sources also use.")
    ] = False,
    output: Output = Format.table,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
) -> None:
    """Measure a model, the starter or another tagger's predictions, against a collection's tags."""
    from smlentf.cli import common

    given = common.given(config, configfile)
    if sum(map(bool, (model, scores, starter))) != 1:
        raise BadParameter("give either --model FILE, --scores FILE or --starter.")
    if scores:
        from smlentf.experiment.outside import evaluate_predictions
        from smlentf.systems.configure import resolve

        show(evaluate_predictions(scores, resolve({**given, "collection": sources})), output)
    else:
        from smlentf.tagging.model.evaluate import evaluate as evaluate_model

        show(evaluate_model(model, sources, given, common.cores(cores)), output)
