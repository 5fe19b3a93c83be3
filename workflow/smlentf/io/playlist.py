"""M3U playlists."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from smlentf.io.files import write_text
from smlentf.io.guard import starts_with
from smlentf.io.tables.delimited import read_text

log = logging.getLogger(__name__)
_STREAM = re.compile(r"(?!file:)[a-z][a-z0-9+]+(://|:track:)", re.IGNORECASE)


def read_playlist(path: Path, encoding: str | None) -> tuple[list[str], int]:
    """Its files as they are written, and the number of its streams."""
    lines = map(str.strip, re.split("[\r\n]", read_text(path, encoding)[0]))
    entries = [line for line in lines if line and not line.startswith("#") and "\0" not in line]
    files = [entry for entry in entries if not _STREAM.match(entry)]
    return list(dict.fromkeys(files)), len(entries) - len(files)


def _entry(file: str) -> list[str]:
    return [f"#EXTINF:-1,{Path(file).stem}", file]


def write_playlist(path: Path, files: Sequence[str]) -> None:
    """Extended M3U in UTF-8, with absolute paths so that it can be moved."""
    lines = ["#EXTM3U"]
    for file in files:
        if len(file.splitlines()) > 1:
            log.warning(
                "%r is not in the playlist, which cannot hold a line break in a name.", file
            )
        else:
            lines += _entry(file)
    write_text(path, "\n".join(lines) + "\n")


def is_our_playlist(path: Path) -> bool:
    """Whether it has exactly the form that `write_playlist` gives."""
    if not starts_with("#EXTM3U\n")(path):
        return False
    lines = path.read_bytes().decode("utf-8", "surrogateescape").split("\n")
    files = [file for file in lines[2::2] if Path(file).is_absolute()]
    return lines[1:] == [*(line for file in files for line in _entry(file)), ""]
