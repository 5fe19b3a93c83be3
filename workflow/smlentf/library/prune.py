"""Measure the cache, and remove the features that are of no more use."""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from smlentf.core.cache import cache_folder
from smlentf.core.files import PARTIALS, stamp
from smlentf.library.index import file_index, recording_of, store_folder
from smlentf.library.store import version_name
from smlentf.systems import registry

_ABANDONED = 3600 * 10**9  # In nanoseconds. A younger partial file may still be being written.
_OTHER_FOLDERS = {
    "store/index": "index of audio files",
    "store/searches": "scores and features of libraries",
    "store/taggers": "taggers learned from libraries",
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


def missing_folders() -> list[str]:
    """List the folders that held known files and are now gone or empty, as on an unplugged drive.

    Each is named by the first of its levels that is missing.
    """

    def top(folder: Path) -> str:
        return str(folder) if folder.exists() or folder.parent.exists() else top(folder.parent)

    folders = {Path(path).parent for path in file_index().paths()}
    return sorted({top(folder) for folder in folders if not any(folder.glob("*"))})


def _audio_in_use(kept_folders: Sequence[str]) -> set[str]:
    """Return the recordings of the files that are where they were last seen, or in some folders."""
    index = file_index()
    paths = set(index.paths())
    gone = {path for path in paths if not stamp(path)}
    starts = tuple(os.path.join(folder, "") for folder in kept_folders)  # noqa: PTH118
    away = {path for path in gone if path.startswith(starts)}
    in_use = {*map(recording_of, paths - gone), *map(index.last_audio, away)}
    index.save()
    index.forget(gone - away)
    return in_use


def prune(kept_folders: Sequence[str] = ()) -> None:
    """Remove the features of earlier versions, and of audio that no known file holds any more.

    The files that were in `kept_folders` are taken to be there still.
    """
    in_use = _audio_in_use(kept_folders)
    for partial in store_folder().rglob(PARTIALS):
        if time.time_ns() - (stamp(partial) or (0, 0))[1] > _ABANDONED:
            partial.unlink(missing_ok=True)
    derived = *store_folder("searches").glob("*"), *store_folder("taggers").glob("*")
    for place in derived:  # They are quick to make again.
        place.unlink(missing_ok=True)
    for folder in store_folder("features").glob("*/*"):
        entry = registry.find("features", folder.parent.name)
        if entry and folder.name != version_name(entry.item):
            shutil.rmtree(folder, ignore_errors=True)
        for place in folder.glob("*/*/*.npz"):
            if place.stem not in in_use:
                place.unlink(missing_ok=True)
