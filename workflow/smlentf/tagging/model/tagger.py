"""Apply a model to the tracks of a library."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Context, Scores, State, Views, context_of, take
from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.core.tracks import PLAYLIST, Track
from smlentf.library.analysis import TrackFeatures
from smlentf.library.answers import with_answers_of
from smlentf.library.library import Library
from smlentf.systems.configure import Values, input_files, part_files, portable, resolve
from smlentf.systems.selection import lacking_table
from smlentf.tagging.model.choosing import AllowedTags, Tag, TagOptions
from smlentf.tagging.model.doubts import NO_DOUBT
from smlentf.tagging.model.loading import system_of
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.timeline import Timeline, sets_to_window, timeline_of

log = logging.getLogger(__name__)
TRACKS_AT_ONCE = 256
_MOST_STORED = 2**25  # More scores than these are not held in memory only to be stored.
_LAYOUT = 4  # Raise it when the stored scores get other arrays.
ADJUSTABLE = (
    *TAG_SETTINGS,
    *("encoding", "path_prefixes", "ranking", "context", "decisions", "listen_seconds"),
    *("value_separator", "weights"),
)
_OTHER_SIZE = "has features of another size than the model's; use the same kind as in training"


class Tagged(NamedTuple):
    """Holds a track's chosen tags, and the probability or score of every tag of the model."""

    track: Track
    tags: list[Tag]
    likely: Array
    thresholds: Array  # From these up, each tag is trusted on this track.
    gains: Sequence[dict[str, float]] = ()  # If explained: what the context added to each tag.
    doubt: int = NO_DOUBT
    by_starter: Array | None = None  # The probability of every starter word.


class Batch(NamedTuple):
    """Holds some tracks, their features one by one and side by side, and their scores."""

    tracks: list[Track]
    features: list[TrackFeatures]  # These and the views are empty if the scores were stored.
    views: Views
    by_sound: Scores
    doubts: Array
    by_starter: Array


def settings_for(model: Model, given: Values) -> Settings:
    """Return the settings that a model is applied with: its own, and the answers beside it."""
    values = {**portable(model.header.settings), "ranking": "likely", **given}
    settings = resolve(values, with_preset=False)  # These name no collection, and mean no demo.
    adjustable = [*ADJUSTABLE, *part_files(settings)]
    if not model.header.tracks:  # The starter is yet to learn from a library.
        adjustable.append("min_precision")
    if fixed := [name for name in given if name not in adjustable]:
        raise SmlentfError(
            f"{fixed[0]} cannot be changed for a trained model; only {', '.join(adjustable)} can."
        )
    if need := lacking_table(system_of(model.header, settings)):
        raise SmlentfError(f"{model.path or model}: this model needs {need}, with --config.")
    return with_answers_of(model.path, settings)


