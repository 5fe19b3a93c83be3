"""Find the files that a run wrote to, where they are now."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.platforms import real_path
from smlentf.core.progress import progress
from smlentf.library.index import recording_of
from smlentf.library.scan import scan_sources
from smlentf.tagfile.content import Content
from smlentf.tagfile.file import read_tags
from smlentf.tagfile.journal import Change, WriteRun


def _has_fields(path: str, fields: dict[str, Content], exactly: bool = False) -> bool:
    """Tell whether a file has these marks and values, and perhaps other values unless `exactly`."""
    with suppress(AudioError):
        now = read_tags(path).fields
        return all(
            now[name].mark.tags == own.mark.tags
            and (
                now[name].values == own.values if exactly else {*now[name].values} >= {*own.values}
            )
            for name, own in fields.items()
        )
    return False


def _endings(path: str) -> list[tuple[str, ...]]:
    return [Path(path).parts[-length:] for length in (3, 2, 1)]


class MovedFiles:
    """Looks for a run's files at their own paths, at each other's, and in some folders."""

    def __init__(self, run: WriteRun, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not folder.exists():
                raise SmlentfError(f"{folder}: no such folder; correct the path.")
        self._run, self._folders = run, folders
        self._taken: set[str] = set()

    def _is_in_place(self, path: str) -> bool:
        """Tell whether the run wrote to this path, and the same recording is still there."""
        if (change := self._run.changes.get(path)) is None:
            return False
        return recording_of(path) == change.audio if change.audio else os.path.lexists(path)

    @cached_property
    def _others(self) -> dict[object, list[str]]:
        """Return the files that are out of place, by their audio and by their path's endings."""
        found = (real_path(track.path) for track in scan_sources(self._folders).tracks)
        paths = dict.fromkeys([*found, *filter(os.path.lexists, self._run.changes)])
        others: defaultdict[object, list[str]] = defaultdict(list)
        for path in progress(paths, len(paths), "Looking for moved files"):
            for key in () if self._is_in_place(path) else (recording_of(path), *_endings(path)):
                others[key].append(path)
        return others

    def _candidates(self, change: Change) -> Iterator[str]:
        """Yield the files that may be the one, the likeliest first."""
        # Version 1 of the journal has no hash of the audio, so the name and the fields must do.
        for key in (change.audio,) if change.audio else _endings(change.path):
            paths = self._others.get(key, [])
            paths.sort(key=lambda path: -len({*_endings(path)} & {*_endings(change.path)}))
            yield from (path for path in paths if _has_fields(path, change.after))
        # A copy that was never written to is not the file, but one that was edited since may be.
        for path in self._others.get(change.audio, []) if change.audio else ():
            if not _has_fields(path, change.before, exactly=True):
                yield path
        # A program such as MP3Gain changes a file's audio, and leaves our marks in it.
        if any(each.mark.tags for each in change.after.values()):
            yield from [change.path] * _has_fields(change.path, change.after)

    def find(self, change: Change) -> str:
        """Return where the file of a change is, or raise AudioError."""
        if self._is_in_place(change.path):
            return real_path(change.path)
        for path in self._candidates(change):
            if path not in self._taken:
                self._taken.add(path)
                return path
        state = "holds other audio now" if os.path.lexists(change.path) else "is missing"
        raise AudioError(f"{state}; if it has moved, add --in with the folder to look in")
