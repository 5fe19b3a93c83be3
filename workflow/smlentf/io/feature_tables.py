"""Read and write feature tables: Parquet files with a `track` column and one column per view."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Views, take
from smlentf.io.files import write_text
from smlentf.io.parquet import read_columns, write_columns


def write_features(path: str | Path, tracks: Sequence[str], views: Views) -> None:
    write_columns(path, {"track": list(tracks), **views})


def read_features(path: str | Path, tracks: Sequence[str] | np.ndarray) -> Views:
    """Return the features of these tracks, in this order."""
    views = read_columns(path)
    row_of = {track: row for row, track in enumerate(views.pop("track"))}
    return take(views, np.array([row_of[track] for track in tracks], int))


def write_bad_tracks(path: Path, rows: Sequence[Sequence[str]]) -> None:
    """Write the bad tracks as JSON. Each row is a track's id, its file and the cause."""
    write_text(path, json.dumps(sorted(map(list, rows)), indent=1))


def read_bad_tracks(path: Path) -> list[list[str]]:
    return list(json.loads(path.read_text("utf-8")))
