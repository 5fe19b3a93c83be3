"""List what a library teaches, and tell whether that has changed enough to be learned again."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from smlentf.core.files import digest
from smlentf.core.names import name_key
from smlentf.library.index import recording_of
from smlentf.library.library import Library
from smlentf.library.sample import as_taught, our_playlists

_QUICK = 1000  # So many tracks are learned in a few seconds, so every change to them counts.
_NOTICEABLE = 0.1  # Of the albums that have a tag.
_FEWEST_ALBUMS = 2  # A threshold is set by holding albums out, so one gives no tag to write.
_Said = tuple[str, str, bool]  # A tag, its field, and whether the track has it.
_BLANK: _Said = "", "", False  # This stands for a track that has no label.


class Lesson(NamedTuple):
    """Holds what one track teaches."""

    path: bytes
    artist: str
    album: str
    tags: tuple[_Said, ...]
    details: str  # A hash of its labels and blanks, and in a small library of its audio too.


def lessons_of(library: Library, with_blanks: bool) -> list[Lesson]:
    """List the tracks that have labels and, `with_blanks`, those that stand in for a no."""
    our_lists, lessons = our_playlists(library), []
    taught: dict[object, tuple[tuple[_Said, ...], str] | None] = {}
    for track in library.tracks:
        if (kind := (track.labels, track.blank, track.unknown)) not in taught:
            own, taught[kind] = as_taught(track, our_lists), None
            if own.labels or with_blanks:
                said = {(each.tag, each.field, each.is_true) for each in own.counted}
                tags = tuple(sorted(said)) or (_BLANK,)
                taught[kind] = tags, digest(own.labels, sorted(own.blank), sorted(own.unknown))
        if track.path and (found := taught[kind]):
            lessons.append(Lesson(os.fsencode(track.path), track.artist, track.album, *found))
    if len(lessons) > _QUICK:
        return lessons
    return [
        each._replace(details=each.details + recording_of(os.fsdecode(each.path)))
        for each in lessons
    ]


def _albums_by_tag(lessons: Sequence[Lesson]) -> set[tuple[_Said, str, str | bytes]]:
    albums = {(each.tags, each.artist, each.album or each.path) for each in lessons}
    return {(tag, artist, album) for tags, artist, album in albums for tag in tags}


def can_wait(learned: Sequence[Lesson], present: Sequence[Lesson], asked: Collection[str]) -> bool:
    """Tell whether a tagger still serves, since no tag has changed on more than a few albums.

    A tag that is gone must not be written again, and for one that is `asked` for, one album counts.
    """
    if learned == present:
        return True
    if min(len(learned), len(present)) <= _QUICK:
        return False
    before, now = _albums_by_tag(learned), _albums_by_tag(present)
    had, has, changes = (Counter(tag for tag, _, _ in each) for each in (before, now, before ^ now))
    return had.keys() <= has.keys() and all(
        count < max(1 if name_key(tag[0]) in asked else _FEWEST_ALBUMS, _NOTICEABLE * had[tag])
        for tag, count in changes.items()
    )


def changed_artists(learned: Sequence[Lesson], present: Sequence[Lesson]) -> dict[str, str]:
    """Return a hash of what each artist teaches now, by their key, if that has changed."""
    changed = {each.artist for each in set(learned).symmetric_difference(present)}
    by_artist: dict[str, list[Lesson]] = {name_key(artist): [] for artist in changed}
    for each in present if changed else ():
        by_artist.get(name_key(each.artist), []).append(each)
    return {artist: digest(repr(lessons)) for artist, lessons in by_artist.items()}
