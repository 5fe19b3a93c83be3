"""Read and write tagged.parquet: a model's tags and features for many files (docs/outputs.md)."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from smlentf.core.errors import DamagedError
from smlentf.io.files import atomic
from smlentf.io.parquet import checked

_KEY = b"smlentf.tagged"
_COLUMNS = {
    "track": pa.string(),
    "path": pa.string(),
    "tags": pa.list_(pa.string()),
    "scores": pa.list_(pa.float64()),
    "trusted": pa.list_(pa.string()),
    "error": pa.string(),
    "audio": pa.string(),
    "stamp": pa.list_(pa.int64()),
    "passages": pa.list_(pa.list_(pa.float64())),  # Each is start, end, weight and the views.
}
Features = dict[str, tuple[str, dict[str, list[int]]]]
"""Holds each feature set's version and settings, as the store names them, and its views' shapes."""


def _write(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    options = {
        "use_dictionary": ["tags.list.element", "trusted.list.element"],
        "write_page_checksum": True,
    }
    with atomic(path) as partial, parquet.ParquetWriter(partial, schema, **options) as writer:
        for table in tables:
            writer.write_table(table)


def write_rows(path: Path, rows: Sequence[Mapping[str, Any]], features: Features) -> None:
    """Write the rows as a table in which each view's column is named SET.VIEW."""
    views = {
        f"{name}.{view}": pa.list_(pa.float32())
        for name, (_, shapes) in features.items()
        for view in shapes
    }
    schema = pa.schema(_COLUMNS | views, {_KEY: json.dumps({"version": 1, "features": features})})
    _write(path, schema, [pa.Table.from_pylist(rows, schema)])


def concatenate(path: Path, parts: Sequence[Path]) -> None:
    def read(part: Path) -> pa.Table:
        with checked(part) as file:
            return file.read(use_threads=False)

    _write(path, read(parts[0]).schema, map(read, parts))


def is_tagged(path: Path) -> bool:
    with suppress(OSError, DamagedError), checked(path) as file:
        return _KEY in (file.schema_arrow.metadata or ())
    return False


def features_in(path: Path) -> Features:
    with checked(path) as file:
        return dict(json.loads(file.schema_arrow.metadata[_KEY])["features"])


def read_rows(
    path: Path, names: Sequence[str], only: Iterable[int] | None = None
) -> Iterator[pa.Table]:
    """Yield each row group, or just those whose numbers are in `only`."""
    with checked(path) as file:
        for group in range(file.num_row_groups) if only is None else only:
            yield file.read_row_group(group, names, use_threads=False)
