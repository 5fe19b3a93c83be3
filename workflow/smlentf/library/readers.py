"""Read each kind of source as tracks."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from smlentf.core.errors import some
from smlentf.core.names import name_key, tidy
from smlentf.core.platforms import plain, real_path
from smlentf.core.progress import progress
from smlentf.core.settings import Settings
from smlentf.core.tracks import PLAYLIST, USUAL_FIELDS, Collection, Label, Track
from smlentf.library.aliases import Aliases
from smlentf.library.exports import read_export
from smlentf.library.index import KnownTags, file_tags, recording_of
from smlentf.library.labels import FieldReader, chosen_fields, relabelled
from smlentf.library.paths import ListedFiles, is_inside, locate, path_id
from smlentf.library.playlist import read_playlist
from smlentf.library.playlist_tags import chosen_playlists, playlist_notes, unique_names
from smlentf.library.scan import kind_of, scan_sources
from smlentf.library.tables.labels import field_named
from smlentf.library.tables.layout import marked_tags
from smlentf.tagfile.content import Mark
from smlentf.tagfile.journal import journals

NOTE = "have tags that smlentf guessed, which are not learned from"
_COLOURS = {"pink", "red", "orange", "yellow", "green", "aqua", "blue", "purple"}


class WrittenGuesses:
    """Knows every guess that the journal has written to each recording."""

    def __init__(self) -> None:
        self._journalled: defaultdict[str, list[tuple[str, Mark]]] = defaultdict(list)
        for journal in journals():
            for change in journal.read().changes.values():
                marks = [(name, after.mark) for name, after in change.after.items()]
                self._journalled[change.audio] += marks if change.audio else []
                self._journalled[change.path] += marks

    def _in_journal(self, path: str) -> list[tuple[str, Mark]]:
        if not self._journalled:
            return []
        # The path must do for a file that is gone, and for a journal with no hashes of the audio.
        by_audio = self._journalled.get(recording_of(path))
        return by_audio or self._journalled.get(real_path(path), [])

    def marks(self, path: str) -> dict[str, Mark]:
        """Return, by field, a mark with the guesses that a file has, or has ever been given."""
        in_file = [(at, mark) for at, _, mark in (file_tags(path) or KnownTags()).fields if mark]
        marks: dict[str, Mark] = {}
        for name, mark in (*self._in_journal(path), *in_file):
            earlier = marks.get(name, Mark())
            tags = tuple(dict.fromkeys(earlier.tags + mark.tags))
            marks[name] = Mark(tags, mark.separator or earlier.separator)
        return marks


def _is_here(start: str, paths: Sequence[str]) -> bool:
    """Tell whether a place exists. A server does only if one of its files can be reached."""
    own = (path for path in paths if start.startswith("//") and path.startswith(f"{start}/"))
    return os.path.lexists(next(own, start))


def foreign_paths_note(source: Collection) -> list[str]:
    """Return a warning if absolute paths start in a place that is not on this machine."""
    home = source.folder
    paths = (track.path for track in source.entries if not is_inside(track.path, home))
    outside = [plain(path).replace(os.sep, "/") for path in paths]
    starts = Counter("/".join(posixpath.dirname(path).split("/")[:3]) for path in outside)
    if not (
        absent := [
            start for start, _ in starts.most_common() if start and not _is_here(start, outside)
        ]
    ):
        return []
    return [
        f"{sum(starts[start] for start in absent)} path(s) seem to come from another machine; "
        f'say where they are here, as in --config "path_prefixes={absent[0]}=FOLDER".'
    ]


def source_of(
    path: Path, entries: list[Track], read: list[str], aliases: Aliases, *notes: str
) -> Collection:
    """Return a source in which each tag belongs to the field that holds it most often."""
    owned = (each for track in entries for each in track.labels if each.origin == "owner")
    uses = Counter((name_key(each.tag), each.field) for each in owned)
    fields = {key: field for (key, field), _ in reversed(uses.most_common())}
    source = Collection(str(path), entries=entries, row_per_tag=True, fields=fields, read=read)
    source.notes, source.written = list(filter(None, notes)), aliases.written
    return source


def read_files(path: Path, settings: Settings) -> Collection:
    """Read a folder or an audio file. A track's id is its path from the folder's own name on."""
    scan, reader = scan_sources([path]), FieldReader(chosen_fields(settings), settings)
    relative = cache(partial(os.path.relpath, start=plain(str(path.parent))))
    entries, unread = [], []
    for found in progress(scan.tracks, len(scan.tracks), "Reading tags"):
        folder, name = os.path.split(plain(found.path))
        track = Track(path_id(f"{relative(folder)}/{name}"), found.path)
        entries.append(reader.with_file_tags(track, tags := file_tags(track.path)))
        unread += [] if tags else [track.id]
    notes = [f"The tags of {len(unread)} file(s) cannot be read: {some(unread, 3)}."] * bool(unread)
    if sheets := scan.passed_over[".cue file(s)"]:
        notes.append(
            f"{sheets} cue sheet(s) are not read, so an album in one file counts as one track with "
            "that file's own tags; split it into tracks to tag each."
        )
    source = source_of(path, entries, reader.fields, reader.aliases, *notes)
    source.problems += [f"{failure}." for failure in scan.failures]
    return source


def read_listed(
    path: Path, settings: Settings, sources: Sequence[Path], to_tag: bool
) -> Collection:
    """Read a playlist as one tag. To learn from it, also read each file's artist, album and title.

    `sources` are all those of the command. MPD's paths start in the music folder, which may be one
    of them, or lie above the playlist.
    """
    files, streams = read_playlist(path, settings.encoding)
    place, reader = path.absolute(), FieldReader((), settings)
    others = [each.absolute() for each in sources if kind_of(each) == "playlist"]
    tag, *_ = unique_names([each.with_suffix("").parts[1:] for each in (place, *others)])
    labels = reader.aliases.labels([Label(tag, PLAYLIST)])
    music = [each.absolute() for each in sources if os.path.isdir(each)]  # noqa: PTH112
    listed = ListedFiles(settings.path_prefixes)
    start = listed.start(files, place.parent, [*music, *place.parents[1:3]])
    tracks = [
        relabelled(Track(*listed.find(start, each)), labels, [PLAYLIST], settings) for each in files
    ]
    if not to_tag:
        tracks = [reader.with_file_tags(track, file_tags(track.path)) for track in tracks]
    notes = [f"{path.name}: {streams} stream(s) are skipped."] * bool(streams)
    paths = (track.path for track in tracks)
    if tracks and is_inside(tracks[0].path, place.parent) and not any(map(os.path.lexists, paths)):
        notes.append(
            f"{path.name}: none of its files is found. If its paths start in your music folder, as "
            "MPD's do, name that folder as a source too."
        )
    return source_of(path, tracks, [PLAYLIST], reader.aliases, *notes)


def read_library(path: Path, settings: Settings, to_tag: bool) -> Collection:
    """Read a player's export. Unless `tag_columns` names it, a comment counts only inside /* */."""
    export, takes_all, notes = read_export(path), not settings.tag_columns, []
    tracks = [track for track in export.tracks if track.places]
    names = chosen_fields(settings, [*USUAL_FIELDS * to_tag, *["comment"] * takes_all])
    groupings = {name_key(track.fields.get("grouping", "")) for track in tracks} - {""}
    if takes_all and export.player == "Rekordbox" and groupings and groupings <= _COLOURS:
        names.remove("grouping")
        notes.append(
            "Its groupings are colour labels, and are read only if tag_columns names them."
        )
    reader = FieldReader([name for name in names if tracks and name in tracks[0].fields], settings)
    read, lists = list(reader.fields), defaultdict[str, list[Label]](list)
    if takes_all or PLAYLIST in map(field_named, settings.tag_columns):
        read.append(PLAYLIST)
        chosen = chosen_playlists(export.playlists, settings.playlists)
        for name, keys in chosen.items():
            for key in keys:
                lists[key] += reader.aliases.labels([Label(name, PLAYLIST)])
        tags = filter(None, map(reader.aliases.name, chosen))
        notes += playlist_notes(export.playlists, settings.playlists, tags)
    entries, folder, written = [], path.absolute().parent, WrittenGuesses()
    for track in tracks:
        places = [(path_id(at), locate(folder, at, settings.path_prefixes)) for at in track.places]
        place = next((each for each in places[1:] if os.path.lexists(each[1])), places[0])
        texts = {name: track.fields[name] for name in reader.fields}
        if takes_all and not marked_tags(texts["comment"]):
            del texts["comment"]
        marks = written.marks(place[1]) if any(texts.values()) else {}
        labels = [
            label
            for name, text in texts.items()
            for label in (reader.labels(name, (text,), marks.get(name)) if text else ())
        ]
        names_of_it = tidy(track.artist), tidy(track.album), tidy(track.title)
        entry = Track(*place, (), *names_of_it, facts=track.facts if to_tag else ())
        entries.append(relabelled(entry, labels + lists[track.key], read, settings))
    notes = [] if to_tag else notes
    if guessed := sum(any(each.origin == "guess" for each in t.labels) for t in entries):
        remedy = "To accept such a tag, answer yes to it in `smlentf review`"
        notes.append(f"{guessed} track(s) {NOTE}. {remedy}.")
    if others := len(export.tracks) - len(tracks):
        notes.append(f"{others} video(s), podcast(s) or stream(s) are skipped.")
    return source_of(
        path, entries, read, reader.aliases, *(f"{path.name}: {note}" for note in notes)
    )


def read_tagged(path: Path, settings: Settings) -> Collection:
    """Read the tracks of a tagged.parquet. Its tags are guesses, so they are left out."""
    from smlentf.library.tagged import read_rows

    entries = [
        Track(track, locate(path.absolute().parent, place, settings.path_prefixes))
        for rows in read_rows(path, ["track", "path"])
        for track, place in zip(rows["track"].to_pylist(), rows["path"].to_pylist())
    ]
    return source_of(path, entries, [], Aliases({}))
