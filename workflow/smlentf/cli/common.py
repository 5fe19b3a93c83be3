"""What the commands share."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from textwrap import indent

from rich.console import Console
from rich.table import Table
from rich.text import Text

from smlentf.core.errors import Failure, SmlentfError, printable
from smlentf.core.parallel import all_cores
from smlentf.core.settings import Settings
from smlentf.systems.configure import Values, parse_pairs, read_file, resolve


def given(pairs: list[str] | None, file: Path | None) -> Values:
    return {**(read_file(file) if file else {}), **parse_pairs(pairs or [])}


def settings(collection: list[str], pairs: list[str] | None, file: Path | None) -> Settings:
    return resolve({**given(pairs, file), "collection": collection})


def cores(asked: int | None) -> int:
    return asked or all_cores()


def count(top: str | None, *words: str) -> int | str | None:
    if top in (None, "all", *words):
        return top
    if not top or not top.isdecimal() or not int(top):
        raise SmlentfError(
            f"--top {top}: give a number from 1 up, or {' or '.join(['all', *words])}."
        )
    return int(top)


def plain(text: str, style: str = "") -> Text:
    """Users' text, in which nothing is markup or a terminal's control code."""
    return Text(printable(text), style)


def console() -> Console:
    """Into a pipe or a file, lines are not wrapped."""
    return Console(highlight=False, width=None if sys.stdout.isatty() else 10_000)


def print_table(
    headings: list[str], rows: Iterable[Iterable[str]], text_columns: tuple[int, ...]
) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for at, heading in enumerate(headings):
        table.add_column(
            plain(heading), justify="left" if at in text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(table)


def print_json(items: Iterable[object]) -> None:
    """Print a list an item at a time, so that a long one takes no more memory."""
    before = "["
    for item in items:
        print(before, indent(json.dumps(item, indent=1), " "), sep="\n", end="")
        before = ","
    print("[]" if before == "[" else "\n]")


def report_failures(failures: list[Failure]) -> int:
    """Name each bad file, and return the exit status."""
    for failure in failures:
        print(plain(f"Error: {failure}."), file=sys.stderr)
    return int(bool(failures))
