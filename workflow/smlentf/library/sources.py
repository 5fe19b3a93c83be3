"""Read several sources, to learn from or to tag, and join them by file."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from smlentf.core.errors import Failure, SmlentfError, did_you_mean, some
from smlentf.core.files import file_id
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import FIELDS, PLAYLIST, Collection, Track
from smlentf.library import readers
from smlentf.library.aliases import Aliases
from smlentf.library.assembly import merged
from smlentf.library.collections import cal500, demo, public
from smlentf.library.paths import is_audio
from smlentf.library.scan import Scan, kind_of, scan_sources
from smlentf.library.tables.labels import field_named
from smlentf.library.tables.tracks import TrackTable

SOURCE_SETTINGS = (
    *("collection", "more_sources", "data_dir", "download_url", "demo_tracks", "seed"),
    *("tag_columns", "tag_separator", "tag_threshold", "min_tag_tracks", "top_tags"),
    *("tag_aliases", "blank", "decisions", "encoding", "path_prefixes"),
    *("jamendo_subset", "jamendo_split", "placeholders", "playlists"),
)
_PRESETS = {
    "demo": demo.read,
    "cal500": cal500.read,
    "magnatagatune": public.read_magnatagatune,
    "mtg-jamendo": public.read_jamendo,
}


def _read(path: Path, sources: Sequence[Path], settings: Settings, *, to_tag: bool) -> Collection:
    """Read one of some sources. Tracks `to_tag` have no limit, and their files stay unopened."""
    if (kind := kind_of(path)) == "table":
        needs_tags = not (to_tag or settings.decisions) and len(sources) == 1
        table = TrackTable(path, settings, needs_tags, limited=not to_tag)
        source = table.source(to_tag)
    elif not os.path.lexists(path):
        raise SmlentfError(f"{path}: no such file; correct the path.")
    elif kind == "playlist":
        source = readers.read_listed(path, settings, sources, to_tag)
    elif kind == "export":
        source = readers.read_library(path, settings, to_tag)
    else:
        source = (readers.read_files if kind == "files" else readers.read_tagged)(path, settings)
    source.notes += readers.foreign_paths_note(source)
    source.entries = list(map(Aliases.of(settings).without_placeholders, source.entries))
    return source


def _joined(sources: Sequence[Collection], settings: Settings) -> Collection:
    """Join each track to the same file in an earlier source, whose id and names it then takes."""
    if len(sources) == 1:
        return sources[0]
    about = Collection(sources[0].source, row_per_tag=sources[0].row_per_tag)
    for each in sources:
        about.notes += each.notes
        about.problems += each.problems
        about.fields = each.fields | about.fields
        about.read = list(dict.fromkeys(about.read + each.read))
        about.columns = each.columns | about.columns
        about.asked |= each.asked
        about.written |= each.written
        about.has_split |= each.has_split
    tracks = about.entries
    rows: dict[object, int] = {}  # By path, and by what the file system calls the file.
    ids: set[str] = set()
    for own in sources:
        # A source says nothing of the fields that it does not have.
        lacking = frozenset(() if settings.blank == "no" else about.read) - set(own.read)
        files = {}
        for entry in own.entries:
            entry, name = replace(entry, blank=entry.blank | lacking), entry.path or entry.id
            file = file_id(entry.path) or name
            if (row := rows.get(name, rows.get(file, len(tracks)))) < len(tracks):
                tracks[row] = merged(tracks[row], entry, about)
            else:
                tracks.append(replace(entry, id=entry.path) if entry.id in ids else entry)
            rows[name] = files[file] = row
            ids.add(tracks[row].id)
        for file, row in files.items():
            rows.setdefault(file, row)
    return about


def _check_columns(about: Collection, settings: Settings) -> None:
    known = {*about.read, *FIELDS, PLAYLIST}
    for name in settings.tag_columns if "" not in about.read else ():
        if field_named(name) not in known:
            advice = did_you_mean(name, known) or f" Choose from {', '.join(sorted(known))}."
            raise SmlentfError(
                f"{about.source}: has no field {name!r}, which tag_columns names.{advice}"
            )


def _placeholder_notes(about: Collection, settings: Settings) -> list[str]:
    """Return a warning about the placeholders that occur, if any do."""
    aliases = Aliases.of(settings)
    plain = (tag for tag in sorted(about.written) if not aliases.applying_to(tag))
    dropped = (tag for tag in plain if not aliases.name(tag, "genre"))
    if not (blanks := [tag for tag in dropped if name_key(tag) not in about.fields]):
        return []
    return [
        f"These placeholders are read as blank: {some(blanks)}. `smlentf tag --write --tidy` "
        "replaces them in files, and the setting `placeholders` says which words are such."
    ]


def alias_notes(written: frozenset[str], settings: Settings) -> list[str]:
    """Return a warning about the aliases that match none of some tags, if there are any."""
    aliases = Aliases.of(settings)
    matched = {old for tag in written for old in aliases.applying_to(tag)}
    if not (idle := [old for old in settings.tag_aliases if name_key(old) not in matched]):
        return []
    advice = did_you_mean(idle[0], written)
    return [f"{len(idle)} of the tag_aliases match no tag: {some(idle)}.{advice}"]


def source_paths(settings: Settings) -> list[Path]:
    """Return the sources that the settings name."""
    return [Path(each) for each in (settings.collection, *settings.more_sources)]


def sources_to_learn(paths: Sequence[Path], settings: Settings) -> Collection:
    """Read some sources, or the preset that the settings name. Problems are listed, not raised."""
    if name := settings.preset:
        if paths[1:] or settings.decisions:
            raise SmlentfError(
                f"{name}: a preset cannot be combined with other sources or decisions; give it "
                "alone."
            )
        source, aliases = _PRESETS[name](settings), Aliases(settings.tag_aliases)
        source.entries = [replace(t, labels=aliases.labels(t.labels)) for t in source.entries]
        return source
    paths = [path.expanduser().absolute() for path in paths]
    source = _joined([_read(path, paths, settings, to_tag=False) for path in paths], settings)
    source.notes += _placeholder_notes(source, settings) + alias_notes(source.written, settings)
    _check_columns(source, settings)
    return source


def _listed_in(path: Path, sources: Sequence[Path], settings: Settings) -> Collection:
    about = _read(path, sources, settings, to_tag=True)
    if about.problems or not about.entries:
        raise SmlentfError("\n".join(about.problems[:5]) or "lists no audio files; name another")
    by_id: dict[str, Track] = {}
    for entry in about.entries:
        if entry.path and (is_audio(entry.id) or by_id.get(entry.id, entry).path != entry.path):
            entry = replace(entry, id=entry.path)
        by_id[entry.id] = merged(by_id[entry.id], entry, about) if entry.id in by_id else entry
    about.entries, about.row_per_tag = list(by_id.values()), False
    return about


def sources_to_tag(paths: Sequence[Path], settings: Settings) -> tuple[Collection, Scan]:
    """List each track once, and what was passed over. A source that fails stops no other.

    A file's id is its path: as it is given, or in full if a source lists it.
    """
    scan, sources, settings = Scan(), [], settings.changed({"blank": "unknown"})
    for path in paths:
        if kind_of(path, "files") == "files":
            found = scan_sources([path])
            scan.failures += found.failures
            scan.passed_over += found.passed_over
            sources.append(Collection("", entries=found.tracks))
            continue
        try:
            sources.append(_listed_in(path.absolute(), paths, settings))
        except SmlentfError as error:
            cause = str(error).removeprefix(str(path.absolute())).strip(",:. ")
            scan.failures.append(Failure(str(path), cause))
    source = _joined(sources or [Collection("")], settings)
    scan.tracks = source.entries
    return source, scan
