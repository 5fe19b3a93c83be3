"""Features of a batch of tracks. A bad track is recorded, and the job succeeds."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Views, prefixed, stack
from smlentf.core.progress import progress
from smlentf.core.settings import Settings
from smlentf.io.npz import save_arrays
from smlentf.library.store import stored_analyses
from smlentf.systems.parts import FeatureSet, FeatureTable
from smlentf.systems.system import features_named

log = logging.getLogger(__name__)
Found = Iterator[tuple[str, str, Views | str]]
"""A track's id, what to call it in an error, and its features or why it has none."""


def _from_audio(part: FeatureSet, paths: dict[str, str]) -> Found:
    for track, path in progress(paths.items(), len(paths), "tracks"):
        found = stored_analyses([part], path)
        if not isinstance(found, str) and found[0].warning:
            log.warning("%s: %s.", path, found[0].warning)
        yield track, path, found if isinstance(found, str) else found[0].views


def _from_table(part: FeatureTable, settings: Settings) -> Found:
    from smlentf.datasets.sources import load_collection

    collection = load_collection(settings)
    for track, found in zip(collection.tracks, part.look_up(collection.tracks, collection.folder)):
        yield track.id, track.id, found


def run(*, settings: Settings, name: str, shard: Path, paths: dict[str, str] | None = None) -> None:
    part = features_named(name, settings)
    if isinstance(part, FeatureSet):
        results = _from_audio(part, paths or {})
    else:
        results = _from_table(part, settings)
    good, bad = {}, []
    for track, shown, found in results:
        if isinstance(found, str):
            log.info("%s: %s", shown, found)
            bad.append((track, shown, found))
        else:
            good[track] = found
    views = prefixed("views", stack(list(good.values()))) if good else {}
    save_arrays(shard, {"tracks": np.array(list(good), str), "bad": np.array(bad, str), **views})
