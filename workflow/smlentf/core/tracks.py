"""Tracks, and a collection of them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import MIN_TRACKS
from smlentf.core.names import name_key

RARE = 5  # A tag with fewer tracks can hardly be learned.
PLAYLIST = "playlist"  # The field of the tags that are named after playlists.
TAUGHT = "taught"  # Starts the name of the field of a tag that only decisions have.


@dataclass(frozen=True)
class Track:
    id: str
    path: str = ""  # Absolute; empty if the collection has no audio.
    tags: frozenset[str] = frozenset()
    weights: dict[str, float] = field(default_factory=dict)  # Grades; 1 for a tag with none.
    artist: str = ""
    title: str = ""
    fold: str = ""  # From the user's `fold` or `split` column.
    row: int = 0
    album: str = ""
    blank: frozenset[str] = frozenset()  # The fields that say nothing of it.
    unknown: frozenset[str] = frozenset()  # The keys of further tags that nobody has answered.
    yes: frozenset[str] = frozenset()  # Those of its tags that a decision gives it.
    no: frozenset[str] = frozenset()  # The keys of the tags that a decision denies it.

    def is_unknown(self, key: str, field: str) -> bool:
        """Of a tag that it does not have, by the tag's key and field."""
        return (field in self.blank or key in self.unknown) and key not in self.no


@dataclass
class Collection:
    source: str
    tracks: list[Track]  # Those with a tag or a "no", in order of id.
    vocabulary: list[str]
    left_out: list[tuple[Track, str]] = field(default_factory=list)  # With the cause.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Any of these stops a run.
    has_split: bool = False  # `fold` holds train and test, not folds' names.
    answers: str = ""  # A folder of each listener's answers.
    fields: dict[str, str] = field(default_factory=dict)  # Each tag's, by its key. Or else "".
    asked: frozenset[str] = frozenset()  # The keys of the tags with a column of yes and no.
    # For each taught tag's key, the questions that it chose: a percentile, and whether it was yes.
    questions: dict[str, list[tuple[float, bool]]] = field(default_factory=dict)
    presumed: frozenset[str] = frozenset()  # The lone tags for which blanks stand in for no.
    read: list[str] = field(default_factory=list)  # The fields that were looked at.

    def field_of(self, tag: str) -> str:
        return self.fields.get(name_key(tag), "")

    @property
    def has_unknown(self) -> bool:
        fields, keys = set(map(self.field_of, self.vocabulary)), set(map(name_key, self.vocabulary))
        return any(track.blank & fields or track.unknown & keys for track in self.tracks)

    @property
    def has_audio(self) -> bool:
        return any(track.path for track in self.tracks)

    @property
    def has_folds(self) -> bool:
        """Whether the table gives the folds, or a split."""
        return any(track.fold for track in self.tracks)

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return Path(self.source).parent

    def files(self) -> list[str]:
        """The audio of every row, used or not."""
        return [track.path for track in (*self.tracks, *(track for track, _ in self.left_out))]

    def artists(self) -> set[str]:
        return {name_key(track.artist) for track in self.tracks if track.artist}

    def tag_counts(self) -> Counter[str]:
        return Counter(tag for track in self.tracks for tag in track.tags)

    def without(self, causes: dict[str, str]) -> "Collection":
        """As if the table did not have these tracks. `causes` is by track id."""
        kept = [track for track in self.tracks if track.id not in causes]
        if len(kept) < MIN_TRACKS:
            raise SmlentfError(
                f"{self.source}: only {len(kept)} tagged tracks can be used; "
                f"at least {MIN_TRACKS} are needed."
            )
        used = {tag for track in kept for tag in track.tags}
        gone = [(track, causes[track.id]) for track in self.tracks if track.id in causes]
        vocabulary = [tag for tag in self.vocabulary if tag in used]
        return replace(self, tracks=kept, vocabulary=vocabulary, left_out=self.left_out + gone)


class Source(NamedTuple):
    """A table, a folder, a playlist or an export, before it is made a collection."""

    about: Collection  # With no tracks yet.
    entries: list[Track]  # They may repeat a track, or have no tags.
    row_per_tag: bool = False
