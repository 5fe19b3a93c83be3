"""Define the few array types that every stage shares, and fill them from tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smlentf.core.names import name_key
from smlentf.core.tracks import Track

SAMPLE_RATE = 16_000  # In Hz. Every feature set hears the sound at this rate.
Array = NDArray[Any]
Views = dict[str, Array]
"""Holds features by name. In a collection, each view has one row per track."""
State = dict[str, Array]
"""Holds all that a fitted stage has learned, as plain arrays, so a model file needs no pickle."""
TRANSIENT = "transient:"
"""Starts the name of a state's array that only training needs."""
_LONGEST_NAME = 100  # An array of text gives every item the room of the longest.


class Context(NamedTuple):
    """Holds what is known about some tracks besides their sound."""

    artists: Array  # (tracks,), the key of each artist's name; empty if there is none
    albums: Array  # (tracks,), the same
    positive: Array  # (tracks, tags), true where the track is known to have the tag
    known: Array  # (tracks, tags), true where it is known to have it or to lack it

    def take(self, rows: Array | slice) -> "Context":
        return Context(*(each[rows] for each in self))

    def only(self, tags: Array | bool) -> "Context":
        """Return a copy in which only these tags are kept, and all others are unknown."""
        return self._replace(positive=self.positive & tags, known=self.known & tags)


class TrainingContext(NamedTuple):
    """Holds a catalogue's artists, albums and fields, for an annotator that uses context."""

    artists: Array  # As in Context.
    albums: Array
    fields: Array  # (tags,), equal for the tags of one field


@dataclass(frozen=True)
class Labels:
    """Holds what is known about the training tracks."""

    matrix: Array  # (tracks, tags), true where the track has the tag
    weights: Array  # (tracks, tags), graded from 0 to 1; the matrix, if there are no grades
    groups: Array  # (tracks,), equal for tracks that must be left out together
    unknown: Array | None = None  # (tracks, tags), true where nobody has said yes or no
    context: TrainingContext | None = None
    presumed: Array | None = None  # (tracks, tags), true where a blank is an assumed negative
    priors: Array | None = None  # (tags,), the place of each tag's starter word, or -1

    @property
    def known(self) -> Array:
        return np.ones(self.matrix.shape, bool) if self.unknown is None else ~self.unknown

    @property
    def assumed_negative(self) -> Array:
        return np.zeros(self.matrix.shape, bool) if self.presumed is None else self.presumed

    @property
    def frequency(self) -> Array:
        """Return each tag's frequency among the tracks for which that tag is known."""
        return self.matrix.sum(axis=0) / np.maximum(self.known.sum(axis=0), 1)

    def as_context(self) -> Context:
        assert self.context is not None
        return Context(self.context.artists, self.context.albums, self.matrix, self.known)

    def take(self, rows: Array, tags: Array | slice = slice(None)) -> "Labels":
        def part(matrix: Array) -> Array:
            return matrix[rows][:, tags]

        unknown, context = None if self.unknown is None else part(self.unknown), self.context
        if context is not None:
            context = TrainingContext(
                context.artists[rows], context.albums[rows], context.fields[tags]
            )
        presumed = None if self.presumed is None else part(self.presumed)
        priors = None if self.priors is None else self.priors[tags]
        matrix, weights = part(self.matrix), part(self.weights)
        return Labels(matrix, weights, self.groups[rows], unknown, context, presumed, priors)

    def seen(self) -> tuple["Labels", Array]:
        """Drop tags that no track has, so test-only tags cannot leak. Also return the mask."""
        seen = self.matrix.sum(axis=0) > 0
        return self.take(np.arange(len(self.matrix)), seen), seen


class Segment(NamedTuple):
    """Holds the features of one time span of a track."""

    start: float  # In seconds of the recording, with its silences.
    end: float
    views: Views
    weight: float = 1.0  # How much it counts when segments are pooled.


class Scores(NamedTuple):
    """Holds an annotator's scores and any probabilities, each with the shape (tracks, tags)."""

    score: Array  # (tracks, tags); higher for a tag that suits the track better
    probability: Array | None = None

    def ranked_by(self, ranking: str) -> Array:
        """Return the values that rank a track's tags: the scores if it has no probabilities."""
        if ranking == "likely" and self.probability is not None:
            return self.probability
        return self.score


class LeftOutInContext(NamedTuple):
    """Holds the training tracks' scores with context, each as if it had not been trained on."""

    new_album: Scores  # With the artist as a clue, and the track's whole album left out.
    has_name: Array  # (tracks, tags), true where the artist has the tag known on another album
    all_clues: Scores  # With the artist, the album and the other tags, and the track left out.


