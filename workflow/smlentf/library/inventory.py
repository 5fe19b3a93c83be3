"""What is known of some sources' files, kept in one table so that a search need open none."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.errors import AudioError, DamagedError
from smlentf.core.parallel import for_each
from smlentf.io.index import audio_hash, may_change_unseen
from smlentf.io.npz import load_arrays, save_arrays
from smlentf.library.store import stored_analyses
from smlentf.systems.parts import FeatureSet

_UNKNOWN = (-1, -1, -1)


class Details(NamedTuple):
    artist: str = ""
    album: str = ""
    title: str = ""
    seconds: float = 0.0
    cause: str = ""  # Why it cannot be analysed, if so.
    warning: str = ""


def _stamps(paths: Sequence[str]) -> Array:
    """With the time of the inode's change, since some taggers keep a file's size and time."""
    stamps = []
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116  (pathlib is slow at 50,000 files)
            stamps.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except (OSError, ValueError):
            stamps.append(_UNKNOWN)
    return np.array(stamps, np.int64).reshape(-1, 3)


def _examined(parts: Sequence[FeatureSet], path: str) -> tuple[str, str, str]:
    """A row of the table. The file is analysed now, while the system still has it in memory."""
    from smlentf.io.audio.decode import Decoder
    from smlentf.io.tags.file import read_tags

    audio, details, fields = "", Details(), {}
    with suppress(AudioError):
        artist, album, title, contents = read_tags(path)
        details = Details(artist, album, title)
        fields = {name: each for name, each in contents.items() if each.values}
    try:
        audio = audio_hash(path)
        details = details._replace(seconds=Decoder(Path(path)).seconds())
        if isinstance(found := stored_analyses(parts, path), str):
            raise AudioError(found)
        details = details._replace(warning=found[0].warning if found else "")
    except AudioError as cause:
        audio, details = "", details._replace(cause=str(cause))
    return audio, json.dumps(details), json.dumps(msgspec.to_builtins(fields))


def _packed(texts: Sequence[str]) -> Array:
    return np.frombuffer(os.fsencode("\0".join(texts)), np.uint8)


def _unpacked(array: Array) -> list[str]:
    return os.fsdecode(array.tobytes()).split("\0")


class Inventory:
    """A row for each path. Only new and changed files are opened."""

    def __init__(
        self, place: Path, paths: list[str], parts: Sequence[FeatureSet], cores: int
    ) -> None:
        stamps, names = _stamps(paths), ("paths", "audio", "details", "fields")
        try:
            stored = load_arrays(place)
        except (OSError, DamagedError):
            stored = {"stamps": np.array([_UNKNOWN])} | dict.fromkeys(names, _packed([""]))
        old_paths, *columns = (_unpacked(stored[name]) for name in names)
        if is_same := old_paths == paths:
            old_stamps = stored["stamps"]
        else:
            row_of = {path: row for row, path in enumerate(old_paths)}
            rows = np.array([row_of.get(path, -1) for path in paths], int)
            columns = [[column[row] for row in rows.tolist()] for column in columns]
            old_stamps = np.where(rows[:, None] < 0, -2, stored["stamps"][rows])
        # Hashes, which are empty for bad files; and as JSON, Details and the fields of tags.
        self.audio, self._details, self.fields = columns
        changed = np.flatnonzero((stamps != old_stamps).any(axis=1)).tolist()
        found = for_each(
            partial(_examined, parts), [paths[row] for row in changed], cores, "Listening"
        )
        for values, row in zip(found, changed):
            for column, value in zip(columns, values):
                column[row] = value
            if may_change_unseen(int(stamps[row, 1])):
                stamps[row] = -2
        self.changed = changed
        if changed or not is_same:
            with suppress(OSError):  # A store that cannot be written only costs time.
                save_arrays(
                    place, {"stamps": stamps, **dict(zip(names, map(_packed, (paths, *columns))))}
                )

    def details(self, row: int) -> Details:
        return Details(*json.loads(self._details[row]))
