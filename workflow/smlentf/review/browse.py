"""Find tracks for the page's Browse, and save a list of them as a playlist."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import SmlentfError, did_you_mean, some
from smlentf.core.files import stamp
from smlentf.core.guard import Output, guard
from smlentf.core.names import name_key, tidy
from smlentf.library.playlist import PlaylistEntry, is_our_playlist, write_playlist
from smlentf.review.queue import guesses
from smlentf.review.session import ReviewSession
from smlentf.review.tags import summaries
from smlentf.tagging.search.playlists import Limits
from smlentf.tagging.search.search import Query, Search

_LONGEST_NAME = 200  # In bytes.


class Listing(NamedTuple):
    """Holds the best tracks with their scores, and how many tracks passed the filters."""

    scores: dict[int, float]
    total: int


def _by_answers(session: ReviewSession, tags: Sequence[str]) -> list[str]:
    """Return the tags that the answers rank better than the model, which has not learned them."""
    view, model = session.view, session.applied
    known = set(map(name_key, model.vocabulary if model else ()))
    if not session.is_up_to_date:
        known -= set(session.taught())
    if session.starter:
        own = set(map(name_key, session.model.vocabulary if session.model else ()))
        known -= {name_key(each.tag) for each in view.snapshot.library.answers} - own
    found = [tag for tag in tags if name_key(tag) not in known]
    for tag in found:
        if not view.learner.can_ask(tag):
            advice = did_you_mean(tag, (each.tag for each in summaries(session)), cutoff=0.75)
            raise SmlentfError(f"There is no tag {tag!r}.{advice or ' You can teach it.'}")
    return found


def browse(session: ReviewSession, query: Query, text: str, limits: Limits) -> Listing:
    """Rank the tracks that have some words in their names. An empty query keeps their order."""
    snapshot, _, learner = session.view
    query.check_sides(name_key)
    wanted = [*query.tags, *query.without]
    taught = {tag: learner.chances(tag) for tag in _by_answers(session, wanted)}
    rows = snapshot.scored(session.tagger()) if len(taught) < len(wanted) else snapshot.rows
    search = Search(rows, query, taught, snapshot.similarity, snapshot.with_words(text))
    chosen = search.best(limits._replace(one_copy=bool(wanted or query.like)))
    scores = {search.track_numbers[each.track]: each.score for _, each in chosen}
    return Listing(scores, search.candidates)


def tags_of(session: ReviewSession, tracks: Sequence[int]) -> dict[int, dict[str, list[str]]]:
    """Return each track's own tags, and the guesses that it will hold after Apply."""
    snapshot, found = session.view.snapshot, {}
    new = dict(guesses(snapshot, session.tagger(), tracks)) if session.applied else {}
    for number in tracks:
        track = snapshot.library.tracks[number]
        own = {name_key(tag): tag for tag in sorted(track.tags)}
        written = [each.tag for each in track.labels if each.origin == "guess"]
        planned = [each.tag.name for each in new[number]] if number in new else written
        guessed = {name_key(tag): tag for tag in planned}
        others = [tag for key, tag in guessed.items() if key not in (*own, *track.answers)]
        found[number] = {"own": list(own.values()), "guesses": others}
    return found


def playlist_file(session: ReviewSession, name: str) -> Path:
    """Return where a playlist of this name goes, or raise an error if it cannot be saved there."""
    name = re.sub(r"\.m3u8?$", "", tidy(name), flags=re.IGNORECASE)
    is_short = 0 < len(name.encode(errors="replace")) <= _LONGEST_NAME
    if not is_short or re.search(r'[/\\:*?"<>|]|^\.', name):
        raise SmlentfError(
            'Give the playlist a short name, with no slash and none of : * ? " < > |.'
        )
    first = session.sources[0]
    path = (first if first.is_dir() else first.parent) / f"{name}.m3u8"
    output = Output(path, "a playlist", "choose another name", is_our_playlist)
    guard([output], session.sources, force=False)
    return path


def save_playlist(session: ReviewSession, path: Path, tracks: Sequence[int]) -> None:
    """Write exactly these tracks, in this order."""
    snapshot = session.view.snapshot
    own = ((snapshot.library.tracks[track], snapshot.seconds[track]) for track in tracks)
    entries = [PlaylistEntry(t.path, t.artist, t.title, float(seconds)) for t, seconds in own]
    if gone := [each.title or Path(each.file).stem for each in entries if not stamp(each.file)]:
        raise SmlentfError(
            f"Nothing was saved, since these have moved: {some(gone)}. Take them off the list."
        )
    write_playlist(path, entries, session.sources)
