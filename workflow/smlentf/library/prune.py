"""Measure the cache, and remove the features that are of no more use."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smlentf.io.cache import cache_folder
from smlentf.io.files import stamp
from smlentf.io.index import file_index, recording_of, store_folder
from smlentf.library.store import version_name
from smlentf.systems import registry

_OTHER_FOLDERS = {
    "store/index": "index of audio files",
    "store/files": "index of earlier releases",
    "store/searches": "scores and features for searches",
    "features": "features of earlier releases",
    "kernels": "compiled kernels",
    "weights": "pretrained networks",
    "downloads": "downloads",
    "demo": "synthetic demo",
}


class Usage(NamedTuple):
    what: str
    files: int
    size: int  # In bytes.


def _usage(what: str, folder: Path) -> Usage:
    stamps = (stamp(Path(inner, name)) for inner, _, names in os.walk(folder) for name in names)
    sizes = [size for size, _ in filter(None, stamps)]
    return Usage(what, len(sizes), sum(sizes))


def usage() -> list[Usage]:
    """Measure each feature set, and then whatever else the cache holds."""
    rows = [
        _usage(f"features: {folder.name}", folder)
        for folder in sorted(store_folder("features").iterdir())
    ]
    rows += [_usage(what, cache_folder() / name) for name, what in _OTHER_FOLDERS.items()]
    return [row for row in rows if row.files]


def _audio_in_use() -> set[str]:
    """Return the recordings of the files that are still where they were last seen."""
    paths = set(file_index().existing_paths())
    earlier = cache_folder() / "store/files"  # Earlier releases kept a record for each file here.
    for place in earlier.glob("*/*.json"):
        with suppress(OSError, ValueError, LookupError):
            paths.add(json.loads(place.read_bytes())[1])
    in_use = set(map(recording_of, paths))
    file_index().save()
    shutil.rmtree(earlier, ignore_errors=True)
    return in_use


def prune() -> None:
    """Remove the features of earlier versions, and of audio that no known file holds any more."""
    in_use = _audio_in_use()
    for place in store_folder("searches").glob("*.npz"):  # They are quick to make again.
        place.unlink(missing_ok=True)
    for folder in store_folder("features").glob("*/*"):
        entry = registry.find("features", folder.parent.name)
        if entry and folder.name != version_name(entry.item):
            shutil.rmtree(folder, ignore_errors=True)
        for place in folder.glob("*/*/*.npz"):
            if place.stem not in in_use:
                place.unlink(missing_ok=True)
    # The cache may be a folder of the user's, so only names of the earlier layout are removed.
    for place in cache_folder().glob(f"features/*-{'[0-9a-f]' * 16}"):
        shutil.rmtree(place, ignore_errors=True)
