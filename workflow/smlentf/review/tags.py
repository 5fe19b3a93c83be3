"""List the tags that the page knows, rename one, and find where an album's answer goes."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.core.tracks import home_of
from smlentf.method.annotation import starter
from smlentf.review.answers import Renaming, checked_name
from smlentf.review.session import ReviewSession
from smlentf.tagging.search.search import with_synonyms


class TagSummary(NamedTuple):
    """Counts the tracks that a person has given a tag, and their answers on it."""

    tag: str
    tracks: int
    answers: int


def summaries(session: ReviewSession) -> list[TagSummary]:
    """Return every tag that a track, an answer or the model has, in order of name."""
    (snapshot, own_answers, _), taught = session.view, set(session.taught())
    library, of_renaming = snapshot.library, own_answers.of_renaming()
    given = Counter(tag for track in library.tracks for tag in track.tags)
    tracks = Counter(key for track in library.tracks for key in set(map(name_key, track.tags)))
    answers = Counter(key for track in library.tracks for key in track.answers)
    # A tag that the answers have taken from every track is deleted, though the model still has it.
    taught |= {name_key(tag) for tag, field in library.tags_in_use() if field}
    known = [
        tag
        for tag in (session.applied.vocabulary if session.applied else ())
        if name_key(tag) not in taught or not session.was_answered(tag)
    ]
    said = (each for _, each in library.answers_by_track if each.answer != "skip")
    spelt = [
        *(each.tag for each in said if each[1:4] not in of_renaming),
        *known,
        *(tag for tag, _ in reversed(given.most_common())),
    ]
    names = sorted({name_key(tag): tag for tag in spelt}.items())
    return [TagSummary(tag, tracks[key], answers[key]) for key, tag in names]


def rename(session: ReviewSession, old: str, new: str, dry_run: bool = False) -> Renaming:
    """Rename a tag, or merge it into one that exists."""
    (snapshot, answers, _), new = session.view, checked_name(new)
    spellings = {name_key(each.tag): each.tag for each in summaries(session)}
    if name_key(new) != name_key(old):
        in_use = snapshot.library.tags_in_use()
        fields = {field for tag, field in in_use if name_key(tag) == name_key(old)}
        # An answer has no field, so a new name would be written into the grouping.
        own = fields & {"genre", "mood"}
        if (
            session.is_table
            and sum(bool(joiner) for _, joiner in snapshot.library.about.columns.values()) > 1
        ):
            own = fields - {"", "grouping"}
        if own and name_key(new) not in spellings:
            raise SmlentfError(
                f"“{old}” is in the field {min(own)}, so here it can only be merged into a "
                "tag that exists. To give it a new name, see “Renaming, merging and deleting” in "
                "the manual."
            )
        new = spellings.get(name_key(new), new)
    return answers.rename(old, new, dry_run)


def open_on_the_album(session: ReviewSession, row: int, tag: str) -> list[int]:
    """Return the other tracks of an album on which an answer would overrule nothing of a person's.

    That leaves out those with a yes or a no on the tag, and those with a tag that it would replace.
    """
    snapshot, model = session.view.snapshot, session.applied
    library, is_decided = snapshot.library, np.any(with_synonyms(snapshot.library, tag), axis=0)
    fields = dict(zip(map(name_key, model.vocabulary), model.fields)) if model else {}

    def home(name: str, field: str = "") -> str:
        word = starter.column_of(name) if session.starter else None
        usual = "" if word is None else starter.WORDS[word].field
        key = name_key(name)
        return home_of(
            name, field or library.usual_fields.get(key) or usual or fields.get(key, "")
        )[0]

    def has_a_rival(other: int) -> bool:
        own = (each for each in library.tracks[other].counted if each.is_true)
        return any(home(each.tag, each.field) == home(tag) for each in own)

    others = [other for other in snapshot.album_of(row) if other != row and not is_decided[other]]
    if others and library.holds_one_value(home(tag)):
        return [other for other in others if not has_a_rival(other)]
    return others
