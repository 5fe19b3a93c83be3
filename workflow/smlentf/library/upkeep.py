"""How large the cache is, and removing the features that are of no more use."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import AudioError
from smlentf.io.cache import cache_folder
from smlentf.io.files import stamp
from smlentf.io.index import audio_hash, records, store_folder
from smlentf.library.store import version_name
from smlentf.systems import registry

_OTHER_FOLDERS = {
    "store/files": "index of audio files",
    "store/searches": "scores and features for searches",
    "tags": "tags read from files",
    "features": "features of earlier releases",
    "kernels": "compiled kernels",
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
    """Each feature set, and then whatever else the cache holds."""
    rows = [
        _usage(f"features: {folder.name}", folder)
        for folder in sorted(store_folder("features").iterdir())
    ]
    rows += [_usage(what, cache_folder() / name) for name, what in _OTHER_FOLDERS.items()]
    return [row for row in rows if row.files]


def _audio_in_use() -> Iterator[str]:
    """Of the files that are still where they were last seen. The others are forgotten."""
    for place, record in list(records()):
        if record is None or not stamp(record.path):
            place.unlink(missing_ok=True)
        elif "audio" in record.hashes:
            with suppress(AudioError):
                yield audio_hash(record.path)  # Its tags may have been edited since.


def prune() -> None:
    """Remove the features of earlier versions, and of audio that no known file holds any more."""
    in_use = set(_audio_in_use())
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
