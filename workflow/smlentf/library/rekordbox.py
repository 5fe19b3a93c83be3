"""Write playlists in the XML that Rekordbox imports."""

import logging
import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from smlentf import __version__
from smlentf.core.files import write_text
from smlentf.core.platforms import normalised
from smlentf.library.exports import SUFFIXES as EXPORTS
from smlentf.library.exports import rekordbox_elements
from smlentf.library.paths import locate, path_id
from smlentf.library.playlist import PlaylistEntry
from smlentf.library.safe_xml import allowed

log = logging.getLogger(__name__)
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


def _text(text: str) -> str:
    return allowed(text, instead="\ufffd")


def _location(file: str, prefixes: Mapping[str, str]) -> str:
    """Return a file's address on the machine that `path_prefixes` describes, if it names one."""
    path = normalised(file)
    place = path.as_posix()
    for old, new in sorted(prefixes.items(), key=lambda pair: len(pair[1])):
        if path.is_relative_to(new):
            place = f"{path_id(old).rstrip('/')}/{path.relative_to(new).as_posix()}"
    return "file://localhost/" + quote(os.fsencode(place.removeprefix("/")), safe="/:")


def _exported(sources: Sequence[Path], prefixes: Mapping[str, str]) -> dict[str, Element]:
    """Return the tracks of any Rekordbox exports among the sources, by their files."""
    return {
        locate(source.absolute().parent, track.get("Location", ""), prefixes): track
        for source in sources
        if source.suffix.lower() in EXPORTS and source.is_file()
        for track in rekordbox_elements(source)
    }


def _new_track(entry: PlaylistEntry, prefixes: Mapping[str, str]) -> Element:
    return Element(
        "TRACK",
        Name=_text(entry.title or Path(entry.file).stem),
        Artist=_text(entry.artist),
        TotalTime=str(round(entry.seconds)),
        Location=_location(entry.file, prefixes),
    )


def write_rekordbox(
    path: Path,
    playlists: Mapping[str, Sequence[PlaylistEntry]],
    sources: Sequence[Path],
    prefixes: Mapping[str, str],
) -> None:
    """Write some playlists and their tracks.

    A track of an export is copied whole, since importing it can replace what Rekordbox knows of it.
    """
    root, exported = Element("DJ_PLAYLISTS", Version="1.0.0"), _exported(sources, prefixes)
    SubElement(root, "PRODUCT", Name="smlentf", Version=__version__, Company="")
    entries = {entry.file: entry for own in playlists.values() for entry in own}
    ids = {file: str(number) for number, file in enumerate(entries, 1)}
    collection = SubElement(root, "COLLECTION", Entries=str(len(entries)))
    for file, entry in entries.items():
        track = deepcopy(exported[file]) if file in exported else _new_track(entry, prefixes)
        track.set("TrackID", ids[file])
        collection.append(track)
    if others := len(entries.keys() - exported.keys()):
        log.warning(
            "%d track(s) are in no export that you named, so the XML has no cue points for them. "
            "If Rekordbox has them already, name its export as the source, or use M3U playlists.",
            others,
        )
    count = str(len(playlists))
    top = SubElement(SubElement(root, "PLAYLISTS"), "NODE", Type="0", Name="ROOT", Count=count)
    for name, own in playlists.items():
        keys = dict.fromkeys(ids[entry.file] for entry in own)
        size = str(len(keys))
        node = SubElement(top, "NODE", Name=_text(name), Type="1", KeyType="0", Entries=size)
        node.extend(Element("TRACK", Key=key) for key in keys)
    ElementTree.indent(root)
    write_text(path, f"{_DECLARATION}{ElementTree.tostring(root, encoding='unicode')}\n")
