"""Remember what each audio file holds, so that one which is unchanged need not be read again.

The index is a few plain files and not a database, so that jobs on a shared file system can write
to it. It holds only what can be read again, and never a failure.
"""

import os
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from smlentf.core.cache import cache_folder
from smlentf.core.errors import AudioError
from smlentf.core.facts import Facts
from smlentf.core.files import atomic, identity, lock_beside, stamp
from smlentf.core.names import ZEROED_GENRE
from smlentf.tagfile.content import Mark

_SECOND, _TICK = 10**9, 10**7  # In nanoseconds. Linux's file times advance in ticks of up to 10 ms.
_READER = 1
_PARTS, _SEPARATOR = 256, os.fsencode(os.sep)


class KnownTags(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Holds a file's names, and the name, values and mark of each field that has any."""

    artist: str = ""
    album: str = ""
    title: str = ""
    fields: tuple[tuple[str, tuple[str, ...], Mark | None], ...] = ()
    facts: Facts | None = None
    reader: int = 0  # The version of the code that read them.
    hiding: tuple[str, ...] = ()  # The fields whose guesses hide a tag of the owner's from players.


class FileRecord(msgspec.Struct, array_like=True, gc=False):
    """Holds what is known of a file for as long as it keeps its identity."""

    identity: tuple[int, int, int, int] | None
    audio: str | None = None  # The hash of its audio stream, which stands for the recording.
    opening: int | None = None  # A checksum of the start of that stream.
    seconds: float | None = None
    tags: KnownTags | None = None
    checked: tuple[bool, str] | None = None  # Whether `check` decoded all of it, and any warning.


_Records = dict[bytes, FileRecord]


class FileIndex:
    """Keeps a record for each path. The files of one folder are stored together."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._parts = folder, dict[int, _Records]()
        self._unsaved: defaultdict[int, _Records] = defaultdict(dict)

    def _read(self, part: int) -> _Records:
        with suppress(OSError, ValueError):
            stored = (self._folder / f"{part}.msgpack").read_bytes()
            if zlib.crc32(stored[4:]).to_bytes(4) == stored[:4]:
                return msgspec.msgpack.decode(stored[4:], type=_Records)
        return {}

    def _place(self, path: str) -> tuple[int, bytes]:
        key = os.fsencode(path)
        if (part := zlib.crc32(key.rpartition(_SEPARATOR)[0]) % _PARTS) not in self._parts:
            self._parts[part] = self._read(part)
        return part, key

    def look_up(self, path: str) -> FileRecord:
        """Return a file's record, which is empty if the file is new or has changed."""
        (part, key), now = self._place(path), identity(path)
        record = self._parts[part].get(key)
        return record if record is not None and record.identity == now else FileRecord(now)

    def last_audio(self, path: str) -> str:
        """Return the hash of the audio that a file held when it was last seen, if that is known."""
        part, key = self._place(path)
        return (key in self._parts[part] and self._parts[part][key].audio) or ""

    def put(self, path: str, record: FileRecord) -> None:
        """Remember a record, unless the file could still change without a trace."""
        if record.identity is not None:
            modified = record.identity[1]  # Some file systems count it in whole seconds.
            if modified % _SECOND or abs(time.time_ns() - modified) > 3 * _SECOND:
                part, key = self._place(path)
                self._parts[part][key] = self._unsaved[part][key] = record

    def _write(self, part: int, records: _Records) -> None:
        packed = msgspec.msgpack.encode(records)
        with atomic(self._folder / f"{part}.msgpack", sync=False) as partial:
            partial.write_bytes(zlib.crc32(packed).to_bytes(4) + packed)

    def save(self) -> None:
        """Add what is new to what other processes have stored. A failure only costs time."""
        unsaved, self._unsaved = self._unsaved, defaultdict(dict)
        for part, records in unsaved.items():
            with suppress(OSError, UnicodeError), lock_beside(self._folder):
                self._write(part, self._read(part) | records)

    def paths(self) -> list[str]:
        """List the files that are known."""
        self.save()
        return [os.fsdecode(key) for part in range(_PARTS) for key in self._read(part)]

    def forget(self, paths: Iterable[str]) -> None:
        """Remove the records of some files."""
        keys = set(map(os.fsencode, paths))
        for part in range(_PARTS):
            if not keys.isdisjoint(records := self._read(part)):
                self._write(part, {key: each for key, each in records.items() if key not in keys})


@cache
def _writable(setting: str | None, *parts: str) -> Path:
    return cache_folder("store", *parts)


def store_folder(*parts: str) -> Path:
    """Return a folder of the store. Finding one takes a trial write, so it is done only once."""
    return _writable(os.environ.get("SMLENTF_CACHE"), *parts)


_indexes: dict[Path, FileIndex] = {}


def file_index() -> FileIndex:
    """Return the index of the cache that is in use."""
    folder = store_folder("index")
    return _indexes.get(folder) or _indexes.setdefault(folder, FileIndex(folder))


def save_index() -> None:
    """Store whatever this process has learned about files and has not stored yet."""
    for index in _indexes.values():
        index.save()


def _known(path: str, name: str, read: Callable[[], Any], record: FileRecord | None = None) -> Any:
    """Return one fact about a file, which is read and remembered if the index lacks it."""
    record = record or file_index().look_up(path)
    if getattr(record, name) is None:
        if record.identity and 0 <= time.time_ns() - record.identity[2] < _TICK:
            time.sleep(_TICK / _SECOND)  # A second write in the same tick would leave no trace.
        setattr(record, name, read())
        file_index().put(path, record)
    return getattr(record, name)


def _decoder(path: str) -> Any:
    from smlentf.audio.decode import Decoder  # A file that is known needs no decoder.

    return Decoder(Path(path))


def audio_hash(path: str) -> str:
    """Return the hash that stays when a file is moved or retagged, or raise AudioError."""
    return str(_known(path, "audio", lambda: _decoder(path).digest()))


def recording_of(path: str) -> str:
    """Return the hash of a file's audio, or nothing if it cannot be read."""
    with suppress(AudioError):
        return audio_hash(path)
    return ""


def remember_audio(path: str, known: str) -> None:
    """Note the hash of a file's audio, so that the file need not be read for it."""
    file_index().put(path, msgspec.structs.replace(file_index().look_up(path), audio=known))


def remember_written(path: str, earlier: FileRecord, audio: str) -> None:
    """Note what a file holds whose tags smlentf has just changed. Its sound is as it was."""
    record = FileRecord(
        identity(path), audio, earlier.opening, earlier.seconds, None, earlier.checked
    )
    with suppress(AudioError):
        record.tags = _read_tags(path)
    file_index().put(path, record)


def opening_of(path: str) -> int | None:
    """Return a number that is equal for the copies of a recording, or None if it cannot be read."""
    with suppress(AudioError):
        return int(_known(path, "opening", lambda: _decoder(path).opening()))
    return None


def duration(path: str) -> float:
    """Return a file's length in seconds, or raise AudioError."""
    return float(_known(path, "seconds", lambda: _decoder(path).seconds()))


def _read_tags(path: str) -> KnownTags:
    from smlentf.tagfile.file import read_tags
    from smlentf.tagfile.words import hides_the_owners

    artist, album, title, fields, has_zeroed_genre, facts = read_tags(path)
    marks = {name: each.mark for name, each in fields.items() if each.mark != Mark()}
    values = {at: tuple(each.values) for at, each in fields.items()}
    values |= {"genre": (ZEROED_GENRE,)} if has_zeroed_genre else {}
    held = ((at, own, marks.get(at)) for at, own in values.items() if own or at in marks)
    hiding = tuple(at for at in marks if at != "comment" and hides_the_owners(fields[at]))
    return KnownTags(artist, album, title, tuple(held), facts, _READER, hiding)


def file_tags(path: str, record: FileRecord | None = None) -> KnownTags | None:
    """Return a file's names and fields, or None if they cannot be read."""
    record = record or file_index().look_up(path)
    if record.tags and record.tags.reader == _READER:
        return record.tags
    record.tags = None
    with suppress(AudioError):
        return _known(path, "tags", lambda: _read_tags(path), record)
    return None


def portable_stamps(paths: Sequence[str]) -> dict[str, Any]:
    """Return what tells each file's versions apart, even in a copy of the project.

    That is its size and time, and also its audio if another file could take its place unseen.
    """
    stamps = {path: stamp(path) for path in paths}
    uses = Counter(stamps.values())
    found = {
        path: (*own, recording_of(path)) if own and uses[own] > 1 else own
        for path, own in stamps.items()
    }
    file_index().save()
    return found
