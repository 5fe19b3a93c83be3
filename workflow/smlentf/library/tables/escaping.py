"""Write CSV for people to open: no text becomes a formula, and smlentf reads it back unchanged."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from smlentf.core.files import write_text

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEGATIVE = re.compile(r"-\d+([.,]\d+)?")


def escaped(text: str) -> str:
    """Put an apostrophe before text that looks like a formula, even if it looks escaped already."""
    return "'" + text if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if value != value else f"{value:.6g}"
    return escaped(value) if isinstance(value, str) else value


def write_csv(
    path: str | Path,
    rows: Iterable[Iterable[Any]],
    *,
    delimiter: str = ",",
    line_end: str = "\n",
    mark: bool = False,
) -> None:
    """Write the rows as CSV. `mark` starts the file with a byte-order mark."""
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow(map(_cell, row))
        lines.append(line.getvalue().removesuffix("\r\n") + line_end)
    write_text(path, "\ufeff" * mark + "".join(lines))
