"""The batches of one feature set, as one table and one list of bad tracks."""

from pathlib import Path

import numpy as np

from smlentf.core.arrays import section
from smlentf.io.feature_tables import write_bad_tracks, write_features
from smlentf.io.npz import load_arrays


def run(*, shards: list[Path], features: Path, bad: Path) -> None:
    batches = [load_arrays(shard) for shard in shards]
    tracks = [str(track) for batch in batches for track in batch["tracks"]]
    parts = [section("views", batch) for batch in batches if len(batch["tracks"])]
    order = np.argsort(tracks)
    views = {
        name: np.concatenate([part[name] for part in parts])[order]
        for name in (parts[0] if parts else ())
    }
    write_features(features, [tracks[row] for row in order], views)
    write_bad_tracks(bad, [row for batch in batches for row in batch["bad"].tolist()])
