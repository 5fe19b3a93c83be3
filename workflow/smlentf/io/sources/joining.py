"""Several sources as one, joined by file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from smlentf.core.assembly import assemble, merged
from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import TAUGHT, Collection, Source, Track
from smlentf.io.decisions import answered, read_decisions
from smlentf.io.sources.kinds import kind_of
from smlentf.io.tables.tracks import read_table

_NAMES = ("artist", "album", "title", "fold")


def read_source(path: Path, settings: Settings, *, to_tag: bool, alone: bool = False) -> Source:
    """Tracks that are `to_tag` have no limit, and a table of them needs no tags."""
    if (kind := kind_of(path)) == "table":
        return read_table(
            path,
            settings,
            needs_tags=alone and not to_tag and not settings.decisions,
            limited=not to_tag,
        )
    from smlentf.io.sources import readers  # A table's jobs need no reader of tags.

    if not os.path.lexists(path):
        raise SmlentfError(f"{path}: no such file; correct the path.")
    if kind == "playlist":
        return readers.read_m3u(path, settings, with_names=not to_tag)
    by_kind = {"files": readers.read_files, "export": readers.read_library}
    return by_kind.get(kind, readers.read_tagged)(path, settings)


def join(sources: Sequence[Source], blank_is_no: bool) -> Source:
    """A file keeps the id, artist, album and title that it is first given.

    A source says nothing of the fields that it does not have.
    """
    first = sources[0].about
    if len(sources) == 1:
        return sources[0]
    about = replace(first, notes=[], problems=[], fields={}, read=[])
    for each, *_ in sources:
        about.notes += each.notes
        about.problems += each.problems
        about.fields = each.fields | about.fields
        about.read = list(dict.fromkeys(about.read + each.read))
        about.asked |= each.asked
        about.has_split |= each.has_split
    by_file: dict[str, Track] = {}
    ids: set[str] = set()
    for own, entries, _ in sources:
        lacking = frozenset(() if blank_is_no else about.read) - set(own.read)
        for entry in entries:
            entry = replace(entry, blank=entry.blank | lacking)
            file = os.path.realpath(entry.path) if entry.path else entry.id
            if earlier := by_file.get(file):
                kept = {name: getattr(earlier, name) or getattr(entry, name) for name in _NAMES}
                entry = replace(merged(earlier, entry, about), path=earlier.path, **kept)
            elif entry.id in ids:
                entry = replace(entry, id=entry.path)
            by_file[file] = entry
            ids.add(entry.id)
    return Source(about, list(by_file.values()))


def _check_columns(about: Collection, settings: Settings) -> None:
    from smlentf.io.sources.items import field_named
    from smlentf.io.tags.content import FIELDS

    known = {*map(field_named, about.read), *FIELDS, "playlist"} - {""}
    for name in settings.tag_columns if "" not in about.read else ():
        if field_named(name) not in known:
            advice = did_you_mean(name, known) or f" Choose from {', '.join(sorted(known))}."
            raise SmlentfError(
                f"{about.source}: has no field {name!r}, which tag_columns names.{advice}"
            )


def _with_decisions(about: Collection, entries: list[Track], settings: Settings) -> list[Track]:
    """A tag that no source has is a field of its own, which is unknown where it has no answer."""
    if not (decisions := read_decisions(settings)):
        return entries
    entries = answered(entries, decisions)
    keys = sorted({name_key(tag) for entry in entries for tag in entry.yes} - about.fields.keys())
    taught = {key: f"{TAUGHT} {key}" for key in keys}
    about.fields, about.read = about.fields | taught, [*about.read, *taught.values()]
    for each in decisions:
        if name_key(each.tag) in taught and each.percentile and each.answer != "skip":
            asked = about.questions.setdefault(name_key(each.tag), [])
            asked.append((each.percentile, each.answer == "yes"))
    answers = {entry.id: len(entry.yes) + len(entry.no) for entry in entries}
    about.notes.append(
        f"{sum(answers.values())} answer(s) from {Path(settings.decisions or '').name} are used."
    )
    blanks = {blank: blank.union(taught.values()) for blank in {each.blank for each in entries}}
    return [replace(entry, blank=blanks[entry.blank]) for entry in entries]


def read_sources(paths: Sequence[Path], settings: Settings) -> Collection:
    """With its problems listed, not raised."""
    alone = len(paths) == 1
    sources = [read_source(path, settings, to_tag=False, alone=alone) for path in paths]
    about, entries, repeats = join(sources, settings.blank == "no")
    if not alone or kind_of(paths[0]) != "table":
        _check_columns(about, settings)
    entries = _with_decisions(about, entries, settings)
    collection = assemble(
        about, entries, settings, row_per_tag=repeats or kind_of(paths[0]) != "table"
    )
    if collection.has_folds and not all(track.fold for track in collection.tracks):
        collection.problems.append(
            f"{about.source}: only some of the sources' tracks have a fold; remove that column."
        )
    return collection
