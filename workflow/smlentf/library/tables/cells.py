"""Represent a table's cells as text, and find its header and the names of its columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import MAX_TABLE_CELLS
from smlentf.core.names import name_key

HEADER_WITHIN = 50
_FILE_NAMES = ("file", "filename", "file name")
_ALIASES = {
    "path": ("path", "mp3 path", "file path", "filepath", *_FILE_NAMES, "location"),
    "track": ("track", "track id", "clip id"),
    "artist": ("artist", "artist id"),
    "album": ("album", "album id"),
    "guessed": ("guessed",),
    "answered": ("answered",),
    "checked": ("checked",),
    "folder": ("folder", "directory"),
    "title": ("title", "name"),
    "fold": ("fold",),
    "split": ("split",),
    "tags": ("tags",),
    "tag": ("tag",),
    "weight": ("weight",),
}


class NoHeaderError(SmlentfError):
    """Reports that a table has no column that names its tracks."""


class Row(NamedTuple):
    number: int  # As an editor or a spreadsheet shows it.
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: list[Row]  # All of them, titles and empty ones too.
    header_at: int
    delimiter: str = ""  # Only a text file has one.
    encoding: str = ""  # Only a text file has one. Decoding with it keeps a byte-order mark.
    name: str = ""  # The sheet's name, if it is in a workbook.
    notes: tuple[str, ...] = ()  # Warnings about how it was read.

    @cached_property
    def header(self) -> list[str]:
        names = [cell.strip() for cell in self.rows[self.header_at].cells]
        while not names[-1]:
            names.pop()
        return names

    def body(self) -> Iterator[Row]:
        header = self.rows[self.header_at].cells
        return (
            row
            for row in self.rows[self.header_at + 1 :]
            if "".join(row.cells).strip() and row.cells != header
        )

    def surplus(self, row: Row) -> bool:
        """Tell whether a row has anything past the header's last name."""
        return bool("".join(row.cells[len(self.header) :]).strip())

    def column(self, role: str) -> int | None:
        keys = [column_key(name) for name in self.header]
        for alias in _ALIASES[role]:
            if keys.count(alias) > 1:
                raise SmlentfError(
                    f"{self.path}, row {self.rows[self.header_at].number}: "
                    f"two columns are named {alias!r}; rename one."
                )
            if alias in keys:
                return keys.index(alias)
        return None

    def file_name_column(self) -> int | None:
        """Find a column of bare file names beside `path`, which may then hold only folders."""
        path, keys = self.column("path"), [column_key(name) for name in self.header]
        return next((at for at, key in enumerate(keys) if key in _FILE_NAMES and at != path), None)


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name_key(name))


def has_role(name: str, roles: Iterable[str]) -> bool:
    """Tell whether a heading is a usual one for any of some roles, such as `path`."""
    key = column_key(name)
    return any(key in _ALIASES[role] for role in roles)


def header_position(rows: Iterable[Row]) -> int | None:
    """Find the first row with the most known column names, among those with `path` or `track`."""
    best, position = (0, False), None
    for at, row in enumerate(islice(rows, HEADER_WITHIN)):
        keys = [column_key(cell) for cell in row.cells if cell.strip()]
        roles = {role for role, aliases in _ALIASES.items() if set(aliases) & set(keys)}
        merit = (len(roles), "path" in keys)
        if roles & {"path", "track"} and merit > best:
            best, position = merit, at
    return position


def bounded(path: Path, rows: Iterable[Row]) -> list[Row]:
    kept, cells = [], 0
    for row in rows:
        kept.append(row)
        cells += max(len(row.cells), 20)  # A row costs as much memory as many cells.
        if cells > MAX_TABLE_CELLS:
            raise SmlentfError(
                f"{path}: is past the limit of {MAX_TABLE_CELLS:,} cells or "
                f"{MAX_TABLE_CELLS // 20:,} rows; use a part of it."
            )
    return kept


def no_header(path: Path, advice: str = "") -> SmlentfError:
    return NoHeaderError(
        f"{path}: has no header with a `path` column in its first rows; add one, such as: "
        "path,tags" + advice
    )
