"""Print what `smlentf search` found."""

import csv
import json
import sys

from smlentf.cli.common import print_table
from smlentf.core.format_time import format_time
from smlentf.search.playlists import Match

_COLUMNS = ("rank", "path", "score", "start", "end")


def show(matches: list[Match], output: str, passages: bool) -> None:
    columns = _COLUMNS if passages else _COLUMNS[:3]
    rows = [
        (rank, each.track, each.score, each.start, each.end)[: len(columns)]
        for rank, each in enumerate(matches, 1)
    ]
    if output == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([columns, *rows])
    elif output == "json":
        print(json.dumps([dict(zip(columns, row)) for row in rows], indent=1))
    elif rows:
        headings, cells = ["Rank", "Score", *(["Passage"] if passages else []), "Track"], []
        for rank, each in enumerate(matches, 1):
            times = (
                [f"{format_time(each.start or 0)}-{format_time(each.end or 0)}"] if passages else []
            )
            cells.append([str(rank), f"{each.score:.2f}", *times, each.track])
        print_table(headings, cells, text_columns=(len(headings) - 1,))
