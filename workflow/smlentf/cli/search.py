"""Print what `smlentf search` found."""

import csv
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from smlentf.cli.common import print_table
from smlentf.core.facts import number
from smlentf.core.format_time import format_time
from smlentf.io.tables.escaping import escaped
from smlentf.search.search import Found

_COLUMNS = ("rank", "path", "score", "start", "end")


def _show_table(found: Found, passages: bool, asked: Sequence[str]) -> None:
    matches = found.matches
    columns = {
        "Rank": [str(rank) for rank, _ in enumerate(matches, 1)],
        "Score": [f"{each.score:.2f}" for each in matches],
        "Match": found.columns["match"],
        "Artist": [each.artist for each in matches],
        "Title": [each.title or Path(each.path).stem for each in matches],
        "Length": [
            format_time(each.length if passages else number("seconds", text) or 0)
            for each, text in zip(matches, found.columns["seconds"])
        ],
        "Passage": [
            f"{format_time(each.start or 0)}-{format_time(each.end or 0)}" * passages
            for each in matches
        ],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    columns |= {name: found.columns[name] for name in asked}
    columns["Track"] = [each.track for each in matches]
    words = (at for at, name in enumerate(columns) if name not in ("Rank", "Score", "Length"))
    print_table(list(columns), zip(*columns.values()), text_columns=tuple(words))


def show(found: Found, output: str, passages: bool, asked: Sequence[str]) -> None:
    """Print the matches, with the further columns that were asked for after the usual ones."""
    usual = _COLUMNS if passages else _COLUMNS[:3]
    further = [name for name in asked if name not in usual]
    rows = [
        (at + 1, each.track, each.score, each.start, each.end)[: len(usual)]
        for at, each in enumerate(found.matches)
    ]
    cells = [[found.columns[name][at] for name in further] for at in range(len(rows))]
    if output == "csv":
        lines = ([*row, *map(escaped, own)] for row, own in zip(rows, cells))
        csv.writer(sys.stdout, lineterminator="\n").writerows([[*usual, *further], *lines])
    elif output == "json":
        items = [dict(zip((*usual, *further), (*row, *own))) for row, own in zip(rows, cells)]
        print(json.dumps(items, indent=1))
    elif rows:
        _show_table(found, passages, asked)
