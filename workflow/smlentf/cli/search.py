"""Print what `smlentf search` found."""

import csv
import json
import sys

from smlentf.cli.common import print_table
from smlentf.tagging.search import Match

_COLUMNS = ("rank", "path", "score")


def show(matches: list[Match], output: str) -> None:
    rows = [(rank, track.id, score) for rank, (track, score) in enumerate(matches, 1)]
    if output == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([_COLUMNS, *rows])
    elif output == "json":
        print(json.dumps([dict(zip(_COLUMNS, row)) for row in rows], indent=1))
    elif rows:
        cells = ([str(rank), f"{score:.2f}", path] for rank, path, score in rows)
        print_table(["Rank", "Score", "Track"], cells, text_columns=(2,))
