"""Print what `smlentf search` found."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from smlentf.cli.printer import Table, print_results
from smlentf.core.facts import number
from smlentf.core.format_time import format_time
from smlentf.search.search import Found

_COLUMNS = ("rank", "path", "score", "start", "end")


def _table(found: Found, passages: bool, asked: Sequence[str]) -> Iterator[Table]:
    if not (matches := found.matches):
        return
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
    yield Table(list(columns), zip(*columns.values()), text_columns=tuple(words))


def show(found: Found, output: str, passages: bool, asked: Sequence[str]) -> None:
    """Print the matches, with the further columns that were asked for after the usual ones."""
    usual = _COLUMNS if passages else _COLUMNS[:3]
    further = [name for name in asked if name not in usual]
    rows = [
        [
            *(at + 1, each.track, each.score, each.start, each.end)[: len(usual)],
            *(found.columns[name][at] for name in further),
        ]
        for at, each in enumerate(found.matches)
    ]
    columns = [*usual, *further]
    items = (dict(zip(columns, row)) for row in rows)
    print_results(output, table=_table(found, passages, asked), csv=[columns, *rows], json=items)
