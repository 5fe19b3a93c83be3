"""What a part of a system must offer. docs/plugins.md shows how to write one.

A part's fields are its settings. A field with a default declares a setting of that name, and one
without takes the value of a setting that is declared elsewhere, such as `seed`.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

import msgspec

from smlentf.core.arrays import (
    Answer,
    Array,
    Clues,
    Labels,
    Question,
    Scores,
    Segment,
    State,
    Views,
    unit_rows,
    weighted_mean,
)
from smlentf.core.settings import ELSEWHERE, Settings
from smlentf.core.tracks import Track

if TYPE_CHECKING:
    from smlentf.graph.labels import LabelGraph
    from smlentf.io.audio.sound import Audio


class Part(msgspec.Struct, frozen=True):
    kind: ClassVar[str]
    name: ClassVar[str]  # As settings, files and models name it.
    label: ClassVar[str]  # As figures and messages do.
    # Raise it when stored features, or a stored model's arrays, would no longer be right.
    version: ClassVar[int] = 1

    @classmethod
    def configured(cls, settings: Settings) -> Self:
        return msgspec.convert(settings.values(), cls)

    def values(self) -> dict[str, Any]:
        """Its settings by name, in types that JSON can hold."""
        values: dict[str, Any] = msgspec.to_builtins(self)
        return values


class _Listening(Part, frozen=True, kw_only=True):
    """By keyword only, so that a feature set's own fields need no default."""

    listen_seconds: Annotated[float | None, ELSEWHERE] = None

    def values(self) -> dict[str, Any]:
        """A whole track's features are stored under the other settings alone."""
        values = super().values()
        if self.listen_seconds is None:
            del values["listen_seconds"]
        return values


class FeatureSet(_Listening, frozen=True):
    """Features of the sound. They are kept in the store."""

    kind = "features"
    slow_to_start: ClassVar[bool] = False  # Then the workflow gives each job many tracks.

    excerpt_seconds: float | None

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        """In order of time. Each has the same views, of the same shapes."""
        raise NotImplementedError

    def pool(self, segments: Sequence[Segment]) -> Views:
        """The features of the sound in some or all of a track's segments."""
        return weighted_mean(segments)

    def size(self) -> int | None:
        """How many numbers `pool` gives, if that is known before any track is analysed."""
        return None


class FeatureTable(Part, frozen=True):
    """Features that were computed elsewhere. They need no audio."""

    kind = "features"

    def file(self) -> str | None:
        """The one that it reads."""
        raise NotImplementedError

    def lacks(self) -> str | None:
        """What it needs and has not been given."""
        raise NotImplementedError

    def look_up(self, tracks: Sequence[Track], folder: Path) -> list[Views | str]:
        """Each track's features, or why it has none. The tracks' table is in `folder`."""
        raise NotImplementedError


Features = FeatureSet | FeatureTable


class Embedding(Part, frozen=True):
    """A linear map from a track's features to k dimensions."""

    kind = "embedding"
    uses_graph: ClassVar[bool] = False

    def tuned(self, tensor: Array, labels: Labels, k: int) -> Self:
        """With any setting that it chooses on the training tracks. `fit` is called on that."""
        return self

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        """`tensor` is (tracks, ...). The state must hold `basis`, (features, k)."""
        raise NotImplementedError

    def most_dimensions(self) -> tuple[int, str] | None:
        """A limit of its own on k, and the reason for it."""
        return None


class Annotator(Part, frozen=True):
    """From features to a score for each tag."""

    kind = "annotator"
    reads_any_features: ClassVar[bool] = True  # Then `SYSTEM+NAME` can put it in another's place.
    explains: ClassVar[bool] = False
    may_give_probabilities: ClassVar[bool] = True
    reads_unknown: ClassVar[bool] = False  # Whether `fit` heeds `labels.known`.
    gives_standard_scores: ClassVar[bool] = False  # Of unit variance, beside probabilities.
    uses_context: ClassVar[bool] = False  # Whether it has `in_context`.
    scores_left_out: ClassVar[bool] = False  # Whether it has `left_out`.

    def fit(self, views: Views, labels: Labels) -> State:
        """Every tag in `labels` has at least one track."""
        raise NotImplementedError

    def predict(self, state: State, views: Views) -> Scores:
        raise NotImplementedError

    def in_context(self, state: State, by_sound: Scores, clues: Clues) -> Scores:
        """Its scores, given what else is known of the tracks."""
        return by_sound

    def left_out(self, state: State, with_artist: bool) -> Scores:
        """Each training track's scores by sound, as if it had not been trained on.

        Nor on its artist's other tracks, unless `with_artist`. Only a state fresh from `fit` will
        do. They may have chosen its settings, so no figure of quality is taken from them.
        """
        raise NotImplementedError

    def remembers(self, state: State, views: Views) -> Array | None:
        """True for each track that has a training track's features. None if it keeps none."""
        return None

    def explain(self, state: State, views: Views) -> Array:
        """(tracks, training tracks): how much each counted. Needed if it `explains`."""
        raise NotImplementedError

    def explain_tags(self, state: State, views: Views) -> Sequence[tuple[Array | slice, Array]]:
        """The same for each set of tags, if they are not all learned from the same tracks."""
        return [(slice(None), self.explain(state, views))]

    def likeness(self, state: State, views: Views, example: Views) -> Array:
        """How like one example each track is, up to 1. By default, the cosine of their scores."""
        scores, wanted = (unit_rows(self.predict(state, each).score) for each in (views, example))
        return scores @ wanted[0]


class Control(Annotator, frozen=True):
    """Stands in for an annotator, but hears nothing and learns nothing."""

    reads_any_features = False
    may_give_probabilities = False
    needs_answers: ClassVar[bool] = False  # Each listener's, which only CAL500 has.

    def answer(self, question: Question) -> Answer:
        raise NotImplementedError


class Recipe(NamedTuple):
    """A system, by the names of its parts."""

    name: str
    label: str
    features: tuple[str, ...]
    annotator: str
    embedding: str | None = None
