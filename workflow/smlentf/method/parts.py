"""Define what a part of a system must offer. docs/python.md shows how to write one.

Every command imports every part's module, so those import Numba and scikit-learn only where they
use them, and SciPy's submodules by attribute.

A part's fields are its settings. A field with a default declares a setting of that name, and one
without takes the value of a setting that is declared elsewhere, such as `seed`.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

import msgspec

from smlentf.core.arrays import (
    Array,
    Context,
    ControlScores,
    Labels,
    LeftOutInContext,
    Scores,
    Segment,
    State,
    TestFold,
    Views,
    unit_rows,
    weighted_mean,
)
from smlentf.core.settings import ELSEWHERE, Pooling, Setting, Settings
from smlentf.method.holdout import Trial

if TYPE_CHECKING:
    from smlentf.audio.sound import Audio
    from smlentf.method.graph.labels import LabelGraph


class Part(msgspec.Struct, frozen=True):
    kind: ClassVar[str]
    name: ClassVar[str]  # Its name in settings, files and models.
    label: ClassVar[str]  # Its name in figures and messages.
    # Raise it when stored features, or a stored model's arrays, would no longer be right.
    version: ClassVar[int] = 1

    @classmethod
    def configured(cls, settings: Settings) -> Self:
        return msgspec.convert(settings.values(), cls)

    def values(self) -> dict[str, Any]:
        """Return the part's settings by name, in types that JSON can hold."""
        values: dict[str, Any] = msgspec.to_builtins(self)
        return values


class Listening(Part, frozen=True, kw_only=True):
    """Hears the audio. These fields are keyword-only, so that a subclass's need no default."""

    kind = "features"

    listen_seconds: Annotated[float | None, ELSEWHERE] = None
    degradation: Annotated[str | None, ELSEWHERE] = None

    def values(self) -> dict[str, Any]:
        """Omit these if unset, so that plain tracks are stored under the other settings."""
        values = super().values()
        for name in Listening.__struct_fields__:
            if values[name] is None:
                del values[name]
        return values


class FeatureSet(Listening, frozen=True):
    """Computes features of the sound, which are kept in the store."""

    slow_to_start: ClassVar[bool] = False  # Then the workflow gives each job many tracks.
    needs_weights: ClassVar[bool] = False  # Whether it reads the pretrained networks' weights.

    excerpt_seconds: float | None

    def stored_under(self) -> dict[str, Any]:
        """Return the settings by which the store tells its features apart."""
        return self.values()

    def prepare(self) -> None:
        """Fetch the weights if it `needs_weights`, once, before any worker starts."""

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        """Yield the segments in order of time. Each has the same views, of the same shapes."""
        raise NotImplementedError

    def pool(self, segments: Sequence[Segment]) -> Views:
        """Return the features of the sound in some or all of a track's segments."""
        return weighted_mean(segments)

    def size(self) -> int | None:
        """Return how many numbers `pool` gives, if that is known before any track is analysed."""
        return None


class FeatureTable(Part, frozen=True):
    """Reads features that were computed elsewhere. They need no audio."""

    kind = "features"

    path_prefixes: dict[str, str]
    encoding: str | None
    pooling: Annotated[
        Pooling,
        Setting(
            "How the frames of an embedding become one vector: by their mean, by their mean and "
            "standard deviation (mean_std), or by their max."
        ),
    ] = "mean"
    layer: Annotated[
        int,
        Setting("Which layer of an embedding to use. The first is 0, and -1 is the last."),
    ] = -1

    def file(self) -> str | None:
        """Return the file or the folder that the features are read from."""
        raise NotImplementedError

    def lacks(self) -> str | None:
        """Describe what the part needs and has not been given, or return None."""
        raise NotImplementedError


class Encoder(Listening, frozen=True):
    """Stands for a network of the setting `encoders`, which only the workflow runs."""

    excerpt_seconds: float | None
    pooling: Pooling
    layer: int

    @property
    def hearing(self) -> dict[str, Any]:
        """Return the settings that change what the network hears. It runs once for all others."""
        names = "excerpt_seconds", *Listening.__struct_fields__
        return {name: getattr(self, name) for name in names}