class TestFold(NamedTuple):
    """Describes a test fold in the form that a control receives."""

    tracks: Array
    vocabulary: list[str]
    frequency: Array  # (tags,), in the training tracks
    truth: Array  # (tracks, tags); only for the controls that are defined by it
    listeners: str  # The folder of each listener's annotations, if there is one.
    training_tracks: Array
    training: Labels


class ControlScores(NamedTuple):
    """Holds a control's scores for the tracks it can score, and the truth to judge them by."""

    tracks: Array
    truth: Array
    draws: Sequence[Array]  # Each is (tracks, tags). Its metrics are their mean.


def take(views: Views, rows: Array | slice | int) -> Views:
    return {name: view[rows] for name, view in views.items()}


def stack(tracks: list[Views]) -> Views:
    return {name: np.stack([track[name] for track in tracks]) for name in tracks[0]}


def count(views: Views) -> int:
    return len(next(iter(views.values())))


def flat(array: Array) -> Array:
    """Flatten to one row per track, last axis fastest: the package's only unfolding order."""
    return array.reshape(len(array), -1)


def side_by_side(views: Views) -> Array:
    """Join all views into one row of numbers for each track."""
    return np.hstack([flat(view) for view in views.values()]).astype(float)


def standardisation(rows: Array) -> tuple[Array, Array]:
    """Return the centre and the scale that give each column mean 0 and variance 1."""
    centre, scale = rows.mean(axis=0), rows.std(axis=0)
    return centre, np.where(scale > 1e-12 * np.abs(centre), scale, 1)


def unit_rows(matrix: Array) -> Array:
    """Scale each row to norm 1. A row of zeros stays zero."""
    norms = np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix / np.where(norms > 0, norms, 1)


def lasting(state: State) -> State:
    """Return the arrays that a model keeps, without those that only training needs."""
    return {name: array for name, array in state.items() if TRANSIENT not in name}


def prefixed(prefix: str, state: State) -> State:
    return {f"{prefix}/{name}": array for name, array in state.items()}


def section(prefix: str, state: State) -> State:
    """Return the arrays under `prefix`, with the prefix removed. This undoes `prefixed`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in state.items() if name.startswith(start)}


def weighted_mean(segments: Sequence[Segment]) -> Views:
    weights = np.array([segment.weight for segment in segments], float)
    return {
        name: np.average([each.views[name] for each in segments], axis=0, weights=weights)
        for name in segments[0].views
    }


def joined_views(feature_sets: Sequence[str], views: Sequence[Views]) -> Views:
    """Merge the views of several feature sets as SET.VIEW. A single set's keep their names."""
    if len(feature_sets) == 1:
        return views[0]
    return {
        f"{feature_set}.{name}": view
        for feature_set, own in zip(feature_sets, views)
        for name, view in own.items()
    }


def _names(keys: list[str]) -> Array:
    return np.array([key[:_LONGEST_NAME] for key in keys], str)


def context_of(
    tracks: Sequence[Track], vocabulary: Sequence[str], fields: Mapping[str, str]
) -> Context:
    """Return the tracks' context. `fields` has the field of each tag that they can say no to."""
    column = {name_key(tag): at for at, tag in enumerate(vocabulary)}
    positive, known = np.zeros((2, len(tracks), len(vocabulary)), bool)
    patterns: dict[tuple[frozenset[str], ...], Array] = {}
    for row, track in enumerate(tracks):
        if (pattern := (track.blank, track.unknown, frozenset(track.answers))) not in patterns:
            patterns[pattern] = np.array(
                [key in fields and not track.is_unknown(key, fields[key]) for key in column], bool
            )
        known[row] = patterns[pattern]
        known[row, [column[key] for key in track.answers if key in column]] = True
        positive[row, [column[key] for key in map(name_key, track.tags) if key in column]] = True
    artists = [name_key(track.artist) for track in tracks]
    # Many artists have an album of the same name.
    albums = [
        track.album and f"{name_key(track.album)}\n{by}" for track, by in zip(tracks, artists)
    ]
    return Context(_names(artists), _names(albums), positive, known | positive)


def field_numbers(names: Sequence[str]) -> Array:
    return np.unique(names, return_inverse=True)[1]


def album_groups(albums: Array) -> Array:
    """Return numbers that are equal for the tracks of one album. A track with none is alone."""
    numbers = np.unique(albums, return_inverse=True)[1]
    return np.where(albums == "", len(albums) + np.arange(len(albums)), numbers)
