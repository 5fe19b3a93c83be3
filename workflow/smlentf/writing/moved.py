"""Find the files that a run wrote to, where they are now."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.progress import progress
from smlentf.io.index import audio_hash
from smlentf.io.scan import scan_sources
from smlentf.io.tags.file import read_tags
from smlentf.io.tags.journal import Change, Run


def _audio_of(path: str) -> str:
    with suppress(AudioError):
        return audio_hash(path)
    return ""


def _has_our_fields(path: str, change: Change) -> bool:
    """Tell whether a file's fields hold what the change left in them."""
    with suppress(AudioError):
        now = read_tags(path).fields
        return all(
            set(now[name].values) >= set(each.values) and now[name].mark.tags == each.mark.tags
            for name, each in change.after.items()
        )
    return False


class MovedFiles:
    """Looks for a run's files at their own paths, at each other's, and in some folders."""

    def __init__(self, run: Run, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not folder.exists():
                raise SmlentfError(f"{folder}: no such folder; correct the path.")
        self._run, self._folders = run, folders
        self._taken: set[str] = set()

    def _is_in_place(self, path: str) -> bool:
        """Tell whether the run wrote to this path, and the same recording is still there."""
        if (change := self._run.changes.get(path)) is None:
            return False
        return _audio_of(path) == change.audio if change.audio else os.path.lexists(path)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = (os.path.realpath(track.path) for track in scan_sources(self._folders).tracks)
        by_name = defaultdict(list)
        for path in dict.fromkeys([*found, *filter(os.path.lexists, self._run.changes)]):
            if not self._is_in_place(path):
                by_name[Path(path).name].append(path)
        return by_name

    @cached_property
    def _by_audio(self) -> dict[str, list[str]]:
        paths, by_audio = (
            [path for own in self._by_name.values() for path in own],
            defaultdict(list),
        )
        for path in progress(paths, len(paths), "Looking for moved files"):
            by_audio[_audio_of(path)].append(path)
        return by_audio

    def _candidates(self, change: Change) -> Iterator[str]:
        """Yield the files that may be the one, the likeliest first. Few need all to be hashed."""
        own = Path(change.path).parts[::-1]
        alike = sorted(
            self._by_name.get(Path(change.path).name, ()),
            key=lambda path: -sum(map(str.__eq__, own, Path(path).parts[::-1])),
        )
        # Version 1 of the journal has no hash of the audio, so the name and the fields must do.
        for path in alike:
            if _has_our_fields(path, change) and change.audio in ("", _audio_of(path)):
                yield path
        copies = self._by_audio.get(change.audio, []) if change.audio else []
        yield from sorted(copies, key=lambda path: not _has_our_fields(path, change))
        # A program such as MP3Gain changes a file's audio, and leaves our marks in it.
        if any(each.mark.tags for each in change.after.values()):
            yield from [change.path] * _has_our_fields(change.path, change)

    def find(self, change: Change) -> str:
        """Return where the file of a change is, or raise AudioError."""
        if self._is_in_place(change.path):
            return os.path.realpath(change.path)
        for path in self._candidates(change):
            if path not in self._taken:
                self._taken.add(path)
                return path
        state = "holds other audio now" if os.path.lexists(change.path) else "is missing"
        raise AudioError(f"{state}; if it has moved, add --in with the folder to look in")
