"""A copy of a table with some cells changed, in the table's own format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from smlentf.io.files import atomic
from smlentf.io.tables import delimited
from smlentf.io.tables.answers import GUESSED
from smlentf.io.tables.cells import Sheet
from smlentf.io.tables.escaping import write_csv
from smlentf.io.tables.formats import READ_ONLY_WORKBOOKS, XLSX
from smlentf.io.tables.layout import Layout

Change = dict[int, Any]
"""New values of a row's cells by column: text, 0 or 1, or a list of tags for Parquet."""
Changes = dict[int, list[Change]]
"""By row number: the row's own change, and one more for each copy of it to be added."""


def _changed_rows(sheet: Sheet, changes: Changes) -> Iterator[list[Any]]:
    for row in sheet.rows:
        for change in changes.get(row.number, [{}]):
            cells = dict(enumerate(row.cells)) | change
            yield [cells.get(at, "") for at in range(max(cells, default=-1) + 1)]


def _write_workbook(sheet: Sheet, path: Path, changes: Changes) -> None:
    """Added rows go at the end, since inserting would break the formulas below."""
    from smlentf.io.tables.xlsx import Worksheet

    cells = {number: own for number, (own, *_) in changes.items()}
    last = max(row.number for row in sheet.rows if any(row.cells))
    for number, (_, *added) in changes.items():
        copied = {at: cell for at, cell in enumerate(sheet.rows[number - 1].cells) if cell}
        cells |= {row: copied | change for row, change in enumerate(added, last + 1)}
        last += len(added)
    Worksheet(sheet.path, sheet.name).save(path, cells)


def _write_parquet(sheet: Sheet, layout: Layout, path: Path, changes: Changes) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    table, guessed = parquet.read_table(sheet.path), sheet.column(GUESSED)
    if guessed is None:
        guessed = table.num_columns
        table = table.append_column(GUESSED, pa.nulls(len(table), pa.string()))
    rows = [(row, change) for row in range(len(table)) for change in changes.get(row + 1, [{}])]
    table = table.take([row for row, _ in rows])
    for column in (*layout.columns, guessed):
        field = table.field(column)
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        is_list = pa.types.is_nested(kind)
        values = table[column].to_pylist()
        if all(value is None or value != value for value in values) and not is_list:
            kind = pa.int8() if layout.kind == "grades" and column != guessed else pa.string()
            values = [None] * len(values)
        for at, (_, change) in enumerate(rows):
            if (new := change.get(column)) is not None:
                if isinstance(new, list) and not is_list:
                    new = layout.joined(column, new)
                values[at] = pa.scalar(new).cast(kind).as_py()
        table = table.set_column(column, field.name, pa.array(values, kind))
    with atomic(path) as partial:
        parquet.write_table(table, partial)


def write_copy(sheet: Sheet, layout: Layout, path: Path, changes: Changes) -> None:
    suffix = sheet.path.suffix.lower()
    if suffix in XLSX:
        _write_workbook(sheet, path, changes)
    elif suffix in READ_ONLY_WORKBOOKS:
        write_csv(path, _changed_rows(sheet, changes), mark=True)
    elif suffix == ".parquet":
        _write_parquet(sheet, layout, path, changes)
    else:
        delimited.write_changed(sheet, path, changes)