Features = FeatureSet | FeatureTable | Encoder


class Embedding(Part, frozen=True):
    """Maps a track's features linearly to k dimensions."""

    kind = "embedding"
    uses_graph: ClassVar[bool] = False
    shares_work: ClassVar[bool] = False  # Between values of k. Then one job fits them all.

    def fit_at_each_k(
        self, tensor: Array, labels: Labels, graph: "LabelGraph | None", ks: Sequence[int]
    ) -> list[State]:
        """Fit at each k. A state may have a `merit` on held-out tracks, to choose k by."""
        return [self.fit(tensor, graph, k) for k in ks]

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        """Fit to `tensor`, (tracks, ...). The returned state must hold `basis`, (features, k)."""
        raise NotImplementedError

    def most_dimensions(self) -> tuple[int, str] | None:
        """Return the embedding's own limit on k and the reason for it, if it has one."""
        return None


class Annotator(Part, frozen=True):
    """Turns features into a score for each tag."""

    kind = "annotator"
    reads_any_features: ClassVar[bool] = True  # Then `SYSTEM+NAME` can put it in another's place.
    explains: ClassVar[bool] = False
    may_give_probabilities: ClassVar[bool] = True
    reads_unknown: ClassVar[bool] = False  # Whether `fit` heeds `labels.known`.
    gives_standard_scores: ClassVar[bool] = False  # Of unit variance, beside probabilities.
    uses_context: ClassVar[bool] = False  # Whether it has `in_context`.
    scores_left_out: ClassVar[bool] = False  # Whether it has `left_out`.

    def with_settings_from(self, trials: Iterable[Trial]) -> Self:
        """Return the part to call `fit` on, with any settings chosen on held-out tracks."""
        return self

    def fit(self, views: Views, labels: Labels) -> State:
        """Learn the tags and return the state. Every tag in `labels` has at least one track."""
        raise NotImplementedError

    def predict(self, state: State, views: Views) -> Scores:
        raise NotImplementedError

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        """Return values that rank a track's tags with a correction for frequency, and without."""
        return scores.score, scores.ranked_by("likely")

    def in_context(self, state: State, by_sound: Scores, clues: Context) -> Scores:
        """Return the scores, adjusted for what else is known about the tracks."""
        return by_sound

    def left_out(self, state: State, with_artist: bool) -> Scores:
        """Score each training track by sound, as if it had not been trained on.

        Its artist's other tracks are left out too, unless `with_artist`. The state must be fresh
        from `fit`. These scores stand in for cross-validation when a model's quality is measured.
        """
        raise NotImplementedError

    def left_out_in_context(self, state: State) -> LeftOutInContext | None:
        """Return scores like those of `left_out`, but with context, if the annotator has any."""
        return None

    def remembers(self, state: State, views: Views) -> Array | None:
        """Tell which tracks have a training track's features, or return None if none are kept."""
        return None

    def explain(self, state: State, views: Views) -> Array:
        """Return how much each training track counted, (tracks, training tracks), if `explains`."""
        raise NotImplementedError

    def explain_tags(self, state: State, views: Views) -> Sequence[tuple[Array | slice, Array]]:
        """Return `explain`'s weights for each set of tags that is learned from the same tracks."""
        return [(slice(None), self.explain(state, views))]

    def likeness(self, state: State, views: Views, example: Views) -> Array:
        """Return each track's similarity to one example, up to 1: by default the scores' cosine."""
        scores, wanted = (unit_rows(self.predict(state, each).score) for each in (views, example))
        return scores @ wanted[0]


class Control(Annotator, frozen=True):
    """Takes the place of an annotator, but uses no audio and learns nothing."""

    reads_any_features = False
    may_give_probabilities = False
    needs_listeners: ClassVar[bool] = False  # Only CAL500 has each listener's annotations.

    def scores(self, fold: TestFold) -> ControlScores:
        raise NotImplementedError


class Recipe(NamedTuple):
    """Describes a system by the names of its parts."""

    name: str
    label: str
    features: tuple[str, ...]
    annotator: str
    embedding: str | None = None
