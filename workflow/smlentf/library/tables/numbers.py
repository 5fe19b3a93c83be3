"""Read a table of numbers that was made elsewhere: embeddings, or another tagger's predictions."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from smlentf.core.arrays import Array, Views
from smlentf.core.errors import Failure, SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.library.paths import locate
from smlentf.library.tables.cells import NoHeaderError, Row, Sheet
from smlentf.library.tables.formats import read_sheet
from smlentf.library.tables.tracks import RowNames

_ROW_NUMBERS = re.compile(r"Unnamed:|__index|index$")  # As pandas names them.
_DESCRIBING = ("path", "folder", "track", "artist", "title", "tags", "fold", "split")


def _numbers(sheet: Sheet, rows: Sequence[Row], columns: Sequence[int]) -> list[Array]:
    """Return each row's numbers, with NaN for a cell that holds none.

    A Parquet list comes as one cell with a number on each line.
    """
    texts = ["\n".join(row.cell(at) for at in columns) for row in rows]
    if sheet.delimiter != ",":
        texts = [text.replace(",", ".") for text in texts]
    cells = (np.array(text.split("\n"), object) for text in texts)
    return [pd.to_numeric(row, errors="coerce").astype(float) for row in cells]


class _RowsByTrack:
    """Finds a track's row by its id, or else by its path.

    A path may be relative to this table, or to `folder`, where the table of tracks is.
    """

    def __init__(
        self, sheet: Sheet, rows: Sequence[Row], folder: Path, prefixes: Mapping[str, str]
    ) -> None:
        self.by_id: dict[str, Row] = {}
        self._by_path: dict[str, Row] = {}
        names = RowNames(sheet)
        for row in rows:
            name = names.id(row)
            if (first := self.by_id.setdefault(name, row)) is not row:
                raise SmlentfError(
                    f"{sheet.path}, rows {first.number} and {row.number}: {name!r} is there twice; "
                    "keep one row for each track, or for each track in each `repeat`."
                )
            if written := names.path(row):
                self._by_path[locate(sheet.path.parent, written, prefixes)] = row
                self._by_path.setdefault(locate(folder, written, prefixes), row)

    def of(self, track: Track) -> Row | None:
        return self.by_id.get(track.id) or self._by_path.get(track.path)


def read_embeddings(
    table: Path, tracks: Sequence[Track], folder: Path, prefixes: Mapping[str, str]
) -> list[Views | Failure]:
    """Return each track's embedding, or why it has none."""
    sheet = read_sheet(table)
    described = {*map(sheet.column, _DESCRIBING), sheet.file_name_column()}
    columns = [
        at
        for at, name in enumerate(sheet.header)
        if at not in described and name and not _ROW_NUMBERS.match(name)
    ]
    if not columns:
        raise SmlentfError(f"{table}: has no columns of numbers; add the embeddings.")
    body = list(sheet.body())
    rows, vectors, width = _RowsByTrack(sheet, body, folder, prefixes), {}, 0
    for row, numbers in zip(body, _numbers(sheet, body, columns)):
        if (np.abs(numbers) <= np.finfo(np.float32).max).all() and not sheet.surplus(row):
            width = width or len(numbers)
            if len(numbers) == width:
                vectors[row.number] = numbers.astype(np.float32)

    def embedding_of(track: Track) -> Views | Failure:
        if (row := rows.of(track)) is None:
            return Failure(track.id, f"has no row in {table}; add one")
        if row.number not in vectors:
            place = f"{table}, row {row.number}"
            return Failure(
                track.id, f"has a missing, NaN or non-numeric value in {place}; correct it"
            )
        return {"embedding": vectors[row.number]}

    return list(map(embedding_of, tracks))


def _as_in_r(name: str) -> str:
    """Return a key that survives R's change of `hip hop` to `hip.hop`, and of `80s` to `X80s`."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[^\w.]", ".", name_key(name)))


class Predictions:
    """Holds a table with `track` or `path`, perhaps `repeat`, and a column for each tag."""

    def __init__(self, table: Path, collection: Collection, settings: Settings) -> None:
        try:
            self.table, self._sheet = table, read_sheet(table, settings.encoding)
        except NoHeaderError:
            raise SmlentfError(
                f"{table}: has no column `track` or `path`; give the column of tracks that name."
            ) from None
        self._tags, names = collection.vocabulary, RowNames(self._sheet)
        self._keys = list(map(name_key, self._sheet.header))
        has_repeats = self._keys.count("repeat") > list(map(name_key, self._tags)).count("repeat")
        repeat_column = self._keys.index("repeat") if has_repeats else None
        self._described = {names.id_column, names.path_column, repeat_column}
        by_repeat = defaultdict(list)
        for row in self._sheet.body():
            by_repeat[None if repeat_column is None else self._repeat(row, repeat_column)].append(
                row
            )
        self._rows = {
            repeat: _RowsByTrack(self._sheet, rows, collection.folder, settings.path_prefixes)
            for repeat, rows in by_repeat.items()
        }
        self.repeats = sorted(repeat for repeat in by_repeat if repeat is not None)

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
        own = self._rows.get(repeat if self.repeats else None)
        rows = [own.of(track) if own else None for track in tracks]
        if absent := [track.id for track, row in zip(tracks, rows) if row is None]:
            own_names = (name for each in self._rows.values() for name in each.by_id)
            where = f" in repeat {repeat} (the first is 0)" if self.repeats else ""
            raise SmlentfError(
                f"{self.table}: has no row for {len(absent)} of the {len(tracks)} test tracks"
                f"{where}, such as {some(absent, 3)}; add them, under those names. "
                f"It has {some(list(islice(own_names, 3)), 3) or 'no rows'}."
            )
        return list(filter(None, rows))

    def scores(self, tracks: Sequence[Track], repeat: int) -> Array:
        """Return the scores (tracks, tags). A table with no `repeat` serves for every repeat."""
        columns, rows = self._columns(), self._rows_of(tracks, repeat)
        if long := next(filter(self._sheet.surplus, rows), None):
            raise SmlentfError(
                f"{self.table}, row {long.number}: has more cells than the header; correct it."
            )
        numbers = _numbers(self._sheet, rows, columns)
        for row, values in zip(rows, numbers):
            if len(values) != len(columns) or not np.isfinite(values).all():
                column = columns[min(int(np.isfinite(values).argmin()), len(columns) - 1)]
                text = row.cell(column)
                raise SmlentfError(
                    f"{self.table}, row {row.number}: {self._sheet.header[column]} is "
                    f"{repr(text) if text else 'empty'}; give a finite number for every tag."
                )
        return np.array(numbers).reshape(len(tracks), len(columns))

    def folds(self, tracks: Sequence[Track], repeat: int) -> list[str]:
        """Return the fold that the table names for each track, or nothing if it names none."""
        column = self._sheet.column("fold")
        return [] if column is None else [row.cell(column) for row in self._rows_of(tracks, repeat)]
