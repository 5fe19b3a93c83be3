"""Define a label, a track, and a collection of tracks."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from smlentf.core.errors import SmlentfError
from smlentf.core.facts import Facts
from smlentf.core.limits import MIN_TRACKS
from smlentf.core.names import category_of, name_key

FIELDS = ("genre", "mood", "grouping", "comment")
USUAL_FIELDS = FIELDS[:3]  # These are read unless `tag_columns` names others.
RARE = 5  # A tag with fewer tracks can hardly be learned.
PLAYLIST = "playlist"  # This is the field of the tags that are named after playlists.
TAUGHT = "taught"  # This starts the name of the field of a tag that only answers have.
GENERAL = "tags"  # This is the home of a tag that has no other.


def home_of(tag: str, learned_in: str) -> tuple[str, str]:
    """Return the field that a tag belongs to, and its text there. `genre: rock` is a genre."""
    category, text = category_of(tag)
    if category and learned_in not in FIELDS:
        return category, text
    is_general = learned_in in ("", "tag") or learned_in.startswith(TAUGHT)
    return GENERAL if is_general else learned_in, tag


class Label(NamedTuple):
    """Says that a track has a tag or lacks it, in which field, and who says so."""

    tag: str
    field: str = ""
    origin: Literal["owner", "answer", "guess"] = "owner"
    is_true: bool = True
    grade: float = 1.0  # A graded tag has one even if it is too low to be true.


class Track(msgspec.Struct, frozen=True, dict=True, omit_defaults=True):
    """Describes a track. A tag that it has no label for is a no, unless it `is_unknown`."""

    id: str
    path: str = ""  # It is absolute, or empty if the collection has no audio.
    labels: tuple[Label, ...] = ()
    artist: str = ""
    album: str = ""
    title: str = ""
    fold: str = ""  # This comes from the user's `fold` or `split` column.
    row: int = 0
    blank: frozenset[str] = frozenset()  # The fields that say nothing of it.
    unknown: frozenset[str] = frozenset()  # The keys of further tags that nothing decides.
    facts: Facts = ()  # Such as its tempo. They are read only to tag or to search.
    # The answers that were written, and that its owner has edited away since. Each is the key of a
    # tag, whether it was a yes, and its place among the answers on that tag.
    overruled: frozenset[tuple[str, bool, int]] = frozenset()

    @cached_property
    def answers(self) -> dict[str, Label]:
        """Return a person's answers by the key of their tag."""
        return {name_key(each.tag): each for each in self.labels if each.origin == "answer"}

    @property
    def counted(self) -> list[Label]:
        """Return the labels that count: answers, and the owner's on other tags. No guess does."""
        own, answers = (each for each in self.labels if each.origin == "owner"), self.answers
        return [*(each for each in own if name_key(each.tag) not in answers), *answers.values()]

    @cached_property
    def tags(self) -> frozenset[str]:
        """Return the tags that a person has given it."""
        return frozenset(each.tag for each in self.counted if each.is_true)

    @property
    def weights(self) -> dict[str, float]:
        """Return the highest grade of each tag that has one."""
        rising = sorted(self.counted, key=lambda each: each.grade)
        return {each.tag: each.grade for each in rising if each.origin == "owner" or each.is_true}

    def is_unknown(self, key: str, field: str) -> bool:
        """Tell whether nothing decides a tag that it does not have, by the tag's key and field."""
        return (field in self.blank or key in self.unknown) and key not in self.answers


@dataclass
class Collection:
    """Holds what some sources list, the tracks that can be learned from, and notes on both."""

    source: str
    tracks: list[Track] = field(default_factory=list)  # Those with a tag or a no, in order of id.
    vocabulary: list[str] = field(default_factory=list)
    left_out: list[tuple[Track, str]] = field(default_factory=list)  # Each comes with the cause.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Any of these stops a run.
    has_split: bool = False  # Whether `fold` holds train and test, and not the names of folds.
    listeners: str = ""  # The folder of each listener's own labels, which CAL500 has.
    fields: dict[str, str] = field(default_factory=dict)  # The field of each tag, by its key.
    asked: frozenset[str] = frozenset()  # The keys of the tags with a column of yes and no.
    # For each taught tag's key, the questions that it chose: a percentile, and whether it was yes.
    questions: dict[str, list[tuple[float, bool]]] = field(default_factory=dict)
    presumed: frozenset[str] = frozenset()  # The lone tags whose blanks are assumed negative.
    stood_in: frozenset[str] = frozenset()  # Those, and any others whose blanks are read as no.
    written: frozenset[str] = frozenset()  # Every tag as the sources have it, before any alias.
    read: list[str] = field(default_factory=list)  # The fields that were looked at.
    answers_digest: str = ""  # A hash of the answers that were read, if there were any.
    # The heading that a table gives each field or name, and what joins the tags under it.
    columns: dict[str, tuple[str, str]] = field(default_factory=dict)
    # What the sources list, before `assemble`. These may repeat a track, or have no tags.
    entries: list[Track] = field(default_factory=list)
    row_per_tag: bool = False  # Whether it is usual for entries to repeat a track.

    def field_of(self, tag: str) -> str:
        return self.fields.get(name_key(tag), "")

    @property
    def tag_fields(self) -> dict[str, str]:
        """Return the field of each tag of the vocabulary, by the tag's key."""
        return {name_key(tag): self.field_of(tag) for tag in self.vocabulary}

    @property
    def has_unknown(self) -> bool:
        fields, keys = set(map(self.field_of, self.vocabulary)), set(map(name_key, self.vocabulary))
        return any(track.blank & fields or track.unknown & keys for track in self.tracks)

    @property
    def has_audio(self) -> bool:
        return any(track.path for track in self.tracks)

    @property
    def has_folds(self) -> bool:
        """Tell whether the table gives the folds, or a split."""
        return any(track.fold for track in self.tracks)

    @property
    def folder(self) -> Path:
        """Return the folder where its relative paths start."""
        return Path(self.source).parent

    def files(self) -> list[str]:
        """Return the audio file of every row, whether it is used or not."""
        return [track.path for track in (*self.tracks, *(track for track, _ in self.left_out))]

    def artists(self) -> set[str]:
        return {name_key(track.artist) for track in self.tracks if track.artist}

    def tag_counts(self) -> Counter[str]:
        return Counter(tag for track in self.tracks for tag in track.tags)

    def without(self, causes: dict[str, str]) -> "Collection":
        """Return the collection without some tracks. `causes` says why, by track id."""
        kept = [track for track in self.tracks if track.id not in causes]
        if len(kept) < MIN_TRACKS:
            examples = "".join(f"\n  {name}: {causes[name]}" for name in list(causes)[:3])
            raise SmlentfError(
                f"{self.source}: only {len(kept)} tagged tracks can be used; "
                f"at least {MIN_TRACKS} are needed.{examples}"
            )
        used = {tag for track in kept for tag in track.tags}
        gone = [(track, causes[track.id]) for track in self.tracks if track.id in causes]
        vocabulary = [tag for tag in self.vocabulary if tag in used]
        return replace(self, tracks=kept, vocabulary=vocabulary, left_out=self.left_out + gone)
