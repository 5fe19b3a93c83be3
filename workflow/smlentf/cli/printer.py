"""Print any command's results as a table, CSV or JSON. Users' text is escaped only here."""

import csv
import sys
from collections.abc import Iterable, Mapping, Sequence
from json import dumps
from math import isfinite
from textwrap import indent
from typing import Any, NamedTuple

import rich.table
from rich.console import Console
from rich.text import Text

from smlentf.core.errors import printable
from smlentf.library.tables.escaping import escaped

# A line break may stand in a quoted cell. The others would move a terminal's cursor, or worse.
_CONTROL_CODES = {
    code: ascii(chr(code))[1:-1]
    for code in (*range(32), *range(127, 160))
    if chr(code) not in "\t\n"
}


class Styled(NamedTuple):
    """Holds some text, and the style in which a terminal shows it."""

    text: str
    style: str


Line = Sequence[str | Styled]


class Table(NamedTuple):
    """Holds text in columns. Those that are not `text_columns` hold numbers, and align right."""

    headings: Sequence[str]
    rows: Iterable[Iterable[str]]
    text_columns: Sequence[int]


def _console() -> Console:
    """Return a console that wraps no line on its way into a pipe or a file."""
    return Console(highlight=False, width=None if sys.stdout.isatty() else 10_000)


def _text(*parts: str | Styled) -> Text:
    """Return text in which nothing is markup or a terminal's control code."""
    styled = (each if isinstance(each, Styled) else Styled(each, "") for each in parts)
    return Text.assemble(*((printable(text), style) for text, style in styled))


def print_lines(*lines: str | Styled | Line) -> None:
    """Print some lines, each of which is one piece of text or a list of them."""
    texts = (_text(line) if isinstance(line, str | Styled) else _text(*line) for line in lines)
    _console().print(Text("\n").join(texts), soft_wrap=True)


def print_table(table: Table) -> None:
    """Print a table for people to read."""
    shown = rich.table.Table(box=None, pad_edge=False, header_style="bold")
    for at, heading in enumerate(table.headings):
        justify: Any = "left" if at in table.text_columns else "right"
        shown.add_column(_text(heading), justify=justify, overflow="fold")
    for row in table.rows:
        shown.add_row(*map(_text, row))
    _console().print(shown)


def _print_csv(rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for row in rows:
        writer.writerow(
            escaped(cell).translate(_CONTROL_CODES) if isinstance(cell, str) else _finite(cell)
            for cell in row
        )


def _finite(value: Any) -> Any:
    """Return a value with None in place of each NaN, which neither JSON nor a spreadsheet has."""
    if isinstance(value, Mapping):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not isfinite(value) else value


def _print_json(value: Mapping[str, object] | Iterable[object]) -> None:
    """Print an object, or a list an item at a time, so that a long one takes no more memory."""
    if isinstance(value, Mapping):
        print(dumps(_finite(value), indent=1))
        return
    before = "["
    for item in value:
        print(before, indent(dumps(_finite(item), indent=1), " "), sep="\n", end="")
        before = ","
    print("[]" if before == "[" else "\n]")


def print_results(
    output: str,
    *,
    table: Iterable[Table | list[Line]],
    csv: Iterable[Iterable[object]],
    json: Mapping[str, object] | Iterable[object],
) -> None:
    """Print results in the form that `output` names. The other two forms are not read.

    The form `table` is made of tables and of paragraphs. The form `csv` starts with its header.
    """
    if output == "csv":
        _print_csv(csv)
    elif output == "json":
        _print_json(json)
    else:
        for part in table:
            if isinstance(part, Table):
                print_table(part)
            else:
                print_lines(*part)


def print_error(message: str) -> None:
    """Print one line on the error stream."""
    print(f"Error: {printable(message)}", file=sys.stderr)
