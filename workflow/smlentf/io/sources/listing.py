"""The tracks of some sources, to be tagged or searched."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from smlentf.core.assembly import merged
from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Source, Track
from smlentf.io.paths import is_audio
from smlentf.io.scan import Scan, scan_sources
from smlentf.io.sources.joining import join, read_source
from smlentf.io.sources.kinds import kind_of


def _listed_in(path: Path, settings: Settings) -> Source:
    about, entries, _ = read_source(path, settings, to_tag=True)
    if about.problems or not entries:
        raise SmlentfError("\n".join(about.problems[:5]) or "lists no audio files; name another")
    by_id: dict[str, Track] = {}
    for entry in entries:
        if entry.id != entry.path and entry.path and is_audio(entry.id):
            entry = replace(entry, id=entry.path)
        by_id[entry.id] = merged(by_id[entry.id], entry, about) if entry.id in by_id else entry
    return Source(about, list(by_id.values()))


def list_tracks(paths: Sequence[Path], settings: Settings) -> tuple[Scan, list[str]]:
    """Each file once, and any warnings. A source that cannot be read stops no other.

    A file's id is its path: as it is given, or in full if a source lists it.
    """
    scan, sources = Scan(), []
    for are_files, group in groupby(paths, lambda path: kind_of(path, "files") == "files"):
        if are_files:
            found = scan_sources(group)
            scan.failures += found.failures
            scan.passed_over += found.passed_over
            sources.append(Source(Collection("", [], []), found.tracks))
            continue
        for path in group:
            try:
                sources.append(_listed_in(path.absolute(), settings))
            except SmlentfError as error:
                cause = str(error).removeprefix(str(path.absolute())).strip(",:. ")
                scan.failures.append((str(path), cause))
    if not sources:
        return scan, []
    about, scan.tracks, _ = join(sources, blank_is_no=False)
    return scan, about.notes
