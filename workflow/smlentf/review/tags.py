"""List the tags that the page knows, and rename, merge or delete one."""

from collections import Counter
from typing import NamedTuple

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.review.answers import checked_name
from smlentf.review.session import ReviewSession


class TagSummary(NamedTuple):
    """Counts the tracks that a person has given a tag, and their answers on it."""

    tag: str
    tracks: int
    answers: int


def summaries(session: ReviewSession) -> list[TagSummary]:
    """Return every tag that a track has or that the model can give, in order of name."""
    library, taught = session.view.snapshot.library, set(session.taught())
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
    spelt = [*known, *(tag for tag, _ in reversed(given.most_common()))]
    names = sorted({name_key(tag): tag for tag in spelt}.items())
    return [TagSummary(tag, tracks[key], answers[key]) for key, tag in names]


def rename(session: ReviewSession, old: str, new: str) -> int:
    """Rename a tag, or merge it into one that exists. Return how many files Apply must change."""
    (snapshot, answers, _), new = session.view, checked_name(new)
    spellings = {name_key(each.tag): each.tag for each in summaries(session)}
    if name_key(new) != name_key(old):
        in_use = snapshot.library.tags_in_use()
        fields = {field for tag, field in in_use if name_key(tag) == name_key(old)}
        # An answer has no field, so a new name would be written into the grouping.
        if (own := fields & {"genre", "mood"}) and name_key(new) not in spellings:
            raise SmlentfError(
                f"“{old}” is a {min(own)} in your library, so here it can only be merged into a "
                "tag that exists. To give it a new name, see “Renaming, merging and deleting” in "
                "the manual."
            )
        new = spellings.get(name_key(new), new)
    return answers.rename(old, new)
