"""M3U playlists."""

import logging
from collections.abc import Sequence
from pathlib import Path

from smlentf.io.files import write_text
from smlentf.io.guard import starts_with

log = logging.getLogger(__name__)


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
