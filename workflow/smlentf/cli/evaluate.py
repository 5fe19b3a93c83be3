"""Print what `smlentf evaluate` found."""

import csv
import logging
import sys
from math import isnan
from typing import Any

import msgspec

from smlentf.cli.common import print_table
from smlentf.experiment.estimates import Estimate, Evaluation
from smlentf.experiment.metrics import HEADINGS, POOLED_AP
from smlentf.io.tables.escaping import escaped

log = logging.getLogger(__name__)


def _summary(found: Evaluation) -> dict[str, Any]:
    """A row of summary.csv."""
    row: dict[str, Any] = {"system": found.system, "k": found.k or None}
    for name, estimate in found.metrics.items():
        for column, number in zip((name, f"{name}_se"), estimate):
            row[column] = None if isnan(number) else number
    return row


def _number(value: float) -> str:
    return "" if isnan(value) else f"{value:.3f}"


def _cells(estimate: Estimate) -> list[str]:
    return [_number(estimate.value), " to ".join(filter(None, map(_number, estimate.interval)))]


def _show_tables(found: Evaluation) -> None:
    print_table(
        ["Tag", "Tracks", "ROC-AUC", "AP", "P@10"],
        ([tag, str(tracks), *map(_number, numbers)] for tag, tracks, *numbers in found.tags),
        text_columns=(0,),
    )
    print()
    print_table(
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
    if output == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [row.keys(), (row | {"system": escaped(found.system)}).values()]
        )
    elif output == "json":
        more = {
            "intervals": {name: estimate.interval for name, estimate in found.metrics.items()},
            "tracks": found.tracks,
            "artists": found.artists,
            "tags_per_track": found.tags_per_track,
            "tags": [each._asdict() for each in found.tags],
        }
        print(msgspec.json.format(msgspec.json.encode(row | more).decode(), indent=1))  # NaN: null.
    else:
        _show_tables(found)
