"""From a file's path and identity to the hashes of its content, without reading it again.

Each file has a small record of its own, and not a row in a database, so that jobs on a shared file
system can write them. A record is a hint: one that is damaged or out of date is made again.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import time_ns
from typing import NamedTuple

from smlentf.io.cache import cache_folder
from smlentf.io.files import atomic, digest, file_digest, identity

_SECOND = 10**9


class Record(NamedTuple):
    path: str
    stamp: list[int]
    hashes: dict[str, str]  # `audio` is of the audio stream, and `bytes` of the whole file.


@cache
def _writable(setting: str | None, *parts: str) -> Path:
    return cache_folder("store", *parts)


def store_folder(*parts: str) -> Path:
    """Finding a writable folder takes a trial write, so it is done once for each cache."""
    return _writable(os.environ.get("SMLENTF_CACHE"), *parts)


def _read(place: Path) -> Record | None:
    with suppress(OSError, ValueError, TypeError):
        checksum, *fields = json.loads(place.read_bytes())
        if checksum == digest(*fields):
            return Record(*fields)
    return None


def may_change_unseen(modified: int) -> bool:
    """A file system that counts whole seconds gives two quick writes the same time."""
    return modified % _SECOND == 0 and abs(time_ns() - modified) < 3 * _SECOND


def _remembered(path: str, kind: str, compute: Callable[[], str]) -> str:
    real, before = os.path.realpath(path), identity(path)
    name = digest(real)
    place = store_folder("files") / name[:2] / f"{name[2:]}.json"
    record = _read(place)
    if record is None or (record.path, tuple(record.stamp)) != (real, before):
        record = Record(real, list(before or ()), {})
    if kind not in record.hashes:
        record.hashes[kind] = compute()
        if before and not may_change_unseen(before[1]):
            with suppress(OSError), atomic(place, sync=False) as partial:
                partial.write_text(json.dumps([digest(*record), *record]))
    return record.hashes[kind]


def audio_hash(path: str) -> str:
    """The same after a file is moved or its tags are edited. Raises AudioError."""

    def compute() -> str:
        from smlentf.io.audio.decode import Decoder

        return Decoder(Path(path)).digest()

    return _remembered(path, "audio", compute)


def remember_audio(path: str, known: str) -> None:
    """So that a file need not be read for a hash that is known already."""
    _remembered(path, "audio", lambda: known)


def bytes_hash(path: str) -> str:
    """Raises OSError."""
    return _remembered(path, "bytes", lambda: file_digest(path))


def records() -> Iterator[tuple[Path, Record | None]]:
    """Each record's file, and what it holds unless it is damaged."""
    return ((place, _read(place)) for place in store_folder("files").glob("*/*.json"))
