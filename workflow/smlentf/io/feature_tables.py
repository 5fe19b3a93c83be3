"""Read and write feature tables: Parquet files with a `track` column and one column per view."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Views, joined_views, section, take
from smlentf.io.files import write_text
from smlentf.io.npz import load_arrays
from smlentf.io.parquet import read_columns, write_columns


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
