"""Read M3U, PLS and XSPF playlists, and write M3U."""

import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from smlentf.core.files import digest, file_id, stamp, write_text
from smlentf.core.limits import MAX_PLAYLIST_BYTES, check_size
from smlentf.core.platforms import absolute, normalised, plain
from smlentf.library.paths import is_audio, locate, relative
from smlentf.library.safe_xml import read_xml
from smlentf.library.tables.delimited import read_text

log = logging.getLogger(__name__)
SUFFIXES = (".m3u", ".m3u8", ".pls", ".xspf")
_PLS_ENTRY = re.compile(r"File\d+\s*=\s*(.*)", re.IGNORECASE)
_STREAM = re.compile(r"(?!file:)[a-z][a-z0-9+]+(://|:track:)", re.IGNORECASE)


def _entries(path: Path, encoding: str | None) -> list[str]:
    if (suffix := path.suffix.lower()) == ".xspf":
        root = read_xml(
            path, ["playlist"], MAX_PLAYLIST_BYTES, "is not an XSPF playlist; save it again"
        )
        places = (
            track.findtext("{*}location", "").strip() for track in root.iterfind(".//{*}track")
        )
        return [place if place.startswith("file:") else unquote(place) for place in places]
    check_size(path, path.stat().st_size, MAX_PLAYLIST_BYTES)
    lines = map(str.strip, re.split("[\r\n]", read_text(path, encoding)[0]))
    if suffix == ".pls":
        return [found[1] for line in lines if (found := _PLS_ENTRY.fullmatch(line))]
    # A line such as `#1 Hits/a.mp3` is no comment.
    return [
        line
        for line in lines
        if not line.startswith("#") or (is_audio(line) and stamp(locate(path.parent, line, {})))
    ]


def read_playlist(path: Path, encoding: str | None) -> tuple[list[str], int]:
    """Return a playlist's files as they are written, and the number of its streams."""
    entries = [entry for entry in _entries(path, encoding) if entry and "\0" not in entry]
    files = [entry for entry in entries if not _STREAM.match(entry)]
    return list(dict.fromkeys(files)), len(entries) - len(files)


class PlaylistEntry(NamedTuple):
    file: str
    artist: str
    title: str
    seconds: float
    start: float | None = None  # Of a passage.
    end: float | None = None


def _lines(entry: PlaylistEntry, written: str) -> list[str]:
    name = " - ".join(filter(None, (entry.artist, entry.title or Path(entry.file).stem)))
    lines = [f"#EXTINF:{round(entry.seconds) or -1},{name}"]
    if entry.end is not None:
        lines += [
            f"#EXTVLCOPT:start-time={entry.start:.1f}",
            f"#EXTVLCOPT:stop-time={entry.end:.1f}",
        ]
    return [*lines, f"./{written}" if written.startswith(("#", " ")) else written]


def _head(body: str) -> str:
    """Return the header, whose hash shows whether a playlist is still as smlentf wrote it."""
    return f"#EXTM3U\n# smlentf {digest(body)}\n"


def write_playlist(
    path: Path,
    entries: Sequence[PlaylistEntry],
    sources: Sequence[Path] = (),
    kept: Sequence[str] = (),
) -> None:
    """Write extended M3U in UTF-8. Paths are absolute, except within the library it is saved in.

    `kept` are lines to put first, as `entries_apart_from` gives them.
    """
    folder, lines = path.absolute().parent.resolve(), list(kept)
    homes = {
        Path(plain(absolute(str(Path.cwd()), str(each)))): each.resolve()
        for each in sources
        if each.is_dir() and folder.is_relative_to(each.resolve())
    }
    for entry in entries:
        file = Path(written := plain(entry.file))
        for home, real_home in homes.items():
            if file.is_relative_to(home):
                written = str(relative(normalised(real_home / file.relative_to(home)), folder))
        if len(entry.file.splitlines()) > 1:
            log.warning(
                "%r is not in the playlist, which cannot hold a line break in a name.", entry.file
            )
        else:
            lines += _lines(entry, written)
    body = "".join(f"{line}\n" for line in lines)
    write_text(path, _head(body) + body)


def _body(path: Path) -> str | None:
    """Return a playlist without its header, or None unless it is just as smlentf wrote it."""
    with path.open("rb") as file:
        text = file.read(MAX_PLAYLIST_BYTES).decode("utf-8", "surrogateescape")
    body = "".join(text.split("\n", 2)[2:])
    return body if text == _head(body) + body else None


def is_our_playlist(path: Path) -> bool:
    """Tell whether a playlist is just as smlentf wrote it."""
    return _body(path) is not None


def entries_apart_from(path: Path, files: Collection[object]) -> list[str]:
    """Return the lines of a playlist of ours for the tracks that still exist, except some.

    Those are given by their `file_id`.
    """
    body, folder = (path.is_file() and _body(path)) or "", path.absolute().parent
    entries = (each.split("\n")[:-1] for each in re.split("(?m)^(?=#EXTINF:)", body) if each)
    located = ((lines, file_id(locate(folder, lines[-1], {}))) for lines in entries)
    return [line for lines, file in located if file and file not in files for line in lines]
