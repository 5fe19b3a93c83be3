"""A table's cells as text, from CSV, TSV, Excel or Parquet; and where its header is."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from smlentf.collection.spreadsheet import unescaped
from smlentf.collection.tracks import name_key
from smlentf.errors import SmlentfError
from smlentf.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS

WORKBOOKS = (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS)
_HEADER_WITHIN = 50
_ALIASES = {
    "path": ("path", "mp3 path", "file path", "filepath", "file", "filename", "file name"),
    "track": ("track", "track id", "clip id"),
    "artist": ("artist", "artist id"),
    "title": ("title",),
    "fold": ("fold",),
    "split": ("split",),
    "tags": ("tags",),
    "tag": ("tag",),
    "weight": ("weight",),
}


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
    delimiter: str = ""  # Of a text file.
    name: str = ""  # Of a workbook's sheet.
    other_sheets: tuple[str, ...] = ()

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
        """Whether a row has anything past the header's last name."""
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


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name_key(name))


def _header_position(rows: Iterable[Row]) -> int | None:
    """Of the rows that name a key column, the first that names the most columns that we know."""
    best, position = (0, False), None
    for at, row in enumerate(islice(rows, _HEADER_WITHIN)):
        keys = [column_key(cell) for cell in row.cells if cell.strip()]
        roles = {role for role, aliases in _ALIASES.items() if set(aliases) & set(keys)}
        merit = (len(roles), "path" in keys)
        if roles & {"path", "track"} and merit > best:
            best, position = merit, at
    return position


def _bounded(path: Path, rows: Iterable[Row]) -> list[Row]:
    kept, cells = [], 0
    for row in rows:
        kept.append(row)
        cells += max(len(row.cells), 20)  # A row costs as much memory as many cells.
        if cells > MAX_TABLE_CELLS:
            raise SmlentfError(
                f"{path}: past the limit of {MAX_TABLE_CELLS:,} cells or {MAX_TABLE_CELLS // 20:,} "
                "rows; use a part of it."
            )
    return kept


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise SmlentfError(
            f"{path}: holds {size >> 20} MiB, past the limit of {MAX_TABLE_BYTES >> 20} MiB; "
            "use a part of it."
        )


def _no_header(path: Path) -> SmlentfError:
    return SmlentfError(
        f"{path}: no header with a `path` column in its first rows; add one, such as: path,tags"
    )


def _text_rows(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    start = 1
    try:
        for cells in reader:
            yield Row(start, [unescaped(cell) if cell[:1] == "'" else cell for cell in cells])
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise SmlentfError(
                f"{path}, row {start}: a quotation mark is not closed or not doubled ({error}); "
                "correct the row."
            ) from None


def _read_text(path: Path) -> Sheet:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise SmlentfError(
            f"{path}, row {row}: not UTF-8 text; save the table as 'CSV UTF-8' or as .xlsx."
        ) from None
    if not text.strip():
        raise SmlentfError(f"{path}: the file is empty; export the table again.")
    found = []
    for delimiter in ",;\t|":
        first = list(
            islice(_text_rows(path, text[: 2**20], delimiter, strict=False), _HEADER_WITHIN)
        )
        if (at := _header_position(first)) is not None:
            found.append((len(first[at].cells), at, delimiter))
    if not found:
        raise _no_header(path)
    _, at, delimiter = max(found, key=lambda each: each[0])
    return Sheet(
        path, _bounded(path, _text_rows(path, text, delimiter, strict=True)), at, delimiter
    )


def _as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return "\n".join(map(_as_text, value)) + "\n"
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _numbered(values: Iterable[Iterable[Any]], start: int) -> Iterator[Row]:
    return (
        Row(number, [_as_text(value) for value in row]) for number, row in enumerate(values, start)
    )


def _read_workbook(path: Path) -> Sheet:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        found = []
        for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            page.reset_dimensions()  # Some programs state a wrong size.
            if (at := _header_position(_numbered(page.iter_rows(values_only=True), 1))) is not None:
                found.append((page, at))
        if not found:
            raise _no_header(path)
        (page, at), *others = found
        rows = _bounded(path, _numbered(page.iter_rows(values_only=True), 1))
    return Sheet(
        path, rows, at, name=page.title, other_sheets=tuple(page.title for page, _ in others)
    )


def _read_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
        _check_size(path, sum(group.total_byte_size for group in groups))
        header = Row(0, file.schema_arrow.names)
        values = (
            row
            for batch in file.iter_batches(1024)
            for row in zip(*(column.to_pylist() for column in batch.columns))
        )
        rows = [header, *_bounded(path, _numbered(values, 1))]
    if _header_position([header]) is None:
        raise _no_header(path)
    return Sheet(path, rows, 0)


def read_sheet(path: Path) -> Sheet:
    if not path.is_file():
        cause = "is a folder, not a table" if path.is_dir() else "no such file"
        raise SmlentfError(
            f"{path}: {cause}; give a table (CSV, TSV, Excel or Parquet) or a preset's name."
        )
    _check_size(path, path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise SmlentfError(
            f"{path}: {suffix} files cannot be read; save the table as .xlsx or CSV."
        )
    if suffix not in (".parquet", *WORKBOOKS):
        return _read_text(path)
    try:
        return _read_parquet(path) if suffix == ".parquet" else _read_workbook(path)
    except (SmlentfError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each layer of these libraries has errors of its own for damage.
        raise SmlentfError(
            f"{path}: damaged, or not a {suffix} file ({error}); export it again."
        ) from None
