"""Read the XML that Rekordbox, iTunes or Music, and Traktor export."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from smlentf.core.errors import SmlentfError

SUFFIXES = (".xml", ".nml")
_NOT_MUSIC = ("Podcast", "Movie", "TV Show", "Music Video", "Has Video", "Audiobook")
_NO_TAGS = ("Master", "Distinguished Kind", "Folder")


class Exported(NamedTuple):
    key: str  # Playlists refer to the track by this key.
    places: tuple[str, ...]  # Where it may be, as written. Empty if it is no music file.
    artist: str
    album: str
    title: str
    fields: dict[str, str]


class Export(NamedTuple):
    tracks: list[Exported]
    playlists: list[tuple[str, list[str]]]  # A name, and its tracks' keys.


def _rekordbox(root: Element) -> Export:
    tracks, keys = [], {}
    for track in root.iterfind("COLLECTION/TRACK"):
        key, place, artist, album, title, *values = (
            track.get(name, "")
            for name in (
                "TrackID",
                "Location",
                "Artist",
                "Album",
                "Name",
                "Genre",
                "Grouping",
                "Comments",
            )
        )
        is_file = place.startswith("file:") and not re.match(
            r"file://localhost/?\w+:tracks:", place
        )
        fields = dict(zip(("genre", "grouping", "comment"), values))
        tracks.append(Exported(key, (place,) if is_file else (), artist, album, title, fields))
        keys[place] = key  # A playlist may name its tracks either way.
    playlists = [
        (
            node.get("Name", ""),
            [keys.get(key := each.get("Key", ""), key) for each in node.iterfind("TRACK")],
        )
        for node in root.iter("NODE")
        if node.get("Type") == "1"
    ]
    return Export(tracks, playlists)


def _items(mapping: Element) -> dict[str, Element]:
    """Return a plist dict's elements by key. plistlib converts every value, so is 3x slower."""
    return {key.text or "": value for key, value in zip(mapping[::2], mapping[1::2])}


def _itunes(root: Element) -> Export:
    def text(items: dict[str, Element], name: str) -> str:
        return (items[name].text or "") if name in items else ""

    def is_any(items: dict[str, Element], names: tuple[str, ...]) -> bool:
        return any(items[name].tag != "false" for name in names if name in items)

    top, tracks, playlists = _items(root[0]), [], []
    for key, track in _items(top["Tracks"]).items():
        items = _items(track)
        place, artist, album, title, *values = (
            text(items, name)
            for name in ("Location", "Artist", "Album", "Name", "Genre", "Grouping", "Comments")
        )
        is_music = place.startswith("file:") and not is_any(items, _NOT_MUSIC)
        fields = dict(zip(("genre", "grouping", "comment"), values))
        tracks.append(Exported(key, (place,) if is_music else (), artist, album, title, fields))
    for playlist in map(_items, top.get("Playlists", ())):
        if not is_any(playlist, _NO_TAGS):
            keys = [text(_items(each), "Track ID") for each in playlist.get("Playlist Items", ())]
            playlists.append((text(playlist, "Name"), keys))
    return Export(tracks, playlists)


def _traktor(root: Element) -> Export:
    def tracks() -> Iterator[Exported]:
        for entry in root.iterfind("COLLECTION/ENTRY"):
            parts = {child.tag: child.attrib for child in entry}
            volume, folder, name = (
                parts.get("LOCATION", {}).get(key, "") for key in ("VOLUME", "DIR", "FILE")
            )
            path = folder.replace("/:", "/") + name
            # A Mac's start-up disk has a name too, which is not part of its paths.
            places = (
                (volume + path,) if volume.endswith(":") else (path, f"/Volumes/{volume}{path}")
            )
            yield Exported(
                volume + folder + name,
                places if name else (),
                entry.get("ARTIST", ""),
                parts.get("ALBUM", {}).get("TITLE", ""),
                entry.get("TITLE", ""),
                {key.lower(): parts.get("INFO", {}).get(key, "") for key in ("GENRE", "COMMENT")},
            )

    playlists = [
        (
            node.get("NAME", ""),
            [key.get("KEY", "") for key in node.iterfind("PLAYLIST/ENTRY/PRIMARYKEY")],
        )
        for node in root.iter("NODE")
        if node.get("TYPE") == "PLAYLIST" and node.get("NAME") not in ("_LOOPS", "_RECORDINGS")
    ]
    return Export(list(tracks()), playlists)


_READERS = {"DJ_PLAYLISTS": _rekordbox, "plist": _itunes, "NML": _traktor}


def _refuse_declarations(path: Path) -> None:
    """Refuse entities, declared before the root: they could expand forever or name other files."""

    def doctype(name: str, outside: str | None, public: str | None, has_own: int) -> None:
        if has_own or (outside and name != "plist"):  # A plist's is never fetched.
            raise SmlentfError(
                f"{path}: declares XML entities or outside references, which no player writes; "
                "export it again."
            )

    started: list[str] = []
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = doctype
    parser.StartElementHandler = lambda name, _: started.append(name)
    with path.open("rb") as file:
        while not started and (part := file.read(2**16)):
            parser.Parse(part)


def read_export(path: Path) -> Export:
    try:
        _refuse_declarations(path)
        root = ElementTree.parse(path).getroot()
    except (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise SmlentfError(f"{path}: is not valid XML ({error}); export it again.") from None
    try:
        return _READERS[root.tag](root)
    except LookupError:
        raise SmlentfError(
            f"{path}: is no library of Rekordbox, iTunes, Music or Traktor; export one as XML."
        ) from None
