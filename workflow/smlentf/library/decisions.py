"""Read and change the CSV file of a person's answers. docs/review.md describes it."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smlentf.core.cache import cache_folder
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest, locked, stamp
from smlentf.core.names import tidy
from smlentf.library.paths import locate
from smlentf.library.tables.delimited import read_delimited
from smlentf.library.tables.escaping import write_csv

VERSION = 1
_COLUMNS = ("version", "time", "path", "audio", "tag", "answer", "percentile")
Rows = list[dict[str, str]]


class Answer(NamedTuple):
    """Holds a person's yes, no or skip on one tag of one recording."""

    path: str
    audio: str  # The hash of the recording, by which it is known after a move.
    tag: str
    answer: str
    percentile: float | None = None  # Where the tag ranked the track, if that chose the question.


def _rows(path: Path) -> Rows:
    sheet = read_delimited(path, None)
    names = [name.lower() if name.lower() in _COLUMNS else name for name in sheet.header]
    if not {"path", "tag", "answer"} <= set(names):
        raise SmlentfError(
            f"{path}: is not a file of decisions, which needs the columns path, tag and answer; "
            "name another."
        )
    rows = []
    for row in sheet.body():
        cells = dict.fromkeys(_COLUMNS, "") | {name: row.cell(at) for at, name in enumerate(names)}
        has_tag = tidy(cells["tag"]) and cells["answer"]
        is_known = re.fullmatch(f"({VERSION}([.,]0*)?)?", cells["version"])  # A sheet saves 1.0.
        if has_tag and not is_known and cells["version"][0].isdecimal():
            raise SmlentfError(
                f"{path}, row {row.number}: is from a newer smlentf; upgrade smlentf."
            )
        if not (has_tag and is_known and cells["answer"].lower() in ("yes", "no", "skip")):
            raise SmlentfError(
                f"{path}, row {row.number}: is not an answer; give a tag, and yes, no or skip as "
                "the answer, or delete the row."
            )
        rows.append(cells)
    return rows


def _percentile(cell: str) -> float | None:
    with suppress(ValueError):
        if 0 < (number := float(cell.replace(",", "."))) < 1:
            return number
    return None


def _answer(row: dict[str, str], folder: Path, prefixes: Mapping[str, str]) -> Answer:
    return Answer(
        locate(folder, row["path"], prefixes),
        *(row["audio"], tidy(row["tag"]), row["answer"].lower()),
        _percentile(row["percentile"]),
    )


def read_answers(path: Path, prefixes: Mapping[str, str]) -> list[Answer]:
    """Return the answers in order of time. A relative path starts in the file's folder."""
    return [_answer(row, path.parent, prefixes) for row in _rows(path)]


def _new_row(answer: Answer) -> dict[str, str]:
    return {
        **answer._asdict(),
        "version": str(VERSION),
        "time": time.strftime("%Y-%m-%d %H:%M:%S"),
        "percentile": "" if answer.percentile is None else f"{answer.percentile:.6f}",
    }


def change(
    path: Path,
    added: Sequence[Answer] = (),
    new_tag: Callable[[Answer], str | None] | None = None,
    prefixes: Mapping[str, str] = {},
) -> None:
    """Add some answers, after giving the others their `new_tag`. One that gets None is removed.

    The newest answer is passed first. The file is replaced whole and under a lock, so that no kill
    or second tab loses a row.
    """
    with locked(cache_folder("locks") / digest(str(path.resolve()))):
        rows = _rows(path) if stamp(path) else []
        names = list(rows[0] if rows else _COLUMNS)
        if new_tag:
            tags = [new_tag(_answer(row, path.parent, prefixes)) for row in reversed(rows)]
            rows = [row | {"tag": tag} for row, tag in zip(rows, reversed(tags)) if tag]
        rows += map(_new_row, added)
        write_csv(path, [names, *([row.get(name, "") for name in names] for row in rows)])
