"""Read the XML that Rekordbox, iTunes or Music, and Traktor export."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from smlentf.core.errors import SmlentfError
from smlentf.core.facts import Facts, facts_of, key_name, number
from smlentf.core.limits import MAX_EXPORT_BYTES
from smlentf.library.safe_xml import read_xml

SUFFIXES = (".xml", ".nml")
_OTHER_KIND = "is not a library of Rekordbox, iTunes, Music or Traktor; export one as XML"
_NOT_MUSIC = ("Podcast", "Movie", "TV Show", "Music Video", "Has Video", "Audiobook", "Apple Music")
_REKORDBOX_FACTS = {"bpm": "AverageBpm", "key": "Tonality", "seconds": "TotalTime", "year": "Year"}
_NO_TAGS = ("Master", "Distinguished Kind", "Folder")
_BUILT_IN = re.compile(r"_LOOPS|_RECORDINGS|CUE Analysis Playlist|Trial playlist - Cloud.*")
# Rekordbox gives a stream of Spotify, Tidal or Beatport an address that starts as a file's.
_STREAM = re.compile(r"file://localhost(?:/?\w{2,}:\w+:|/v\d+/catalog/)")


class Exported(NamedTuple):
    key: str  # Playlists refer to the track by this key.
    places: tuple[str, ...]  # Where it may be, as written. Empty if it is no music file.
    artist: str
    album: str
    title: str
    fields: dict[str, str]
    facts: Facts


class Playlist(NamedTuple):
    names: tuple[str, ...]  # Those of its folders, and then its own.
    keys: list[str]  # Of its tracks.
    is_automatic: bool  # Whether the player fills it: it is smart, or built in.


class Export(NamedTuple):
    player: str
    tracks: list[Exported]
    playlists: list[Playlist]


def _nodes(root: Element, below: str, name: str) -> Iterator[tuple[tuple[str, ...], Element]]:
    """Yield each node under the top of a tree of playlists, with the names that lead to it."""
    tops = root.findall("PLAYLISTS/NODE")
    waiting: list[tuple[tuple[str, ...], Element]]
    waiting = [((top.get(name, ""),), top) for top in reversed(tops)]
    while waiting:
        names, node = waiting.pop()
        yield names, node
        above = () if node in tops and names[0] in ("ROOT", "$ROOT", "") else names
        waiting += [((*above, each.get(name, "")), each) for each in node.findall(below)[::-1]]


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
        is_file = place.startswith("file:") and not _STREAM.match(place)
        fields = dict(zip(("genre", "grouping", "comment"), values))
        facts = facts_of({name: track.get(own, "") for name, own in _REKORDBOX_FACTS.items()})
        places = (place,) if is_file else ()
        tracks.append(Exported(key, places, artist, album, title, fields, facts))
        keys[place] = key  # A playlist may name its tracks either way.
    playlists = [
        Playlist(
            names,
            [keys.get(key := each.get("Key", ""), key) for each in node.iterfind("TRACK")],
            bool(_BUILT_IN.fullmatch(names[-1])),
        )
        for names, node in _nodes(root, "NODE", "Name")
        if node.get("Type") == "1"
    ]
    return Export("Rekordbox", tracks, playlists)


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
        seconds = f"{(number('', text(items, 'Total Time')) or 0) / 1000:.1f}"
        facts = facts_of(
            {"bpm": text(items, "BPM"), "year": text(items, "Year"), "seconds": seconds}
        )
        places = (place,) if is_music else ()
        tracks.append(Exported(key, places, artist, album, title, fields, facts))
    listed = list(map(_items, top.get("Playlists", ())))
    folders = {text(each, "Playlist Persistent ID"): each for each in listed if "Folder" in each}
    for playlist in (each for each in listed if not is_any(each, _NO_TAGS)):
        keys = [text(_items(each), "Track ID") for each in playlist.get("Playlist Items", ())]
        chain, left = [playlist], dict(folders)
        while (parent := text(chain[0], "Parent Persistent ID")) and parent in left:
            chain.insert(0, left.pop(parent))
        names = tuple(text(each, "Name") for each in chain)
        playlists.append(Playlist(names, keys, is_any(playlist, ("Smart Info", "Smart Criteria"))))
    return Export("iTunes", tracks, playlists)


def _traktor_facts(parts: dict[str, dict[str, str]]) -> Facts:
    """Return an entry's facts. Traktor numbers the major keys from C, and then the minor ones."""
    info, key = parts.get("INFO", {}), parts.get("MUSICAL_KEY", {}).get("VALUE", "")
    return facts_of(
        {
            "bpm": parts.get("TEMPO", {}).get("BPM", ""),
            "key": key_name(int(key), int(key) >= 12) if key.isdecimal() else info.get("KEY", ""),
            "seconds": info.get("PLAYTIME", ""),
            "year": info.get("RELEASE_DATE", ""),
        }
    )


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
                _traktor_facts(parts),
            )

    playlists = [
        Playlist(
            names,
            [key.get("KEY", "") for key in node.iterfind("PLAYLIST/ENTRY/PRIMARYKEY")],
            bool(_BUILT_IN.fullmatch(names[-1])),
        )
        for names, node in _nodes(root, "SUBNODES/NODE", "NAME")
        if node.get("TYPE") == "PLAYLIST"
    ]
    return Export("Traktor", list(tracks()), playlists)


_READERS = {"DJ_PLAYLISTS": _rekordbox, "plist": _itunes, "NML": _traktor}


def read_export(path: Path) -> Export:
    root = read_xml(path, _READERS, MAX_EXPORT_BYTES, _OTHER_KIND)
    try:
        return _READERS[root.tag](root)
    except LookupError:
        raise SmlentfError(f"{path}: {_OTHER_KIND}.") from None


def rekordbox_elements(path: Path) -> list[Element]:
    """Return the tracks of an export as they are written there, if it is Rekordbox's."""
    return read_xml(path, _READERS, MAX_EXPORT_BYTES, _OTHER_KIND).findall("COLLECTION/TRACK")
