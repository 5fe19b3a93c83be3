"""A trained tagger."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from smlentf.annotation import stage
from smlentf.arrays import Array, State, Views, stack
from smlentf.errors import AudioError, SmlentfError
from smlentf.features.stage import extract
from smlentf.ranking import best_first, ranked_by
from smlentf.steps import Step
from smlentf.systems import System

log = logging.getLogger(__name__)
_EVIDENCE = 3
# The metrics in a model's `quality`, and the settings with which its table was read.
QUALITY_METRICS = ("roc_auc", "average_precision", "precision", "recall")
TABLE_SETTINGS = ("tag_columns", "tag_separator", "tag_threshold")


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


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Made by `train` or `load_model`. Public: `vocabulary`, `quality`, `tag` and `save`."""

    system: System
    state: State
    training_tags: Array  # (training tracks, tags)
    header: dict[str, Any]  # As docs/model-format.md describes it.

    def __repr__(self) -> str:
        return f"<Model {self.system.name}: {len(self.vocabulary)} tags>"

    @property
    def vocabulary(self) -> list[str]:
        return list(self.header["vocabulary"])

    @property
    def quality(self) -> list[dict[str, Any]]:
        """Each tag's held-out quality."""
        return list(self.header["quality"])

    @property
    def features(self) -> Step:
        assert self.system.features is not None
        return self.system.features

    def scores(self, views: Views) -> dict[str, Array]:
        return stage.predict(self.system.annotator, self.state, views)

    def check_options(
        self, top: int | str | None, min_probability: float | None, ranking: str, explain: bool
    ) -> None:
        if top not in (None, "all") and not (isinstance(top, int) and top > 0):
            raise SmlentfError(
                f"The number of tags cannot be {top!r}; give a number from 1 up, or all."
            )
        if ranking not in ("likely", "distinctive"):
            raise SmlentfError(f"There is no ranking {ranking!r}; choose likely or distinctive.")
        if min_probability is not None and not self.header["probabilities"]:
            raise SmlentfError(
                f"The system {self.system.name} gives no probabilities; "
                "limit the number of tags instead, or train cortical or smlentf+kernel."
            )
        if explain and not hasattr(self.system.annotator.load(), "explain"):
            raise SmlentfError(
                f"The system {self.system.name} keeps no training tracks to explain with; "
                "train cortical."
            )

    def _evidence(self, weights: Array, tag: int) -> tuple[Evidence, ...]:
        carried = weights * self.training_tags[:, tag]
        rows = [row for row in best_first(carried)[:_EVIDENCE] if carried[row] > 0]
        return tuple(
            Evidence._make([*self.header["tracks"][row], float(carried[row])]) for row in rows
        )

    def tag_features(
        self,
        views: Views,
        top: int | str | None = None,
        min_probability: float | None = None,
        ranking: str = "likely",
        explain: bool = False,
    ) -> list[list[Tag]]:
        self.check_options(top, min_probability, ranking, explain)
        if top is None:
            top = self.header["usual_tags"] if min_probability is None else "all"
        scores, names = self.scores(views), self.vocabulary
        values, probabilities = ranked_by(scores, ranking), scores.get("probability")
        weights = stage.explain(self.system.annotator, self.state, views) if explain else None
        tagged = []
        for row, order in enumerate(best_first(values)):
            if min_probability is not None:
                order = order[scores["probability"][row, order] >= min_probability]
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
        if self.system.needs_audio:
            views = named_features(self.features, audio, sample_rate)
        elif list(np.asarray(audio).shape) == self.header["views"]["embedding"]:
            views = {"embedding": np.asarray(audio, np.float32)}
        else:
            raise SmlentfError(
                f"This model takes an embedding of {self.header['views']['embedding'][0]} numbers, "
                "not audio."
            )
        return self.tag_features(stack([views]), top, min_probability, ranking, explain)[0]

    def save(self, path: str | Path) -> None:
        from smlentf.tagging.modelfile import save_model

        save_model(self, Path(path))


def named_features(step: Step, audio: str | Path | Array, sample_rate: int | None) -> Views:
    """One recording's features, with its name in any error or warning."""
    name = audio if isinstance(audio, str | Path) else "The array"
    try:
        views, warning = extract(step, audio, sample_rate)
    except AudioError as cause:
        raise AudioError(f"{name}: {cause}.") from None
    if warning:
        log.warning("%s: %s.", name, warning)
    return views