class Tagger:
    """Joins a model, the settings that it is applied with, and a library."""

    def __init__(self, model: Model, settings: Settings, library: Library) -> None:
        self.model, self.settings, self.library = model, settings, library
        self.parts = system_of(model.header, settings).features
        self.protected_paths = [model.path, *input_files(settings)]
        self.uses_context = settings.context is not False and model.header.uses_context

    @classmethod
    def open(cls, model: Model, settings: Settings, paths: Sequence[Path], cores: int) -> "Tagger":
        """Open some sources for a model to tag or to search."""
        parts = system_of(model.header, settings).features
        library = Library.open(settings, paths, cores, model.fields).prepared_for(parts)
        for note in library.lost_answers():
            log.warning("%s", note)
        return cls(model, settings, library)

    @cached_property
    def fields(self) -> dict[str, str]:
        """Return the library's field for each of the model's tags that it has one for, by key."""
        about, own = (
            self.library.about,
            zip(map(name_key, self.model.vocabulary), self.model.fields),
        )
        return about.fields | {key: at for key, at in own if at in {*about.read} - {"", PLAYLIST}}

    def context(self, tracks: Sequence[Track]) -> Context:
        """Return what the library knows of some tracks beside their sound."""
        return context_of(tracks, self.model.vocabulary, self.fields)

    def undecided(self, tracks: Sequence[Track]) -> tuple[Array, Array]:
        """Return, for each track and tag, whether no source says yes or no, and whether one has it.

        A track in one playlist may suit another as well, so playlists say no to nothing.
        """
        fields = {key: field for key, field in self.fields.items() if field != PLAYLIST}
        _, _, positive, known = context_of(tracks, self.model.vocabulary, fields)
        return ~known, positive

    def features(self, tracks: Sequence[Track]) -> Iterator[tuple[Track, TrackFeatures]]:
        """Yield the tracks that the model can take, each with its features."""
        for track, found in self.library.features(self.parts, tracks):
            if self.model.takes(found.views):
                yield track, found
            else:
                self.library.fail(track, _OTHER_SIZE)

    def batches(self, tracks: Sequence[Track]) -> Iterator[Batch]:
        """Yield the usable tracks with their scores by sound, a few at a time."""
        usable = self.features(tracks)
        while batch := list(islice(usable, TRACKS_AT_ONCE)):
            features = [each for _, each in batch]
            views, by_sound = self.model.predict(features)
            judged = by_sound, self.model.doubts(views), self.model.by_starter(views)
            yield Batch([track for track, _ in batch], features, views, *judged)

    def _new_scores(self, tracks: Sequence[Track], rows: list[int]) -> Iterator[State]:
        row_of = {tracks[row].id: row for row in rows}
        for batch in self.batches([tracks[row] for row in rows]):
            yield {
                "track": np.array([row_of[track.id] for track in batch.tracks]),
                "scores": batch.by_sound.ranked_by("likely").astype(np.float32),
                "doubts": batch.doubts,
                "by_starter": batch.by_starter,
                "has_warning": np.array([each.has_warning for each in batch.features]),
            }

    def scores(self, tracks: Sequence[Track]) -> Iterator[State]:
        """Yield the usable tracks' probabilities by sound, or else their scores, and store them.

        They are in the array `scores`, and `track` has each row's place among the `tracks`.
        """
        new: set[int] = set()

        def compute(rows: list[int]) -> Iterator[State]:
            new.update(rows)
            return self._new_scores(tracks, rows)

        for found in self.library.cached(
            self.parts, tracks, compute, self.model.cache_key, _LAYOUT
        ):
            damaged = [row for row in found["track"][found["has_warning"]] if row not in new]
            if damaged:  # Loading their features repeats the warnings.
                deque(self.features([tracks[row] for row in damaged]), maxlen=0)
            yield found

    def _stored_batches(self, tracks: Sequence[Track]) -> Iterator[Batch]:
        for found in self.scores(tracks):
            for start in range(0, len(found["track"]), TRACKS_AT_ONCE):
                rows = take(found, slice(start, start + TRACKS_AT_ONCE))
                values = rows["scores"].astype(float)
                by_sound = Scores(values, values if self.model.header.probabilities else None)
                usable = [tracks[row] for row in rows["track"].tolist()]
                yield Batch(usable, [], {}, by_sound, rows["doubts"], rows["by_starter"])

    def timelines(self, tracks: Sequence[Track]) -> Iterator[tuple[Track, Timeline]]:
        """Yield the usable tracks, each with its scores over time."""
        system = self.model.system
        for track, windows in self.library.windows(sets_to_window(system), tracks):
            yield track, timeline_of(self.model.scores, windows)

    def choose(
        self, batch: Batch, options: TagOptions, allowed: AllowedTags | None = None
    ) -> Iterator[Tagged]:
        """Yield each track of a batch with its tags, given its context and its answers."""
        model, (tracks, _, views, by_sound, doubts, by_starter) = self.model, batch
        context = self.context(tracks) if self.uses_context else None
        scores = model.in_context(by_sound, context)
        answers = model.answer_signs(tracks)
        found = model.choose(scores, options, views, context, allowed, answers, doubts)
        gains = model.gains(by_sound, context) if context and options.explain else {}
        column = {tag: at for at, tag in enumerate(model.vocabulary)}
        likely = scores.ranked_by("likely")
        thresholds = np.broadcast_to(model.thresholds(context), likely.shape)
        for row, (track, tags) in enumerate(zip(tracks, found)):
            columns = [column[tag.name] for tag in tags] if gains else []
            by_tag = [
                {name: float(each[row, at]) for name, each in gains.items()} for at in columns
            ]
            judged = by_tag, int(doubts[row]), by_starter[row]
            yield Tagged(track, tags, likely[row], thresholds[row], *judged)

    def tag(
        self,
        tracks: Sequence[Track],
        options: TagOptions,
        allowed: Callable[[Sequence[Track]], AllowedTags] | None = None,
    ) -> Iterator[Tagged]:
        """Yield the usable tracks with their tags. `allowed` says which some tracks may get."""
        is_plain = options.ranking == "likely" and not options.explain
        may_store = is_plain and len(tracks) * len(self.model.vocabulary) <= _MOST_STORED
        for batch in self._stored_batches(tracks) if may_store else self.batches(tracks):
            yield from self.choose(batch, options, allowed(batch.tracks) if allowed else None)
