"""Features of a batch of tracks. A bad track is recorded, and the job succeeds."""

import logging
from pathlib import Path

import numpy as np

from smlentf.core.arrays import prefixed, stack
from smlentf.core.errors import Failure
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.io.npz import save_arrays
from smlentf.library.features import track_features
from smlentf.systems.system import features_named

log = logging.getLogger(__name__)


def run(
    *,
    settings: Settings,
    name: str,
    shard: Path,
    weights: Path | None = None,
    paths: dict[str, str] | None = None,
) -> None:
    """Analyse the files in `paths`, by track; or without it, look every track up in a table."""
    if weights:
        settings = settings.changed({"weights": str(weights.absolute().parent)})
    tracks, folder = [Track(*each) for each in (paths or {}).items()], Path()
    if paths is None:
        from smlentf.library.library import load_collection

        collection = load_collection(settings)
        tracks, folder = collection.tracks, collection.folder
    good, bad = {}, []
    for found, track in zip(
        track_features([features_named(name, settings)], tracks, folder, 1), tracks
    ):
        if isinstance(found, Failure):
            log.info("%s", found)
            bad.append((track.id, *found))
        else:
            good[track.id] = found.views
    views = prefixed("views", stack(list(good.values()))) if good else {}
    save_arrays(shard, {"tracks": np.array(list(good), str), "bad": np.array(bad, str), **views})
