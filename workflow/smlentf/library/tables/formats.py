"""Read a table's cells, whatever its format."""

import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import MAX_TABLE_BYTES, check_size
from smlentf.library.tables.cells import (
    HEADER_WITHIN,
    Row,
    Sheet,
    bounded,
    header_position,
    no_header,
)
from smlentf.library.tables.delimited import read_delimited

XLSX = (".xlsx", ".xlsm")
READ_ONLY_WORKBOOKS = (".xls", ".xlsb", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *XLSX, *READ_ONLY_WORKBOOKS)
UNREADABLE = {
    ".numbers": "Numbers files cannot be read; export it as Excel or CSV",
    ".cue": "is a cue sheet, which only marks where the tracks of one long audio file start; "
    "split that file into tracks, and name their folder",
    ".crate": "is a crate of Serato's, which cannot be read; name your music folder, or save the "
    "crate as an M3U playlist",
    **dict.fromkeys(
        (".npy", ".pt", ".pth", ".pkl", ".pickle", ".h5", ".hdf5", ".safetensors"),
        "is not a table. Embeddings may also be a folder with an .npy file for each track, or an "
        ".npz file with an array for each, under the track's name",
    ),
    **dict.fromkeys(
        (".itl", ".itdb", ".musicdb"),
        "is the database of iTunes or Music; choose File, Library, Export Library, and name that "
        "XML file",
    ),
    **dict.fromkeys(
        (".db", ".blb", ".sqlite", ".sqlite3", ".edb", ".pdb"),
        "is a player's database, which cannot be read; name your music folder, or export Mixxx's "
        "crates as M3U, Rekordbox's collection as XML, or beets' library with `beet export -f csv`",
    ),
}
"""Says, by suffix, what a file is that people may take for a source, and what to name instead."""
Pages = Iterable[tuple[str, Iterable[Iterable[Any]]]]
"""Holds a workbook's sheets, each with its name and its rows of values."""


def _as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return "\n".join(map(_as_text, value)) + "\n"
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _numbered(values: Iterable[Iterable[Any]]) -> Iterator[Row]:
    return (Row(number, [_as_text(value) for value in row]) for number, row in enumerate(values, 1))


def _xlsx_pages(path: Path) -> Pages:
    """Yield the sheets. openpyxl streams the rows, so the limit on cells can stop a huge sheet."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            page.reset_dimensions()  # Some programs state a wrong size.
            rows = (
                [unescape(value) if isinstance(value, str) else value for value in row]
                for row in page.iter_rows(values_only=True)
            )
            yield page.title, rows


def _calamine_pages(path: Path) -> Pages:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for name in book.sheet_names:
        yield name, book.get_sheet_by_name(name).to_python(skip_empty_area=False)


def _read_workbook(path: Path) -> Sheet:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(
                path, sum(member.file_size for member in archive.infolist()), MAX_TABLE_BYTES
            )
    names: list[str] = []
    for name, values in (_xlsx_pages if path.suffix.lower() in XLSX else _calamine_pages)(path):
        numbered = _numbered(values)
        first = list(islice(numbered, HEADER_WITHIN))
        if (found := header_position(first)) is not None:
            if not names:
                rows, at = bounded(path, chain(first, numbered)), found
            names.append(name)
    if not names:
        raise no_header(path)
    name, *others = names
    notes = (f"Only the sheet {name!r} is read, not {', '.join(others)}.",) if others else ()
    return Sheet(path, rows, at, name=name, notes=notes)


def _read_parquet(path: Path, without: Collection[str]) -> Sheet:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
        check_size(path, sum(group.total_byte_size for group in groups), MAX_TABLE_BYTES)
        header = Row(0, [name for name in file.schema_arrow.names if name not in without])
        values = (
            row
            for batch in file.iter_batches(1024, columns=header.cells if without else None)
            for row in zip(*(column.to_pylist() for column in batch.columns))
        )
        rows = [header, *bounded(path, _numbered(values))]
    if header_position([header]) is None:
        raise no_header(path)
    return Sheet(path, rows, 0)


def read_sheet(path: Path, encoding: str | None = None, without: Collection[str] = ()) -> Sheet:
    """Read a table as text. `without` names the columns of a Parquet file that are not wanted."""
    if not path.is_file():
        cause = "is a folder, not a table" if path.is_dir() else "no such file or folder"
        raise SmlentfError(f"{path}: {cause}; correct the path.")
    if (suffix := path.suffix.lower()) in UNREADABLE:
        raise SmlentfError(f"{path}: {UNREADABLE[suffix]}.")
    check_size(path, path.stat().st_size, MAX_TABLE_BYTES)
    if suffix not in (".parquet", *XLSX, *READ_ONLY_WORKBOOKS):
        return read_delimited(path, encoding)
    try:
        return _read_parquet(path, without) if suffix == ".parquet" else _read_workbook(path)
    except (SmlentfError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each layer of these libraries has errors of its own for damage.
        raise SmlentfError(
            f"{path}: damaged, or not a {suffix} file ({error}); export it again."
        ) from None
