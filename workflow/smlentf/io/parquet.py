"""Read and write Parquet tables as NumPy columns. A column may hold a whole array in each row.

Jobs are many and short, and this reads numbers without the cost of importing pandas.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from smlentf.core.arrays import Array, flat
from smlentf.core.errors import DamagedError
from smlentf.io.files import atomic


def write_columns(path: str | Path, columns: Mapping[str, Any], note: Any = None) -> None:
    """Write a table with each row's array flattened. The shapes and `note` go in the metadata."""
    shapes = {
        name: column.shape[1:] for name, column in columns.items() if getattr(column, "ndim", 1) > 1
    }
    arrays = dict(columns)
    for name in shapes:
        rows = flat(columns[name])
        arrays[name] = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    table = pa.table(
        arrays, metadata={"smlentf.shapes": json.dumps(shapes), "smlentf.note": json.dumps(note)}
    )
    plain = [name for name in columns if name not in shapes]
    with atomic(path) as partial:
        parquet.write_table(
            table,
            partial,
            use_dictionary=plain,
            row_group_size=1024 if shapes else None,
            write_page_checksum=True,
        )


def _to_numpy(column: pa.Array) -> Array:
    """Convert a column without `cast` or `flatten`, whose import takes 5% of a short job."""
    start, stop = column.offset, column.offset + len(column)
    if pa.types.is_fixed_size_list(column.type):
        return _to_numpy(
            column.values[start * column.type.list_size : stop * column.type.list_size]
        )
    if pa.types.is_boolean(column.type):
        bits = np.unpackbits(np.frombuffer(column.buffers()[1], np.uint8), bitorder="little")
        return bits[start:stop].view(bool)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.from_dlpack(column)
    return np.array(column.to_pylist(), object)


@contextmanager
def checked(path: str | Path) -> Iterator[parquet.ParquetFile]:
    """Open a table of ours. Whatever then fails in reading it is damage."""
    with Path(path).open("rb") as file:
        try:
            yield parquet.ParquetFile(file, page_checksum_verification=True)
        except (OSError, ValueError, KeyError, TypeError, NotImplementedError):
            raise DamagedError(path) from None


def read_columns(path: str | Path, names: Sequence[str] | None = None) -> dict[str, Array]:
    with checked(path) as file:
        table = file.read(names, use_threads=False)
        shapes = json.loads(table.schema.metadata[b"smlentf.shapes"])
    columns = {}
    for name in table.column_names:
        parts = [_to_numpy(chunk) for chunk in table[name].chunks]
        columns[name] = np.concatenate(parts or [np.empty(0)]).reshape(
            len(table), *shapes.get(name, ())
        )
    return columns


def read_note(path: str | Path) -> Any:
    with checked(path) as file:
        return json.loads(file.schema_arrow.metadata[b"smlentf.note"])
