"""Read another tagger's predictions: `track` or `path`, perhaps `repeat`, and a column a tag."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.io.paths import locate
from smlentf.io.tables.cells import NoHeaderError, Row
from smlentf.io.tables.formats import read_sheet
from smlentf.io.tables.tracks import RowNames


def _as_in_r(name: str) -> str:
    """Return a key that survives R's change of `hip hop` to `hip.hop`, and of `80s` to `X80s`."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[^\w.]", ".", name_key(name)))


class Predictions:
    """Finds each track's row by its id, or else by its path.

    A path may be relative to this table, or to the collection's.
    """

    def __init__(self, table: Path, collection: Collection, settings: Settings) -> None:
        try:
            self.table, self._sheet = table, read_sheet(table, settings.encoding)
        except NoHeaderError:
            raise SmlentfError(
                f"{table}: has no column `track` or `path`; give the column of tracks that name."
            ) from None
        self._tags, names = collection.vocabulary, RowNames(self._sheet)
        folder, prefixes = collection.folder, settings.path_prefixes
        self._keys = list(map(name_key, self._sheet.header))
        has_repeats = self._keys.count("repeat") > list(map(name_key, self._tags)).count("repeat")
        repeat_column = self._keys.index("repeat") if has_repeats else None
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

    def _columns(self) -> list[int]:
        exact, loose = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        tags, taken = self._tags, set(map(name_key, self._tags))
        for at in (at for at in range(len(self._keys)) if at not in self._described):
            key = self._keys[at]
            (exact[key] if key in taken else loose[_as_in_r(key)]).append(at)
        columns = {tag: exact[name_key(tag)] or loose.pop(_as_in_r(tag), []) for tag in tags}
        if absent := [tag for tag in tags if not columns[tag]]:
            raise SmlentfError(
                f"{self.table}: has no column for {len(absent)} of the {len(tags)} tags "
                f"({some(absent)}); add them, or leave them out with top_tags or tag_aliases."
            )
        if twice := [tag for tag in tags if len(columns[tag]) > 1]:
            raise SmlentfError(f"{self.table}: two columns are named {twice[0]!r}; remove one.")
        return [columns[tag][0] for tag in tags]

    def _rows_of(self, tracks: Sequence[Track], repeat: int) -> list[Row]:
        own = repeat if self.repeats else None
        rows = [
            self._rows.get((own, "id", track.id)) or self._rows.get((own, "path", track.path))
            for track in tracks
        ]
        if absent := [track.id for track, row in zip(tracks, rows) if row is None]:
            own_names = (name for _, kind, name in self._rows if kind == "id")
            where = f" in repeat {repeat} (the first is 0)" if self.repeats else ""
            raise SmlentfError(
                f"{self.table}: has no row for {len(absent)} of the {len(tracks)} test tracks"
                f"{where}, such as {some(absent, 3)}; add them, under those names. "
                f"It has {some(list(islice(own_names, 3)), 3) or 'no rows'}."
            )
        return list(filter(None, rows))

    def _number(self, row: Row, column: int) -> float:
        text = row.cell(column)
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

    def scores(self, tracks: Sequence[Track], repeat: int) -> Array:
        """Return the scores (tracks, tags). A table with no `repeat` serves for every repeat."""
        columns, rows = self._columns(), self._rows_of(tracks, repeat)
        if long := next(filter(self._sheet.surplus, rows), None):
            raise SmlentfError(
                f"{self.table}, row {long.number}: has more cells than the header; correct it."
            )
        numbers = [[self._number(row, column) for column in columns] for row in rows]
        return np.array(numbers).reshape(len(tracks), len(columns))

    def folds(self, tracks: Sequence[Track], repeat: int) -> list[str]:
        """Return the fold that the table names for each track, or nothing if it names none."""
        column = self._sheet.column("fold")
        return [] if column is None else [row.cell(column) for row in self._rows_of(tracks, repeat)]
