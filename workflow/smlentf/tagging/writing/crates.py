"""Present the plan as one playlist for each tag."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.files import file_id
from smlentf.core.guard import Output, guard
from smlentf.core.names import name_key
from smlentf.core.tracks import PLAYLIST
from smlentf.library.index import duration
from smlentf.library.library import Library
from smlentf.library.playlist import (
    PlaylistEntry,
    entries_apart_from,
    is_our_playlist,
    write_playlist,
)
from smlentf.library.rekordbox import write_rekordbox
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.destination import NewList
from smlentf.tagging.writing.plan import plan
from smlentf.tagging.writing.planned import Planned

_UNSAFE = re.compile(r'\s*[/\\:|]\s*|["*?<>\x00-\x1f]')  # Some system refuses these in a name.
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # Windows reserves these.
_LONGEST_NAME = 200  # In bytes.
_Own = Mapping[str, list[str]]  # The tags that the owner has given each track, by its id.


class Crates(NamedTuple):
    """Says how the tracks were sorted into playlists."""

    sizes: dict[str, int]  # How many of the library's tracks are in each one.
    planned: list[Planned]  # Their guesses are those that are listed.
    left_out: int  # The tracks that are in none.
    files: int  # How many playlists were written.


def _file_names(tags: Iterable[str]) -> dict[str, str]:
    """Give each tag a file name of its own, which works on every system."""
    names, taken = {}, set()
    for tag in tags:
        stem = _UNSAFE.sub(lambda found: " - " if found[0].strip() in "/\\:|" else "_", tag)
        stem = stem.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").strip(" .")
        name = stem = f"{stem}_" if not stem or _DEVICES.fullmatch(stem) else stem
        number = 1
        while name_key(name) in taken:
            name = f"{stem} ({(number := number + 1)})"
        taken.add(name_key(name))
        names[tag] = f"{name}.m3u8"
    return names


def _is_xml(place: Path) -> bool:
    """Tell whether the playlists go into one XML file, or raise if they fit no format."""
    if place.is_dir():
        return False
    is_xml = place.suffix.lower() == ".xml"
    if not is_xml and (place.exists() or re.fullmatch(r"\.[a-z]\w{1,4}", place.suffix.lower())):
        raise SmlentfError(
            f"{place}: --playlists takes a folder, or a name that ends in .xml for Rekordbox."
        )
    return is_xml


def _by_crates_alone(tagger: Tagger) -> Tagger:
    """Return a tagger for which a shop's genre does not put a track into the crate of that name."""
    model, unlearned = tagger.model, {"genre", "mood"}.difference(tagger.model.fields)
    crates = {name_key(tag) for tag, at in zip(model.vocabulary, model.fields) if at == PLAYLIST}
    if not (crates and unlearned):
        return tagger
    library = tagger.library.without_labels(
        lambda label: label.field in unlearned and name_key(label.tag) in crates
    )
    return Tagger(model, tagger.settings, library)


def _sorted(tagger: Tagger, options: TagOptions, tags: list[str]) -> tuple[list[Planned], _Own]:
    """Return the tracks with their guesses among some tags, and the tags that each has already.

    Those count towards a number of tags that the options ask for.
    """
    library, own = tagger.library, defaultdict[str, list[str]](list)
    for tag in tags:
        for row in np.flatnonzero(library.certain(tag)[0]):
            own[library.tracks[row].id].append(tag)
    everyone = list(plan(tagger, options, NewList(library, tags)))
    for each in everyone:
        held = own[each.track.id]
        room = max(0, options.top - len(held)) if isinstance(options.top, int) else None
        each.guesses = [g for g in each.guesses if g.tag.name in {*tags} - {*held}][:room]
    return everyone, own


def _members(tagger: Tagger, everyone: list[Planned], own: _Own) -> dict[str, list[PlaylistEntry]]:
    """Return the tracks of each tag: the owner's first, and then the guesses, the best first."""
    scored: dict[str, list[tuple[float, PlaylistEntry]]] = {t: [] for t in tagger.model.vocabulary}
    for each in everyone:
        track = each.track
        try:
            entry = PlaylistEntry(track.path, track.artist, track.title, duration(track.path))
        except AudioError as cause:
            tagger.library.fail(track, str(cause))
            continue
        scores = {guess.tag.name: guess.tag.score for guess in each.guesses}
        for tag, score in (scores | dict.fromkeys(own[track.id], np.inf)).items():
            scored[tag].append((score, entry))
    return {
        tag: [entry for _, entry in sorted(entries, key=lambda pair: -pair[0])]
        for tag, entries in scored.items()
        if entries
    }


def _write_lists(
    files: Mapping[str, Path], members: Mapping[str, list[PlaylistEntry]], library: Library
) -> int:
    """Write the M3U playlists that change, and count them. Tracks of other sources stay in them."""
    sorted_now, written = {file_id(track.path) for track in library.tracks}, 0
    for tag, file in files.items():
        kept = entries_apart_from(file, sorted_now)
        if tag in members or kept != entries_apart_from(file, ()):
            write_playlist(file, members.get(tag, []), library.sources, kept)
            written += 1
    return written


def write_crates(tagger: Tagger, options: TagOptions, place: Path, force: bool = False) -> Crates:
    """Write the playlists into a folder, or into one XML file.

    With a number of tags for each track, a model that has learned playlists uses only those.
    """
    tagger = _by_crates_alone(tagger)
    model, library, is_xml = tagger.model, tagger.library, _is_xml(place)
    if not model.system.needs_audio:
        raise SmlentfError(
            "This model reads a table of embeddings, so there are no audio files to put into "
            "playlists; train cortical for that."
        )
    among = np.array(model.fields) == PLAYLIST
    if not (among.any() and isinstance(options.top, int)):
        among[:] = True
    tags = [tag for tag, is_used in zip(model.vocabulary, among) if is_used]
    names = _file_names(model.vocabulary)
    files = {tag: place / names[tag] for tag in tags}
    outputs = [Output(place, "a playlist")]
    if not is_xml:
        remedy = "name another folder"
        outputs = [Output(file, "a playlist", remedy, is_our_playlist) for file in files.values()]
    inputs = [*library.sources, *tagger.protected_paths, *(track.path for track in library.tracks)]
    guard(outputs, inputs, force)
    everyone, own = _sorted(tagger, options, tags)
    members, written = _members(tagger, everyone, own), 0
    if everyone and is_xml:
        write_rekordbox(place, members, library.sources, tagger.settings.path_prefixes)
        outputs[0].remember()
        written = len(members)
    elif everyone:
        written = _write_lists(files, members, library)
    left_out = sum(not (each.guesses or own[each.track.id]) for each in everyone)
    return Crates(
        {tag: len(entries) for tag, entries in members.items()}, everyone, left_out, written
    )
