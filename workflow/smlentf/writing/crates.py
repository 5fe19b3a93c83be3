"""Sort tracks into one playlist for each tag."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.core.tracks import PLAYLIST
from smlentf.io.guard import Output, guard
from smlentf.io.index import duration
from smlentf.io.playlist import PlaylistEntry, is_our_playlist, write_playlist
from smlentf.io.rekordbox import is_our_xml, write_rekordbox
from smlentf.model.choosing import TagOptions
from smlentf.model.tagger import Tagger
from smlentf.writing.proposals import Proposal, proposals

_UNSAFE = re.compile(r'\s*[/\\:|]\s*|["*?<>\x00-\x1f]')  # Some system refuses these in a name.
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # Windows reserves these.
_LONGEST_NAME = 200  # In bytes.


class Crates(NamedTuple):
    """Holds each playlist that has any tracks, and how each track was sorted."""

    members: dict[str, list[PlaylistEntry]]
    proposals: list[Proposal]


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


def _members(found: list[Proposal], tags: list[str]) -> dict[str, list[PlaylistEntry]]:
    """Return the tracks of each tag: the owner's first, and then the guesses, the best first."""
    scored: dict[str, list[tuple[float, PlaylistEntry]]] = {tag: [] for tag in tags}
    for each in found:
        track = each.found.track
        entry = PlaylistEntry(track.path, track.artist, track.title, duration(track.path))
        scores = dict.fromkeys(each.own, np.inf) | {tag.name: tag.score for tag in each.guesses}
        for tag, score in scores.items():
            scored[tag].append((score, entry))
    return {
        tag: [entry for _, entry in sorted(own, key=lambda pair: -pair[0])]
        for tag, own in scored.items()
        if own
    }


def write_crates(tagger: Tagger, options: TagOptions, place: Path, force: bool = False) -> Crates:
    """Write the playlists into a folder, or into one XML file.

    With a number of tags for each track, a model that has learned playlists uses only those.
    """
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
    files = {tag: place / name for tag, name in _file_names(model.vocabulary).items()}
    outputs = [
        Output(files[tag], "an unedited playlist", is_our_playlist, "name another folder")
        for tag in tags
    ]
    inputs = [*library.sources, *tagger.protected_paths, *(track.path for track in library.tracks)]
    guard([Output(place, "a playlist", is_our_xml)] if is_xml else outputs, inputs, force)
    found = list(proposals(tagger, options, among))
    members = _members(found, tags)
    if is_xml and found:
        write_rekordbox(place, members, library.sources, tagger.settings.path_prefixes)
    for tag in tags if found and not is_xml else ():
        # An earlier run's playlist is emptied, or it would keep tracks that no longer belong.
        if tag in members or files[tag].exists():
            write_playlist(files[tag], members.get(tag, []), library.sources)
    return Crates(members, found)
