"""Read and write tagged.parquet (docs/outputs.md), and fill the store from its features."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from smlentf.core.arrays import Array, Segment
from smlentf.core.errors import DamagedError
from smlentf.core.files import atomic, stamp
from smlentf.library.analysis import Analysis
from smlentf.library.index import remember_audio
from smlentf.library.parquet import checked
from smlentf.library.paths import locate
from smlentf.library.store import cache_key, is_stored, store
from smlentf.method.parts import FeatureSet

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
_HASH = re.compile("[0-9a-f]{32}")  # It becomes the name of a file.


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


def _segment(numbers: Array, shapes: Mapping[str, list[int]]) -> Segment:
    start, end, weight = numbers[:3].tolist()
    parts = np.split(numbers[3:], np.cumsum([math.prod(shape) for shape in shapes.values()]))
    return Segment(
        start, end, {view: part.reshape(shapes[view]) for view, part in zip(shapes, parts)}, weight
    )


def import_features(path: Path, parts: Sequence[FeatureSet], prefixes: Mapping[str, str]) -> None:
    """Store the table's features, unless they are of another version or of other settings."""
    stated = features_in(path)
    stamps = (each for rows in read_rows(path, ["stamp"]) for each in rows["stamp"].to_pylist())
    uses = Counter(tuple(each or ()) for each in stamps)
    for part in parts:
        if part.name not in stated or stated[part.name][0] != cache_key(part):
            continue
        shapes = stated[part.name][1]
        lacking = [
            group
            for group, rows in enumerate(read_rows(path, ["audio"]))
            if not all(is_stored(part, audio) for audio in rows["audio"].to_pylist() if audio)
        ]
        names = ["path", "audio", "stamp", "passages", *(f"{part.name}.{view}" for view in shapes)]
        for rows in read_rows(path, names, lacking):
            for written, audio, seen, passages, *values in zip(*(rows[name] for name in names)):
                if not _HASH.fullmatch(audio.as_py() or "") or is_stored(part, audio.as_py()):
                    continue
                views = {
                    view: np.asarray(each.values).reshape(shape)
                    for (view, shape), each in zip(shapes.items(), values)
                }
                segments = [_segment(np.asarray(each.values), shapes) for each in passages]
                store(part, audio.as_py(), Analysis(views, segments, ""))
                file = locate(path.absolute().parent, written.as_py(), prefixes)
                # Files of one size and time may have swapped names, so those are read again.
                if stamp(file) == (own := tuple(seen.as_py())) and uses[own] == 1:
                    remember_audio(file, audio.as_py())
