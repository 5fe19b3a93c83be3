"""Tell what kind of source a path names."""

import os
from pathlib import Path
from typing import Literal

from smlentf.io.exports import SUFFIXES as EXPORTS
from smlentf.io.paths import is_audio
from smlentf.io.playlist import SUFFIXES as PLAYLISTS
from smlentf.io.tables.formats import SUFFIXES as TABLES
from smlentf.io.tables.formats import UNREADABLE

Kind = Literal["files", "playlist", "export", "tagged", "table"]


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
        from smlentf.io.tagged import is_tagged

        return "tagged" if is_tagged(source) else "table"
    return "table" if suffix in (*TABLES, *UNREADABLE) else otherwise
