"""Read and write Parquet tables as NumPy columns, such as the tables of features.

Jobs are many and short, and this reads and writes without the cost of importing pandas.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from smlentf.core.arrays import Array, Views, flat, joined_views, section, take
from smlentf.core.errors import DamagedError
from smlentf.core.files import atomic, write_text
from smlentf.core.npz import load_arrays


def to_arrow(values: Array | Sequence[str]) -> pa.Array:
    """Convert numbers or texts without `pyarrow.array`, which imports pandas."""
    buffers: list[Array | bytes]
    if isinstance(values, np.ndarray):
        data = np.packbits(values, bitorder="little") if values.dtype == bool else values.ravel()
        kind, buffers = pa.from_numpy_dtype(values.dtype), [data]
    else:
        texts = [text.encode() for text in values]
        kind, buffers = pa.string(), [np.cumsum([0, *map(len, texts)], dtype="i4"), b"".join(texts)]
    return pa.Array.from_buffers(kind, len(values), [None, *map(pa.py_buffer, buffers)])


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


def write_features(path: str | Path, tracks: Sequence[str], views: Views) -> None:
    write_columns(path, {"track": list(tracks), **views})


def read_features(path: str | Path, tracks: Sequence[str] | np.ndarray) -> Views:
    """Return the features of these tracks, in this order."""
    views = read_columns(path)
    row_of = {track: row for row, track in enumerate(views.pop("track"))}
    return take(views, np.array([row_of[track] for track in tracks], int))


def read_views(
    feature_sets: Sequence[str], tables: Sequence[str], tracks: Sequence[str] | np.ndarray
) -> Views:
    """Return some tracks' features from the table of each of some feature sets."""
    return joined_views(feature_sets, [read_features(table, tracks) for table in tables])


def join_shards(shards: Sequence[str], table: str, bad_tracks: str) -> None:
    """Join the files of a feature set's batches into a table, and list the bad tracks as JSON."""
    batches = [load_arrays(shard) for shard in shards]
    tracks = [str(track) for batch in batches for track in batch["tracks"]]
    parts = [section("views", batch) for batch in batches if len(batch["tracks"])]
    order = np.argsort(tracks)
    views = {
        name: np.concatenate([part[name] for part in parts])[order]
        for name in (parts[0] if parts else ())
    }
    write_features(table, [tracks[row] for row in order], views)
    bad = sorted(row for batch in batches for row in batch["bad"].tolist())
    write_text(bad_tracks, json.dumps(bad, indent=1))


def read_bad_tracks(path: str) -> list[list[str]]:
    """Return each bad track's id, its file and the cause."""
    return list(json.loads(Path(path).read_text("utf-8")))
