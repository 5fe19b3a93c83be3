"""Read features that a user brings: a table with a `path` or `track` column, and numbers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, Views
from smlentf.core.errors import Failure, SmlentfError
from smlentf.core.tracks import Track
from smlentf.io.paths import locate
from smlentf.io.tables.formats import read_sheet
from smlentf.io.tables.tracks import RowNames


def _numbers(cells: list[str], decimal_comma: bool) -> Array:
    """Parse a row's numbers. A Parquet list comes as one cell with a number on each line."""
    text = "\n".join(cell.strip() for cell in cells)
    with np.errstate(over="ignore"):
        return np.array((text.replace(",", ".") if decimal_comma else text).split("\n"), np.float32)


def look_up(
    table: Path, tracks: Sequence[Track], folder: Path, prefixes: Mapping[str, str]
) -> list[Views | Failure]:
    """Return each track's embedding, or why it has none. Rows are joined by id or by path.

    A path may be relative to this table, or to `folder`, where the table of tracks is.
    """
    sheet = read_sheet(table)
    names, roles = (
        RowNames(sheet),
        ("path", "folder", "track", "artist", "title", "tags", "fold", "split"),
    )
    described = {*map(sheet.column, roles), sheet.file_name_column()}
    columns = [
        at
        for at, name in enumerate(sheet.header)
        if at not in described and name and not name.startswith(("Unnamed:", "__index"))
    ]
    if not columns:
        raise SmlentfError(f"{table}: has no columns of numbers; add the embeddings.")
    found: dict[tuple[str, str], Views | Failure] = {}
    rows: dict[str, int] = {}
    width = 0
    for row in sheet.body():
        name = names.id(row)
        if rows.setdefault(name, row.number) != row.number:
            raise SmlentfError(
                f"{table}, rows {rows[name]} and {row.number}: {name!r} is there twice; remove one."
            )
        entry: Views | Failure = Failure(
            name,
            f"has a missing, NaN or non-numeric value in {table}, row {row.number}; correct it",
        )
        try:
            vector = _numbers([row.cell(at) for at in columns], sheet.delimiter != ",")
            width = width or len(vector)
            if len(vector) == width and np.isfinite(vector).all() and not sheet.surplus(row):
                entry = {"embedding": vector}
        except ValueError:
            pass
        found["id", name] = entry
        if written := names.path(row):
            found["path", locate(table.parent, written, prefixes)] = entry
            found.setdefault(("path", locate(folder, written, prefixes)), entry)
    absent = f"has no row in {table}; add one"
    return [
        found.get(("id", each.id)) or found.get(("path", each.path), Failure(each.id, absent))
        for each in tracks
    ]
