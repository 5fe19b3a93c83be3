"""Read each kind of source as tracks."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from smlentf.core.aliases import Aliases
from smlentf.core.errors import some
from smlentf.core.names import name_key, tidy
from smlentf.core.progress import progress
from smlentf.core.settings import Settings
from smlentf.core.tracks import PLAYLIST, Collection, Label, Source, Track
from smlentf.io.exports import read_export
from smlentf.io.index import file_tags
from smlentf.io.paths import locate, path_id
from smlentf.io.playlist import read_playlist
from smlentf.io.scan import scan_sources
from smlentf.io.tables.labels import field_named
from smlentf.io.tables.layout import marked_tags
from smlentf.library.labels import FieldReader, chosen_fields, relabelled


def foreign_paths_note(source: Source) -> list[str]:
    """Return a warning if absolute paths start in a place that is not on this machine."""
    home = f"{source.about.folder}/"
    outside = [track.path for track in source.entries if not track.path.startswith(home)]
    starts = Counter("/".join(posixpath.dirname(path).split("/")[:3]) for path in outside)
    if not (absent := [start for start in starts if start and not os.path.lexists(start)]):
        return []
    return [
        f"{sum(starts[start] for start in absent)} path(s) seem to be another machine's; say where "
        f"they are here, as in --config 'path_prefixes={absent[0]}=FOLDER'."
    ]


def _source(path: Path, entries: list[Track], read: list[str], *notes: str) -> Source:
    """Return a source in which each tag belongs to the field that holds it most often."""
    owned = (each for track in entries for each in track.labels if each.origin == "owner")
    uses = Counter((name_key(each.tag), each.field) for each in owned)
    fields = {key: field for (key, field), _ in reversed(uses.most_common())}
    about = Collection(str(path), notes=list(filter(None, notes)), fields=fields, read=read)
    return Source(about, entries, row_per_tag=True)


def read_files(path: Path, settings: Settings) -> Source:
    """Read a folder or an audio file. A track's id is its path from the folder's own name on."""
    scan, reader = scan_sources([path]), FieldReader(chosen_fields(settings), settings)
    entries, unread = [], []
    for found in progress(scan.tracks, len(scan.tracks), "Reading tags"):
        track = Track(path_id(os.path.relpath(found.path, path.parent)), found.path)
        entries.append(reader.with_file_tags(track, tags := file_tags(track.path)))
        unread += [] if tags else [track.id]
    note = f"The tags of {len(unread)} file(s) cannot be read: {some(unread, 3)}." * bool(unread)
    source = _source(path, entries, reader.fields, note)
    source.about.problems += [f"{failure}." for failure in scan.failures]
    return source


def read_m3u(path: Path, settings: Settings, with_names: bool) -> Source:
    """Read a playlist as one tag. `with_names` also takes each file's artist, album and title."""
    files, streams = read_playlist(path, settings.encoding)
    labels = Aliases(settings.tag_aliases).labels([Label(tidy(path.stem), PLAYLIST)])
    folder, prefixes = path.absolute().parent, settings.path_prefixes
    tracks = [Track(path_id(each), locate(folder, each, prefixes)) for each in files]
    tracks = [relabelled(track, labels, [PLAYLIST], settings) for track in tracks]
    if with_names:
        names = FieldReader((), settings)
        tracks = [names.with_file_tags(track, file_tags(track.path)) for track in tracks]
    note = f"{path.name}: {streams} stream(s) are passed over." * bool(streams)
    return _source(path, tracks, [PLAYLIST], note)


def read_library(path: Path, settings: Settings, further: Sequence[str]) -> Source:
    """Read a player's export. Unless `tag_columns` names it, a comment counts only inside /* */."""
    export, takes_all = read_export(path), not settings.tag_columns
    tracks = [track for track in export.tracks if track.places]
    names = chosen_fields(settings, [*further, *["comment"] * takes_all])
    reader = FieldReader([name for name in names if tracks and name in tracks[0].fields], settings)
    read, lists = list(reader.fields), defaultdict[str, list[Label]](list)
    if takes_all or PLAYLIST in map(field_named, settings.tag_columns):
        read.append(PLAYLIST)
        aliases = Aliases(settings.tag_aliases)
        for name, keys in export.playlists:
            for key in keys:
                lists[key] += aliases.labels([Label(tidy(name), PLAYLIST)])
    entries, folder = [], path.absolute().parent
    for track in tracks:
        texts = {name: track.fields[name] for name in reader.fields}
        if takes_all and not marked_tags(texts["comment"]):
            del texts["comment"]
        labels = [
            label
            for name, text in texts.items()
            for label in (reader.labels(name, (text,), None) if text else ())
        ]
        places = [(path_id(at), locate(folder, at, settings.path_prefixes)) for at in track.places]
        place = next((each for each in places[1:] if os.path.lexists(each[1])), places[0])
        entry = Track(*place, (), tidy(track.artist), tidy(track.album), tidy(track.title))
        entries.append(relabelled(entry, labels + lists[track.key], read, settings))
    others = len(export.tracks) - len(tracks)
    note = f"{path.name}: {others} video(s), podcast(s) or stream(s) are passed over."
    return _source(path, entries, read, note * bool(others))


def read_tagged(path: Path, settings: Settings) -> Source:
    """Read the tracks of a tagged.parquet. Its tags are guesses, so they are left out."""
    from smlentf.io.tagged import read_rows

    entries = [
        Track(track, locate(path.absolute().parent, place, settings.path_prefixes))
        for rows in read_rows(path, ["track", "path"])
        for track, place in zip(rows["track"].to_pylist(), rows["path"].to_pylist())
    ]
    return _source(path, entries, [])
