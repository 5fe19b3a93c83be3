"""Read and change the CSV file of a person's answers. docs/review.md describes it."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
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


@contextmanager
def _editing(path: Path) -> Iterator[Rows]:
    """Yield the rows, and then replace the file whole. No kill or second tab can lose a row."""
    with locked(cache_folder("locks") / digest(str(path.resolve()))):
        rows = _rows(path) if stamp(path) else []
        names = list(rows[0] if rows else _COLUMNS)
        yield rows
        names = list(dict.fromkeys([*names, *(name for row in rows[:1] for name in row)]))
        write_csv(path, [names, *([row.get(name, "") for name in names] for row in rows)])


def change(
    path: Path,
    added: Sequence[Answer] = (),
    new_tag: Callable[[Answer], str | None] | None = None,
    prefixes: Mapping[str, str] = {},
) -> tuple[Rows, Rows]:
    """Add some answers, after giving the others their `new_tag`. One that gets None is removed.

    The newest answer is passed first. Return the rows that have gone, and those that are new.
    """
    gone, new = Rows(), Rows()
    with _editing(path) as rows:
        if new_tag:
            tags = [new_tag(_answer(row, path.parent, prefixes)) for row in reversed(rows)][::-1]
            changed = [(row, tag) for row, tag in zip(rows, tags) if tag != tidy(row["tag"])]
            gone = [row for row, _ in changed]
            new = [row | {"tag": tag} for row, tag in changed if tag]
            rows[:] = [row | {"tag": tag} for row, tag in zip(rows, tags) if tag]
        rows += (appended := list(map(_new_row, added)))
    return gone, new + appended


def revert(path: Path, gone: Rows, new: Rows) -> None:
    """Take back what `change` did. Any answer that has been given since still comes later."""

    def said(row: dict[str, str]) -> tuple[str, ...]:
        return row["audio"] or row["path"], row["tag"], row["answer"].lower()

    to_remove, kept = Counter(map(said, new)), []
    with _editing(path) as rows:
        for row in reversed(rows):
            to_remove[said(row)] -= 1
            if to_remove[said(row)] < 0:
                kept.append(row)
        rows[:] = gone + kept[::-1]
