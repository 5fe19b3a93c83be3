"""Write the features of a batch of tracks into one file, as a job of the workflow does."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import prefixed, stack
from smlentf.core.errors import Failure
from smlentf.core.tracks import Track
from smlentf.io.npz import save_arrays
from smlentf.library.features import track_features
from smlentf.systems.parts import Features

log = logging.getLogger(__name__)


def write_shard(path: str, part: Features, tracks: Sequence[Track], folder: Path) -> None:
    """Write each track's features, or why it has none. The tracks' table is in `folder`."""
    good, bad = {}, []
    for found, track in zip(track_features([part], tracks, folder, 1), tracks):
        if isinstance(found, Failure):
            log.info("%s", found)
            bad.append((track.id, *found))
        else:
            good[track.id] = found.views
    views = prefixed("views", stack(list(good.values()))) if good else {}
    save_arrays(path, {"tracks": np.array(list(good), str), "bad": np.array(bad, str), **views})
