"""The tags of a source's files. They are kept in the cache, since every job reads the source."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from smlentf.core.errors import AudioError
from smlentf.core.progress import progress
from smlentf.io.cache import cache_folder
from smlentf.io.files import atomic, digest
from smlentf.io.tags.file import FileTags, read_tags

_VERSION = 2


def _state(path: str) -> list[int] | None:
    """With the time of the inode's change, since some taggers keep a file's size and time."""
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116  (pathlib is slow at 100,000 tracks)
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _remembered(place: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        checksum, records = json.loads(place.read_bytes())
        if checksum == digest(records):
            return dict(records)
    return {}


def _read(path: str) -> Any:
    try:
        return json.loads(json.dumps(msgspec.to_builtins(read_tags(path))))
    except AudioError:
        return None


def read_many(source: Path, paths: Sequence[str]) -> list[FileTags | None]:
    """None for a file whose tags cannot be read."""
    place = cache_folder("tags") / f"{digest(_VERSION, os.path.realpath(source))}.json"
    old, new = _remembered(place), dict[str, Any]()
    for path in progress(paths, len(paths), "Reading tags"):
        state = _state(path)
        is_known = path in old and old[path][0] == state
        new[path] = old[path] if is_known else [state, state and _read(path)]
    if new != old:
        with suppress(OSError), atomic(place, sync=False) as partial:
            partial.write_text(json.dumps([digest(new), new]))
    return msgspec.convert([new[path][1] for path in paths], list[FileTags | None])
