"""Read another tagger's predictions: `track` or `path`, perhaps `repeat`, and a column a tag."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.tracks import Track
from smlentf.io.paths import locate
from smlentf.io.tables.cells import Row
from smlentf.io.tables.escaping import unescaped
from smlentf.io.tables.formats import read_sheet
from smlentf.io.tables.tracks import RowNames


class Predictions:
    """Finds each track's row by its id, or else by its path.

    A path may be relative to this table, or to `folder`, where the table of tracks is.
    """

    def __init__(self, table: Path, folder: Path, prefixes: Mapping[str, str]) -> None:
        self.table, self._sheet = table, read_sheet(table)
        self._names = names = RowNames(self._sheet)
        self._keys = [name_key(unescaped(name)) for name in self._sheet.header]
        repeat_column = self._keys.index("repeat") if "repeat" in self._keys else None
        self._described = {names.id_column, names.path_column, repeat_column}
        self._rows: dict[tuple[int | None, str, str], Row] = {}
        for row in self._sheet.body():
            repeat = None if repeat_column is None else self._repeat(row, repeat_column)
            name = names.id(row)
            if (first := self._rows.setdefault((repeat, "id", name), row)) is not row:
                raise SmlentfError(
                    f"{table}, rows {first.number} and {row.number}: {name!r} is there twice; keep "
                    "one row for each track in each `repeat`, with a column for each tag."
                )
            if written := names.path(row):
                self._rows[repeat, "path", locate(table.parent, written, prefixes)] = row
                self._rows.setdefault((repeat, "path", locate(folder, written, prefixes)), row)
        self.repeats = sorted({repeat for repeat, _, _ in self._rows if repeat is not None})

    def _repeat(self, row: Row, column: int) -> int:
        text = row.cell(column).removesuffix(".0")
        if not text.isdecimal():
            raise SmlentfError(
                f"{self.table}, row {row.number}: `repeat` is {text!r}; number the repeats from 0, "
                "as folds.csv does."
            )
        return int(text)

    def _columns(self, tags: Sequence[str]) -> list[int]:
        columns: dict[str, list[int]] = {}
        for at, key in enumerate(self._keys):
            if at not in self._described:
                columns.setdefault(key, []).append(at)
        if absent := [tag for tag in tags if name_key(tag) not in columns]:
            raise SmlentfError(
                f"{self.table}: has no column for {len(absent)} of the {len(tags)} tags "
                f"({some(absent)}); add them, or leave them out with top_tags or tag_aliases."
            )
        if twice := [tag for tag in tags if len(columns[name_key(tag)]) > 1]:
            raise SmlentfError(f"{self.table}: two columns are named {twice[0]!r}; remove one.")
        return [columns[name_key(tag)][0] for tag in tags]

    def _rows_of(self, tracks: Sequence[Track], repeat: int) -> list[Row]:
        own = repeat if self.repeats else None
        rows = [
            self._rows.get((own, "id", track.id)) or self._rows.get((own, "path", track.path))
            for track in tracks
        ]
        if absent := [track.id for track, row in zip(tracks, rows) if row is None]:
            where = f" in repeat {repeat} (the first is 0)" if self.repeats else ""
            raise SmlentfError(
                f"{self.table}: has no row for {len(absent)} of the {len(tracks)} test tracks"
                f"{where}, such as {some(absent, 3)}; add them, under those names."
            )
        return list(filter(None, rows))

    def _number(self, row: Row, column: int) -> float:
        text = unescaped(row.cell(column))
        try:
            number = float(text if self._sheet.delimiter == "," else text.replace(",", "."))
        except ValueError:
            number = np.nan
        if not np.isfinite(number):
            raise SmlentfError(
                f"{self.table}, row {row.number}: {self._sheet.header[column]} is "
                f"{repr(text) if text else 'empty'}; give a finite number for every tag."
            )
        return number

    def scores(self, tracks: Sequence[Track], tags: Sequence[str], repeat: int) -> Array:
        """Return the scores (tracks, tags). A table with no `repeat` serves for every repeat."""
        columns, rows = self._columns(tags), self._rows_of(tracks, repeat)
        if long := next(filter(self._sheet.surplus, rows), None):
            raise SmlentfError(
                f"{self.table}, row {long.number}: has more cells than the header; correct it."
            )
        numbers = [[self._number(row, column) for column in columns] for row in rows]
        return np.array(numbers).reshape(len(tracks), len(tags))

    def folds(self, tracks: Sequence[Track], repeat: int) -> list[str]:
        """Return the fold that the table names for each track, or nothing if it names none."""
        column = self._sheet.column("fold")
        return [] if column is None else [row.cell(column) for row in self._rows_of(tracks, repeat)]
