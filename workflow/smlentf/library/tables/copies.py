"""Write a copy of a table with some cells changed, in the table's own format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from smlentf.core.files import atomic
from smlentf.library.tables import delimited
from smlentf.library.tables.cells import Sheet, column_key
from smlentf.library.tables.escaping import write_csv
from smlentf.library.tables.formats import READ_ONLY_WORKBOOKS, XLSX
from smlentf.library.tables.labels import ANSWERED, GUESSED
from smlentf.library.tables.layout import Layout

CellChanges = dict[int, Any]
"""Holds a row's new cells by column: text, 0 or 1, or a list of tags for Parquet."""
RowChanges = dict[int, list[CellChanges]]
"""Holds, by row number, the row's own change and one for each copy of it to be added."""


def _changed_rows(sheet: Sheet, changes: RowChanges) -> Iterator[list[Any]]:
    for row in sheet.rows:
        for change in changes.get(row.number, [{}]):
            cells = dict(enumerate(row.cells)) | change
            yield [cells.get(at, "") for at in range(max(cells, default=-1) + 1)]


def _write_workbook(sheet: Sheet, path: Path, changes: RowChanges) -> None:
    """Write a workbook. Added rows go last, since inserting would break the formulas below."""
    from smlentf.library.tables.xlsx import Worksheet

    cells = {number: own for number, (own, *_) in changes.items()}
    last = max(row.number for row in sheet.rows if any(row.cells))
    for number, (_, *added) in changes.items():
        copied = {at: cell for at, cell in enumerate(sheet.rows[number - 1].cells) if cell}
        cells |= {row: copied | change for row, change in enumerate(added, last + 1)}
        last += len(added)
    Worksheet(sheet.path, sheet.name).save(path, cells)


def _write_parquet(
    sheet: Sheet, layout: Layout, path: Path, changes: RowChanges, added: dict[int, str]
) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    table = parquet.read_table(sheet.path)
    for name in added.values():
        table = table.append_column(name, pa.nulls(len(table), pa.string()))
    rows = [(row, change) for row in range(len(table)) for change in changes.get(row + 1, [{}])]
    table = table.take([row for row, _ in rows])
    for column in sorted({at for _, change in rows for at in change}):
        field = table.field(column)
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        is_list = pa.types.is_nested(kind)
        values = table[column].to_pylist()
        if all(value is None or value != value for value in values) and not is_list:
            is_graded = layout.kind == "grades" and column_key(field.name) not in (
                GUESSED,
                ANSWERED,
            )
            kind = pa.int8() if is_graded else pa.string()
            values = [None] * len(values)
        for at, (_, change) in enumerate(rows):
            if (new := change.get(column)) is not None:
                if isinstance(new, list) and not is_list:
                    new = layout.joined(column, new)
                values[at] = (
                    None if new == "" and kind != pa.string() else pa.scalar(new).cast(kind).as_py()
                )
        table = table.set_column(column, field.name, pa.array(values, kind))
    with atomic(path) as partial:
        parquet.write_table(table, partial)


def write_copy(
    sheet: Sheet, layout: Layout, path: Path, changes: RowChanges, added: dict[int, str]
) -> None:
    """Write the changed table. `added` has the names of new columns, by position."""
    suffix, header = sheet.path.suffix.lower(), sheet.rows[sheet.header_at]
    for row in sheet.rows[sheet.header_at :] if added and suffix != ".parquet" else ():
        if row.cells == header.cells:
            changes[row.number] = [dict(added)]
        elif sheet.delimiter and "".join(row.cells).strip():
            changes.setdefault(row.number, [dict.fromkeys(added, "")])
    if suffix in XLSX:
        _write_workbook(sheet, path, changes)
    elif suffix in READ_ONLY_WORKBOOKS:
        write_csv(path, _changed_rows(sheet, changes), mark=True)
    elif suffix == ".parquet":
        _write_parquet(sheet, layout, path, changes, added)
    else:
        delimited.write_changed(sheet, path, changes)
