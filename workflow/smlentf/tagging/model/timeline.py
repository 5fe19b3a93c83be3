"""Score a track's tags over time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Scores, Segment, Views, stack
from smlentf.core.errors import SmlentfError
from smlentf.method.annotation.passages import passages
from smlentf.method.parts import FeatureSet
from smlentf.systems.system import System


class Timeline(NamedTuple):
    times: Array  # (stretches, 2), in seconds of the recording
    scores: Scores

    def _standardised(self, system: System) -> Array:
        score = self.scores.score
        if system.annotator.gives_standard_scores:
            return score
        return score / max(float(score.std()), 1e-30)

    def cuts(self, system: System) -> list[slice]:
        return passages(self._standardised(system), self.times[:, 1] - self.times[:, 0])

    def merged(self, cuts: Sequence[slice]) -> "Timeline":
        """Return a timeline with one time span for each passage, holding its mean scores."""

        def means(values: Array) -> Array:
            return np.array([values[cut].mean(axis=0) for cut in cuts])

        times = np.array([(self.times[cut][0, 0], self.times[cut][-1, 1]) for cut in cuts])
        score, probability = self.scores
        return Timeline(
            times, Scores(means(score), None if probability is None else means(probability))
        )


def sets_to_window(system: System) -> list[FeatureSet]:
    parts = [part for part in system.features if isinstance(part, FeatureSet)]
    if len(parts) < len(system.features):
        raise SmlentfError(
            "This model reads a table of embeddings, which does not say how a track changes over "
            "time; train cortical instead."
        )
    return parts


def timeline_of(score: Callable[[Views], Scores], windows: Sequence[Segment]) -> Timeline:
    times = np.array([(each.start, each.end) for each in windows])
    return Timeline(times, score(stack([each.views for each in windows])))
