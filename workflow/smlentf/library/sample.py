"""Take from a library that is open for tagging as much as can be learned from quickly."""

import os
import zlib
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from smlentf.core.limits import MAX_TAG_LETTERS
from smlentf.core.names import name_key
from smlentf.core.tracks import PLAYLIST, TAUGHT, Label, Track
from smlentf.library.aliases import Aliases
from smlentf.library.index import recording_of
from smlentf.library.library import Library
from smlentf.library.playlist import is_our_playlist
from smlentf.library.readers import source_of
from smlentf.library.scan import kind_of
from smlentf.method.annotation.starter import column_of

MOST_TRACKS, MOST_TAGS = 10_000, 500
_SAME_MUSIC = 0.9  # The share of a tag's answers that must be on a library's own tracks.


def _sampled(tracks: Sequence[Track]) -> list[Track]:
    """Return the tracks with answers, and then one of each album and set of tags in turn."""
    taken, turns = Counter[object](), {}
    # A hash orders them, so that a new track changes the sample very little.
    shuffled = sorted(tracks, key=lambda track: zlib.crc32(os.fsencode(track.path)))
    for track in shuffled:
        taken[kind := (track.artist, track.album, track.tags)] += 1
        turns[track.id] = 0 if track.answers else taken[kind]
    return sorted(shuffled, key=lambda track: turns[track.id])[:MOST_TRACKS]


def _learnable(tracks: Sequence[Track]) -> set[str]:
    """Return the keys of the tags with answers, and of the commonest ones that some track lacks."""
    uses = Counter(key for track in tracks for key in set(map(name_key, track.tags)))
    keys = (key for key in uses if uses[key] < len(tracks) and len(key) <= MAX_TAG_LETTERS)
    commonest = sorted(keys, key=lambda key: (-uses[key], key))[:MOST_TAGS]
    return {*commonest, *(key for track in tracks for key in track.answers)}


def our_playlists(library: Library) -> set[str]:
    """Return the keys of the names of the playlists among the sources that smlentf has written."""
    lists = (path for path in library.sources if kind_of(path, "files") == "playlist")
    return {name_key(path.stem) for path in lists if path.is_file() and is_our_playlist(path)}


def as_taught(track: Track, our_lists: Collection[str]) -> Track:
    """Return a track with only what its owner has said, the same before a write as after it."""

    def is_ours(label: Label) -> bool:
        if label.field == PLAYLIST:
            return name_key(label.tag) in our_lists
        is_taught = label.field == "grouping" or column_of(label.tag, label.field) is not None
        return is_taught and name_key(label.tag) in track.answers

    own = [each for each in track.labels if each.origin == "owner" and not is_ours(each)]
    emptied = {each.field for each in track.labels if each.field} - {each.field for each in own}
    labels = (*own, *track.answers.values())
    return replace(track, id=track.path, fold="", labels=labels, blank=track.blank | emptied)


def answered_elsewhere(library: Library) -> list[Track]:
    """Return the files that have answers, and that no source of the library names."""
    if not library.answers:
        return []
    here = {each.audio for _, each in library.answers_by_track} | {t.path for t in library.tracks}
    others = (each for each in library.answers if here.isdisjoint((each.audio, each.path)))
    paths = {each.path for each in others if each.audio and recording_of(each.path) == each.audio}
    return [Track(path, path, blank=frozenset(library.about.read)) for path in sorted(paths)]


def _forget_foreign_questions(sample: Library, library: Library) -> None:
    """Drop the questions on other music, since they cannot say how common a tag is here."""
    asked = Counter(name_key(each.tag) for each in library.answers)
    here = Counter(name_key(each.tag) for each in {each for _, each in library.answers_by_track})
    collection = sample.collection
    for key in asked:
        if here[key] < _SAME_MUSIC * asked[key] and collection.field_of(key).startswith(TAUGHT):
            collection.questions[key] = []


def sample_to_learn(library: Library, cores: int) -> Library:
    """Return a library of the same music within the limits, whose tracks go by their paths."""
    our_lists = our_playlists(library)
    by_path = {track.path: track for track in library.tracks if track.path}
    tracks = [as_taught(track, our_lists) for track in by_path.values()]
    labelled = _sampled([track for track in tracks if track.labels])
    tracks = [*labelled, *(track for track in tracks if not track.labels)]
    keys = _learnable(tracks)
    entries = [
        replace(track, labels=tuple(each for each in track.labels if name_key(each.tag) in keys))
        for track in tracks
    ]
    entries += answered_elsewhere(library)
    about = library.about
    source = source_of(about.folder, entries, list(about.read), Aliases({}))
    source.asked = about.asked
    sample = Library(source, library.settings, cores)
    _forget_foreign_questions(sample, library)
    return sample
