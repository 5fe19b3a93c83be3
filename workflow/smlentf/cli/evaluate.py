"""Print what `smlentf evaluate` found."""

import logging
from collections.abc import Iterator
from math import isnan
from typing import Any

from smlentf.cli.printer import Line, Table, print_results
from smlentf.experiment.estimates import Estimate, Evaluation
from smlentf.experiment.metrics import HEADINGS, POOLED_AP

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
            if name != POOLED_AP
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
