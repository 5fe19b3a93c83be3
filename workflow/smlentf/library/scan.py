"""Tell what kind of source a path names, and find the audio files in folders."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from smlentf.core.errors import Failure
from smlentf.core.platforms import absolute, extended, plain, real_path
from smlentf.core.tracks import Track
from smlentf.library.exports import SUFFIXES as EXPORTS
from smlentf.library.paths import is_audio
from smlentf.library.playlist import SUFFIXES as PLAYLISTS
from smlentf.library.tables.formats import SUFFIXES as TABLES
from smlentf.library.tables.formats import UNREADABLE

_BINS = re.compile(r"\$?recycle(r|d|\.bin)|[#@]recycle|\.trash.*|\.recycle", re.IGNORECASE)
_SYSTEM = {"@eaDir", "#snapshot", "__MACOSX", "lost+found", "System Volume Information"}
# As programs name their folders. `...And So On` and `.38 Special` are music.
_HIDDEN = re.compile(r"\.[A-Za-z_@]\S*")
_MOST_KINDS = 12
Kind = Literal["files", "playlist", "export", "tagged", "table"]


@dataclass
class Scan:
    tracks: list[Track] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # By kind.

    @property
    def summary(self) -> str:
        """Return a sentence that lists what was passed over, or "" if nothing was."""
        kinds = sorted(self.passed_over.items(), key=lambda kind: (-kind[1], kind[0]))
        parts = [f"{count} {kind}" for kind, count in kinds[:_MOST_KINDS]]
        if rest := sum(count for _, count in kinds[_MOST_KINDS:]):
            parts.append(f"{rest} of other kinds")
        return f"Skipped: {', '.join(parts)}." if parts else ""


def _folder_kind(name: str) -> str | None:
    """Return the kind of a folder that is to be skipped, or None if it is to be searched."""
    if _BINS.fullmatch(name):
        return "recycle bin(s)"
    return "hidden or system folder(s)" if name in _SYSTEM or _HIDDEN.fullmatch(name) else None


def _file_kind(name: str) -> str | None:
    """Return the kind of a file that is to be skipped, or None if it is an audio file."""
    if name.startswith("._"):
        return "macOS ._ file(s)"
    if is_audio(name):
        return None
    suffix = Path(name).suffix.lower()
    return f"{suffix} file(s)" if re.fullmatch(r"\.[a-z0-9]{1,8}", suffix) else "other file(s)"


def _walk(top: Path, scan: Scan) -> Iterator[str]:
    """Yield audio paths as text, since pathlib would take most of the time of a second search."""

    def unreadable(error: OSError) -> None:
        cause = f"cannot be listed ({error.strerror}); check its permissions"
        scan.failures.append(Failure(plain(error.filename), cause))

    visited, opened = set(), extended(str(top))
    is_bare_drive = top.drive and not top.root  # "C:" is the current folder of that drive.
    given = (plain(opened) if is_bare_drive else str(top)).removesuffix(os.sep)
    for folder, inner, names in os.walk(opened, onerror=unreadable, followlinks=True):
        status = os.stat(folder)  # noqa: PTH116
        if (real := (status.st_dev, status.st_ino or real_path(folder))) in visited:
            inner.clear()
            continue
        visited.add(real)
        kinds = list(map(_file_kind, names))
        if passed := list(filter(None, [*map(_folder_kind, inner), *kinds])):
            scan.passed_over.update(passed)
        inner[:] = sorted(name for name in inner if not _folder_kind(name))
        below = folder.removesuffix(os.sep).removeprefix(opened.removesuffix(os.sep))
        start = f"{given}{below}{os.sep}".removeprefix(f".{os.sep}")
        yield from (start + name for name, kind in zip(names, kinds) if not kind)


def scan_sources(sources: Iterable[Path]) -> Scan:
    """Collect the files that are named, and the audio files in the folders that are named."""
    scan, paths = Scan(), []
    for source in sources:
        if not os.path.isdir(source):  # noqa: PTH112  (Path.is_dir raises on a name too long)
            paths.append(str(source))
        elif found := sorted(_walk(source, scan), key=lambda path: path.replace(os.sep, "\0")):
            paths += found
        else:
            scan.failures.append(Failure(str(source), "holds no audio files; name another folder"))
    here = str(Path.cwd())
    scan.tracks = [Track(plain(path), absolute(here, path)) for path in dict.fromkeys(paths)]
    return scan


def kind_of(source: Path, otherwise: Kind = "table") -> Kind:
    """Return a source's kind, or `otherwise` for a file with an unknown suffix."""
    suffix = source.suffix.lower()
    if os.path.isdir(source) or is_audio(source.name):  # noqa: PTH112  (Path's raises on a long name)
        return "files"
    if suffix in PLAYLISTS:
        return "playlist"
    if suffix in EXPORTS:
        return "export"
    if suffix == ".parquet":
        from smlentf.library.tagged import is_tagged

        return "tagged" if is_tagged(source) else "table"
    return "table" if suffix in (*TABLES, *UNREADABLE) else otherwise
