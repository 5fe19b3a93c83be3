"""A trained tagger."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from smlentf.core.arrays import Array, Scores, State, Views, prefixed, stack
from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.ranking import best_first
from smlentf.library.analysis import analyse
from smlentf.library.index import audio_hash
from smlentf.systems import fitting
from smlentf.systems.parts import FeatureSet
from smlentf.systems.system import System, joined_views
from smlentf.tagging.header import Header
from smlentf.tagging.modelfile import write_model

log = logging.getLogger(__name__)
_EVIDENCE = 3


class Evidence(NamedTuple):
    """A training track that has a tag, and how much it counted."""

    track: str
    artist: str
    title: str
    weight: float


class Tag(NamedTuple):
    """`score` is the number that ranked it. `probability` is None if the system gives none."""

    name: str
    score: float
    probability: float | None
    because: tuple[Evidence, ...] = ()


class TagOptions(NamedTuple):
    """Which tags a track gets. `Model.tag` has the same arguments."""

    top: int | str | None = None
    min_probability: float | None = None
    ranking: str = "likely"
    explain: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Made by `train` or `load_model`. Public: `vocabulary`, `quality`, `tag` and `save`."""

    system: System
    state: State
    training_tags: Array  # (training tracks, tags)
    header: Header

    def __repr__(self) -> str:
        return f"<Model {self.system.name}: {len(self.vocabulary)} tags>"

    @property
    def vocabulary(self) -> list[str]:
        return list(self.header.vocabulary)

    @property
    def quality(self) -> list[dict[str, Any]]:
        """Each tag's held-out quality."""
        return [msgspec.structs.asdict(row) for row in self.header.quality]

    def scores(self, views: Views) -> Scores:
        return fitting.predict(self.system.annotator, self.state, views)

    def likeness(self, views: Views, example: Views) -> Array:
        return fitting.likeness(self.system.annotator, self.state, views, example)

    def check_options(self, options: TagOptions) -> None:
        top, min_probability, ranking, explain = options
        if top not in (None, "all") and not (isinstance(top, int) and top > 0):
            raise SmlentfError(
                f"The number of tags cannot be {top!r}; give a number from 1 up, or all."
            )
        if ranking not in ("likely", "distinctive"):
            raise SmlentfError(f"There is no ranking {ranking!r}; choose likely or distinctive.")
        if min_probability is not None and not self.header.probabilities:
            raise SmlentfError(
                f"The system {self.system.name} gives no probabilities; "
                "limit the number of tags instead, or train cortical or smlentf+kernel."
            )
        if explain and not self.system.annotator.explains:
            raise SmlentfError(
                f"The system {self.system.name} keeps no training tracks to explain with; "
                "train cortical."
            )

    def _evidence(self, weights: Array, tag: int) -> tuple[Evidence, ...]:
        carried = weights * self.training_tags[:, tag]
        rows = [row for row in best_first(carried)[:_EVIDENCE] if carried[row] > 0]
        return tuple(
            Evidence._make([*self.header.tracks[row], float(carried[row])]) for row in rows
        )

    def tag_features(self, views: Views, options: TagOptions) -> list[list[Tag]]:
        self.check_options(options)
        top, min_probability, ranking, explain = options
        if top is None:
            top = self.header.usual_tags if min_probability is None else "all"
        scores, names = self.scores(views), self.vocabulary
        values, probabilities = scores.ranked_by(ranking), scores.probability
        weights = fitting.explain(self.system.annotator, self.state, views) if explain else None
        tagged = []
        for row, order in enumerate(best_first(values)):
            if min_probability is not None and probabilities is not None:
                order = order[probabilities[row, order] >= min_probability]
            tagged.append(
                [
                    Tag(
                        names[tag],
                        float(values[row, tag]),
                        None if probabilities is None else float(probabilities[row, tag]),
                        () if weights is None else self._evidence(weights[row], tag),
                    )
                    for tag in (order if top == "all" else order[: int(top)])
                ]
            )
        return tagged

    def _views(self, audio: str | Path | Array, sample_rate: int | None) -> Views:
        parts = [part for part in self.system.features if isinstance(part, FeatureSet)]
        if len(parts) == len(self.system.features):
            return named_features(parts, audio, sample_rate)
        if len(self.header.views) > 1:
            raise SmlentfError("This model also reads a table of embeddings; use `smlentf tag`.")
        ((name, shape),) = self.header.views.items()
        if list(np.shape(np.asarray(audio))) != shape:
            raise SmlentfError(f"This model takes an embedding of {shape[0]} numbers, not audio.")
        return {name: np.asarray(audio, np.float32)}

    def tag(
        self,
        audio: str | Path | Array,
        sample_rate: int | None = None,
        *,
        top: int | str | None = None,
        min_probability: float | None = None,
        ranking: str = "likely",
        explain: bool = False,
    ) -> list[Tag]:
        """Tag a file, or samples at `sample_rate`. The best tag comes first.

        A model of precomputed features takes one embedding in place of the audio.
        """
        views = stack([self._views(audio, sample_rate)])
        return self.tag_features(views, TagOptions(top, min_probability, ranking, explain))[0]

    def save(self, path: str | Path) -> None:
        arrays = {"training_tags": self.training_tags, **prefixed("state", self.state)}
        write_model(Path(path), self.header, arrays)


def recording(path: str) -> str:
    """What a model keeps to know a training track's audio again. Empty if it cannot be read."""
    try:
        return audio_hash(path)[:16]
    except AudioError:
        return ""


def named_features(
    parts: Sequence[FeatureSet], audio: str | Path | Array, sample_rate: int | None
) -> Views:
    """One recording's features, with its name in any error or warning."""
    name = audio if isinstance(audio, str | Path) else "The array"
    try:
        analyses = analyse(parts, audio, sample_rate)
    except AudioError as cause:
        raise AudioError(f"{name}: {cause}.") from None
    if warning := analyses[0].warning:
        log.warning("%s: %s.", name, warning)
    return joined_views(parts, [each.views for each in analyses])
