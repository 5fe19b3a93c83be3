"""Describe tracks for the page: their names, their tags, and what Apply would do to them."""

from collections.abc import Sequence
from typing import Any

from smlentf.core.names import name_key
from smlentf.review.changes import described_fields
from smlentf.review.queue import plans
from smlentf.review.session import ReviewSession
from smlentf.review.snapshot import Snapshot
from smlentf.tagging.writing.left_out import without_words, words_of
from smlentf.tagging.writing.planned import Planned

Json = dict[str, Any]


def names_of(snapshot: Snapshot, row: int) -> Json:
    """Return what names a track in any list."""
    track = snapshot.library.tracks[row]
    return {
        "track": snapshot.keys[row],
        "title": snapshot.title(row),
        "artist": track.artist,
        "album": track.album,
        "seconds": float(snapshot.seconds[row]),
    }


def _plans(session: ReviewSession, rows: Sequence[int]) -> dict[int, Planned]:
    return dict(plans(session.view.snapshot, session.tagger(), rows)) if session.applied else {}


def _with_tags(snapshot: Snapshot, row: int, planned: Planned | None) -> Json:
    """Return a track's names, its own tags, and the guesses that it will hold after Apply."""
    track = snapshot.library.tracks[row]
    own = {name_key(tag): tag for tag in sorted(track.tags)}
    written = [each.tag for each in track.labels if each.origin == "guess"]
    guessed = [each.tag.name for each in planned.guesses] if planned else written
    by_key = {name_key(tag): tag for tag in guessed}
    guesses = [tag for key, tag in by_key.items() if key not in (*own, *track.answers)]
    return names_of(snapshot, row) | {"own": list(own.values()), "guesses": guesses}


def described(session: ReviewSession, rows: Sequence[int]) -> list[Json]:
    """Return the names and the tags of some tracks."""
    snapshot, planned = session.view.snapshot, _plans(session, rows)
    return [_with_tags(snapshot, row, planned.get(row)) for row in rows]


def with_its_plan(session: ReviewSession, row: int, tag: str) -> Json:
    """Describe a track, with all that Apply would change in it, and what becomes of one tag.

    `changes` is None if there is no model yet to plan with.
    """
    snapshot, planned = session.view.snapshot, _plans(session, [row]).get(row)
    about = _with_tags(snapshot, row, planned) | {"tag": tag, "changes": None, "fate": None}
    if planned is None:
        return about
    left_out, heading = session.left_out.get(), snapshot.destination(session.tagger()).heading_of
    spellings = (each.word for each in planned.guesses if name_key(each.tag.name) == name_key(tag))
    keys = set(map(name_key, [tag, *spellings]))
    left = without_words(planned, left_out.words)
    if snapshot.keys[row] in left_out.tracks:
        left.after = left.before
    fates = (
        word._asdict() | {"field": heading(field)}
        for field in left.before | left.after
        for word in words_of(left, field)
        if name_key(word.text) in keys
    )
    return about | {
        "changes": described_fields(left, left, heading),
        "fate": next(fates, None),
        "isBehind": bool(snapshot.library.answers) and not session.is_up_to_date,
    }
