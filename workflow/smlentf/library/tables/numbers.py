"""Read a table of numbers that was made elsewhere: embeddings, or another tagger's predictions."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, islice
from pathlib import Path

import numpy as np
import pandas as pd

from smlentf.core.arrays import Array, Views
from smlentf.core.errors import Failure, SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.library.paths import locate
from smlentf.library.tables.cells import NoHeaderError, Row, Sheet, has_role
from smlentf.library.tables.formats import read_sheet
from smlentf.library.tables.tracks import RowNames
from smlentf.method.parts import FeatureTable

log = logging.getLogger(__name__)
_ROW_NUMBERS = re.compile(r"Unnamed:|__index|index$")  # As pandas names them.
_DESCRIBING = ("path", "folder", "track", "artist", "album", "title", "tags", "fold", "split")


def _numbers(sheet: Sheet, rows: Sequence[Row], columns: Sequence[int]) -> Array:
    """Return some cells as numbers, (rows, columns), with NaN for a cell that holds none."""
    numbers = np.empty((len(rows), len(columns)))
    for own, row in zip(numbers, rows):
        cells = [row.cell(at) for at in columns]
        if sheet.delimiter != ",":
            cells = [cell.replace(",", ".") for cell in cells]
        own[:] = pd.to_numeric(np.array(cells, object), errors="coerce")
    return numbers


def _typed_columns(table: Path) -> dict[str, Array]:
    """Return a Parquet file's columns of numbers or of lists, each as (rows, width), by name."""
    import pyarrow as pa
    from pyarrow import parquet

    def matrix(column: pa.Array) -> Array:
        if not hasattr(column.type, "value_type"):
            return column.to_numpy(zero_copy_only=False)[:, None]
        lengths = column.value_lengths().fill_null(0).to_numpy()
        width = np.bincount(lengths).argmax()
        rows = np.full((len(column), width), np.nan)
        fitting = column.filter(lengths == width).flatten().to_numpy(zero_copy_only=False)
        rows[lengths == width] = fitting.reshape((lengths == width).sum(), width)
        return rows

    def holds_numbers(kind: pa.DataType) -> bool:
        if hasattr(kind, "value_field"):  # It is one of the kinds of list.
            kind = kind.value_type
        return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))

    try:
        with parquet.ParquetFile(table) as file:
            fields = (field for field in file.schema_arrow if holds_numbers(field.type))
            read = file.read([field.name for field in fields if _may_be_a_feature(field.name)])
        return {name: matrix(read[name].combine_chunks()) for name in read.column_names}
    except (OSError, KeyError, ValueError):  # Reading it as text will say what is wrong.
        return {}


def _may_be_a_feature(name: str) -> bool:
    return bool(name) and not (has_role(name, _DESCRIBING) or _ROW_NUMBERS.match(name))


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


def _feature_columns(
    table: Path, encoding: str | None
) -> tuple[Sheet, list[Row], list[str], Array]:
    """Return a table, its rows, and the names and values of its features. Text is passed over."""
    typed = _typed_columns(table) if table.suffix.lower() == ".parquet" else {}
    sheet = read_sheet(table, encoding, typed)
    rows = list(sheet.body())
    columns = [at for at, name in enumerate(sheet.header) if _may_be_a_feature(name)]
    numbers = _numbers(sheet, rows, columns)
    is_text = 2 * np.isfinite(numbers).sum(axis=0) < len(rows)
    for at in compress(columns, is_text):
        if re.match(r"\[[\s\[]*-?\d*\.\d", rows[0].cell(at)):
            raise SmlentfError(
                f"{table}: the column {sheet.header[at]} holds lists as text; give each number a "
                "column of its own, or save the table as Parquet."
            )
    if passed_over := [sheet.header[at] for at in compress(columns, is_text)]:
        log.warning("%s: these columns do not hold numbers: %s.", table, some(passed_over))
    names = [sheet.header[at] for at in compress(columns, ~is_text)]
    names += [name for name, matrix in typed.items() for _ in range(matrix.shape[1])]
    if not names:
        raise SmlentfError(f"{table}: has no columns of numbers; add the embeddings.")
    order = [row.number - 1 for row in rows]  # A Parquet file's rows are numbered from 1.
    blocks = [numbers[:, ~is_text], *(matrix[order] for matrix in typed.values())]
    return sheet, rows, names, np.hstack(blocks)


def read_embeddings(
    part: FeatureTable, tracks: Sequence[Track], folder: Path
) -> list[Views | Failure]:
    """Return each track's embedding, or why it has none."""
    table = Path(part.file() or "")
    sheet, body, names, numbers = _feature_columns(table, part.encoding)
    rows = _RowsByTrack(sheet, body, folder, part.path_prefixes)
    vectors = {row.number: vector for row, vector in zip(body, numbers)}

    def embedding_of(track: Track) -> Views | Failure:
        if (row := rows.of(track)) is None:
            return Failure(track.id, f"has no row in {table}; add one")
        place, vector = f"{table}, row {row.number}", vectors[row.number]
        if sheet.surplus(row):
            return Failure(track.id, f"has more cells than the header in {place}; correct it")
        if not (is_good := np.abs(vector) <= np.finfo(np.float32).max).all():
            place += f", column {names[is_good.argmin()]}"
            return Failure(
                track.id, f"has a missing, NaN or non-numeric value in {place}; correct it"
            )
        return {"embedding": vector.astype(np.float32)}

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

    def _found(self, tracks: Sequence[Track], repeat: int) -> list[Row | None]:
        own = self._rows.get(repeat if self.repeats else None)
        return [own.of(track) if own else None for track in tracks]

    def has_any(self, tracks: Sequence[Track], repeat: int) -> bool:
        return any(self._found(tracks, repeat))

    def _rows_of(self, tracks: Sequence[Track], repeat: int) -> list[Row]:
        rows = self._found(tracks, repeat)
        if absent := [track.id for track, row in zip(tracks, rows) if row is None]:
            own_names = (name for each in self._rows.values() for name in each.by_id)
            where = f" in repeat {repeat} (the first is 0)" if self.repeats else ""
            part = "validation" if tracks[0].fold == "validation" else "test"
            raise SmlentfError(
                f"{self.table}: has no row for {len(absent)} of the {len(tracks)} {part} tracks"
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
            if not np.isfinite(values).all():
                column = columns[np.isfinite(values).argmin()]
                text = row.cell(column)
                raise SmlentfError(
                    f"{self.table}, row {row.number}: {self._sheet.header[column]} is "
                    f"{repr(text) if text else 'empty'}; give a finite number for every tag."
                )
        return numbers

    def folds(self, tracks: Sequence[Track], repeat: int) -> list[str]:
        """Return the fold that the table names for each track, or nothing if it names none."""
        column = self._sheet.column("fold")
        return [] if column is None else [row.cell(column) for row in self._rows_of(tracks, repeat)]
