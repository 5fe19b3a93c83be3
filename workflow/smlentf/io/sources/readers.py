"""Each kind of source but tables, as tracks."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from smlentf.core.errors import some
from smlentf.core.names import tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import PLAYLIST, Collection, Source, Track
from smlentf.io.exports import Exported, read_export
from smlentf.io.paths import locate, path_id
from smlentf.io.playlist import read_playlist
from smlentf.io.scan import scan_sources
from smlentf.io.sources.items import (
    Item,
    as_tracks,
    chosen_fields,
    field_named,
    of_file,
    sorted_out,
)
from smlentf.io.tables.layout import marked_tags
from smlentf.io.tables.tracks import foreign_paths_note
from smlentf.io.tags.content import Content, Mark
from smlentf.io.tags.journal import written_files
from smlentf.io.tags.many import read_many


def _source(path: Path, items: list[Item], names: Sequence[str], settings: Settings) -> Source:
    entries, fields = as_tracks(items, names, settings)
    notes = foreign_paths_note(entries, path.parent)
    return Source(
        Collection(str(path), [], [], notes=notes, fields=fields, read=list(names)), entries
    )


def read_files(path: Path, settings: Settings) -> Source:
    """A folder, or one audio file. A track's id is its path from the folder's own name on."""
    scan, names, items = scan_sources([path]), chosen_fields(settings), []
    found = read_many(path, [track.path for track in scan.tracks])
    for track, tags in zip(scan.tracks, found):
        track = Track(path_id(os.path.relpath(track.path, path.parent)), track.path)
        items.append(of_file(track, tags, names, settings) if tags else Item(track.id, track.path))
    source = _source(path, items, names, settings)
    source.about.problems += [f"{place}: {cause}." for place, cause in scan.failures]
    if unread := [item.id for item, tags in zip(items, found) if not tags]:
        source.about.notes.append(
            f"The tags of {len(unread)} file(s) cannot be read: {some(unread, 3)}."
        )
    return source


def read_m3u(path: Path, settings: Settings, with_names: bool) -> Source:
    """`with_names` also takes artist, album and title from the files."""
    (files, streams), tags = read_playlist(path, settings.encoding), {PLAYLIST: [tidy(path.stem)]}
    folder, prefixes = path.absolute().parent, settings.path_prefixes
    items = [Item(path_id(each), locate(folder, each, prefixes), tags=tags) for each in files]
    if with_names:
        found = read_many(path, [item.path for item in items])
        items = [
            item._replace(artist=own.artist, album=own.album, title=own.title) if own else item
            for item, own in zip(items, found)
        ]
    source = _source(path, items, [PLAYLIST], settings)
    if streams:
        source.about.notes.append(f"{path.name}: {streams} stream(s) are passed over.")
    return source


def _located(track: Exported, folder: Path, settings: Settings) -> tuple[str, str]:
    """Its id and its path."""
    found = [(path_id(each), locate(folder, each, settings.path_prefixes)) for each in track.places]
    return next((each for each in found[1:] if os.path.lexists(each[1])), found[0])


def read_library(path: Path, settings: Settings) -> Source:
    """A player's export. Unless `tag_columns` names it, a comment counts only inside /* */."""
    export, names = read_export(path), chosen_fields(settings)
    tracks = [track for track in export.tracks if track.places]
    names = [name for name in names if tracks and name in tracks[0].fields]
    lists, takes_all = defaultdict(list), not settings.tag_columns
    if takes_playlists := takes_all or PLAYLIST in map(field_named, settings.tag_columns):
        for name, keys in export.playlists:
            for key in keys:
                lists[key].append(tidy(name))
    places = [_located(track, path.absolute().parent, settings) for track in tracks]
    # A player exports a guess that it has read from a file, but not its mark.
    written = written_files()
    file_names = {path.rpartition("/")[2] for path in written}  # Resolving every path is slow.
    alike = (place for _, place in places if place.rpartition("/")[2] in file_names)
    ours = [place for place in alike if os.path.realpath(place) in written]
    marked = dict(zip(ours, read_many(path, ours)))
    items = []
    for track, (track_id, place) in zip(tracks, places):
        texts = {name: track.fields[name] for name in names}
        if takes_all:
            texts["comment"] = marked_tags(track.fields["comment"])
        own = marked.get(place)
        contents = {
            name: Content({"export": [[text]]}, own.fields[name].mark if own else Mark())
            for name, text in texts.items()
            if text
        }
        tags, guesses = sorted_out(contents, settings)
        described = tidy(track.artist), tidy(track.album), tidy(track.title)
        items.append(
            Item(track_id, place, *described, tags | {PLAYLIST: lists[track.key]}, guesses)
        )
    further = (["comment"] if takes_all else []) + ([PLAYLIST] if takes_playlists else [])
    source = _source(path, items, names + further, settings)
    if others := len(export.tracks) - len(tracks):
        source.about.notes.append(
            f"{path.name}: {others} video(s), podcast(s) or stream(s) are passed over."
        )
    return source


def read_tagged(path: Path, settings: Settings) -> Source:
    """The tracks of a tagged.parquet. Its tags are guesses, so they are not read."""
    from smlentf.io.tagged import read_rows

    items = [
        Item(track, locate(path.absolute().parent, place, settings.path_prefixes))
        for rows in read_rows(path, ["track", "path"])
        for track, place in zip(rows["track"].to_pylist(), rows["path"].to_pylist())
    ]
    return _source(path, items, [], settings)
