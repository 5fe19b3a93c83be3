"""A collection, and the policies that make one out of a table's entries."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from smlentf.core.errors import SmlentfError, some
from smlentf.core.limits import MAX_TAGS, MAX_TRACKS, MIN_TRACKS
from smlentf.core.settings import Settings

RARE = 5  # A tag with fewer tracks can hardly be learned.


def tidy(text: str) -> str:
    """One form for accents, single spaces, and no invisible characters."""
    if not text.isprintable():
        text = "".join(
            " " if c.isspace() else c
            for c in text
            if c.isspace() or (c not in "\ufeff\u200b" and unicodedata.category(c) != "Cc")
        )
    return " ".join(unicodedata.normalize("NFC", text).split())


def name_key(text: str) -> str:
    """Equal for names that differ only in case, spacing and the width of letters."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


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


@dataclass
class Collection:
    source: str
    tracks: list[Track]  # The tagged ones, in order of id.
    vocabulary: list[str]
    left_out: list[tuple[Track, str]] = field(default_factory=list)  # With the cause.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Any of these stops a run.
    has_split: bool = False  # `fold` holds train and test, not folds' names.
    answers: str = ""  # A folder of each listener's answers.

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


def _merge_repeats(entries: list[Track], collection: Collection, expected: bool) -> list[Track]:
    by_id: dict[str, Track] = {}
    for entry in entries:
        first = by_id.setdefault(entry.id, entry)
        if first is entry:
            continue
        for what in ("path", "fold", "artist"):
            one, other = getattr(first, what), getattr(entry, what)
            if (
                one
                and other
                and (one != other if what == "path" else name_key(one) != name_key(other))
            ):
                remedy = (
                    "correct one, or rename the `track` column if it is not an id"
                    if what == "path"
                    else "correct one"
                )
                collection.problems.append(
                    f"{collection.source}, rows {first.row} and {entry.row}: "
                    f"the track {entry.id!r} has a different {what} in each; {remedy}."
                )
        by_id[entry.id] = replace(
            first,
            tags=first.tags | entry.tags,
            weights={
                tag: max(first.weights.get(tag, 0), entry.weights.get(tag, 0))
                for tag in first.weights | entry.weights
            },
            **{
                what: max(getattr(first, what), getattr(entry, what))
                for what in ("path", "artist", "title", "fold")
            },
        )
    if len(by_id) < len(entries) and not expected:
        repeated = sorted(
            track for track, rows in Counter(entry.id for entry in entries).items() if rows > 1
        )
        collection.notes.append(
            f"{len(repeated)} repeated track(s) merged, with the tags of all their rows: "
            f"{some(repeated)}."
        )
    return [by_id[track] for track in sorted(by_id)]


def _respelt(entries: list[Track], collection: Collection) -> list[Track]:
    """Give each tag its commonest spelling."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tag, uses in Counter(tag for entry in entries for tag in entry.weights).items():
        spellings[name_key(tag)][tag] = uses
    common = {
        tag: max(sorted(uses), key=uses.__getitem__) for uses in spellings.values() for tag in uses
    }
    merged = sorted({usual for tag, usual in common.items() if tag != usual})
    if not merged:
        return entries
    collection.notes.append(
        f"{len(merged)} tag(s) written in several letter cases were merged: {some(merged)}."
    )
    return [
        replace(
            entry,
            tags=frozenset(common[tag] for tag in entry.tags),
            weights={
                common[tag]: weight
                for tag, weight in sorted(entry.weights.items(), key=lambda item: item[1])
            },
        )
        for entry in entries
    ]


def _vocabulary(tracks: Iterable[Track], collection: Collection, settings: Settings) -> list[str]:
    counts = Counter(tag for track in tracks for tag in track.tags)
    commonest = sorted(counts, key=lambda tag: (-counts[tag], name_key(tag)))
    kept = [tag for tag in commonest if counts[tag] >= settings.min_tag_tracks][: settings.top_tags]
    if len(kept) < len(counts):
        collection.notes.append(
            f"{len(counts) - len(kept)} tag(s) left out by min_tag_tracks or top_tags."
        )
    if rare := [tag for tag in kept[::-1] if counts[tag] < RARE]:
        collection.notes.append(
            f"{len(rare)} tag(s) have fewer than {RARE} tracks and can hardly be learned "
            f"(min_tag_tracks={RARE} leaves them out): {some(rare, 3)}."
        )
    return sorted(kept, key=name_key)


def assemble(
    collection: Collection,
    entries: list[Track],
    settings: Settings,
    *,
    row_per_tag: bool = False,
) -> Collection:
    """Fill an empty collection from entries, which may repeat a track or have no tags."""
    tracks = _merge_repeats(_respelt(entries, collection), collection, row_per_tag)
    collection.vocabulary = _vocabulary(tracks, collection, settings)
    known = frozenset(collection.vocabulary)
    untagged: list[Track] = []
    for track in tracks:
        if not known.issuperset(track.weights):
            track = replace(
                track,
                tags=track.tags & known,
                weights={tag: weight for tag, weight in track.weights.items() if tag in known},
            )
        (collection.tracks if track.tags else untagged).append(track)
    if untagged:
        collection.left_out += [(track, "has no tags") for track in untagged]
        collection.notes.append(
            f"{len(untagged)} untagged track(s) left out: "
            f"{some([track.id for track in untagged], 3)}."
        )
    for failed, problem in (
        (
            len(tracks) > MAX_TRACKS,
            f"{len(tracks):,} tracks, past the limit of {MAX_TRACKS:,}; use a part of it",
        ),
        (
            len(known) > MAX_TAGS,
            f"{len(known):,} tags, past the limit of {MAX_TAGS:,}; set top_tags or min_tag_tracks",
        ),
        (
            len(collection.tracks) < MIN_TRACKS,
            f"{len(collection.tracks)} tagged track(s); tag at least {MIN_TRACKS}",
        ),
        (
            len(known) == 1,
            "only one tag, so nothing to tell apart; check tag_columns and tag_separator",
        ),
    ):
        if failed:
            collection.problems.append(f"{collection.source}: has {problem}.")
    return collection
