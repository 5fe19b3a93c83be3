"""Boosted stumps for each tag, on segment statistics (Bertin-Mahieux and others, 2008)."""

from typing import Annotated

import numpy as np

from smlentf.core.arrays import Array, Labels, Scores, State, Views
from smlentf.core.progress import progress
from smlentf.core.settings import Setting
from smlentf.method.native.jit import kernel
from smlentf.method.parts import Annotator
from smlentf.method.ranking import with_prior_odds

BINS = 32


@kernel("f8[:, ::1](u1[:, ::1], f8[::1], i8)")
def boost(binned: Array, signs: Array, rounds: int) -> Array:
    """AdaBoost on (examples, features) bins, with both classes weighing alike at the start.

    A sum of stumps is a table: returns each bin's vote (features, bins), scaled to a margin
    between -1 and 1.
    """
    examples, features = binned.shape
    positives = int(np.sum(signs > 0))
    weights = np.where(signs > 0, 1 / max(positives, 1), 1 / max(examples - positives, 1))
    votes, histogram, total = np.zeros((features, BINS)), np.empty((features, BINS)), 1e-300
    for _ in range(rounds):
        weights /= weights.sum()
        histogram[:] = 0
        balance = 0.0
        for i in range(examples):
            signed = weights[i] * signs[i]
            balance += signed
            for j in range(features):
                histogram[j, binned[i, j]] += signed
        edge, feature, cut = 0.0, 0, 0
        for j in range(features):
            below = 0.0
            for b in range(BINS):  # The last cut makes a constant stump.
                below += histogram[j, b]
                if abs(balance - 2 * below) > abs(edge) + 1e-12:
                    edge, feature, cut = balance - 2 * below, j, b
        strength = np.arctanh(min(max(edge, -0.999999), 0.999999))
        votes[feature, : cut + 1] -= strength
        votes[feature, cut + 1 :] += strength
        total += abs(strength)
        right, wrong = np.exp(-strength), np.exp(strength)
        for i in range(examples):
            weights[i] *= right if (binned[i, feature] > cut) == (signs[i] > 0) else wrong
    return votes / total


def _binned(edges: Array, segments: Array) -> Array:
    columns = segments.reshape(-1, len(edges)).T
    return np.stack(
        [np.searchsorted(cuts, column) for cuts, column in zip(edges, columns)], axis=1
    ).astype(np.uint8)


class Autotag(Annotator, frozen=True):
    name, label = "autotag", "Autotag"
    reads_any_features = False
    may_give_probabilities = False

    boosting_rounds: Annotated[
        int, Setting("The number of decision stumps for each tag in the system autotag.", ge=1)
    ] = 200

    def fit(self, views: Views, labels: Labels) -> State:
        segments = views["segments"]
        edges = np.quantile(segments, np.arange(1, BINS) / BINS, axis=(0, 1)).T
        binned = _binned(edges, segments)
        tags = progress(labels.matrix.T, labels.matrix.shape[1], "tags")
        votes = [
            boost(binned, np.repeat(2.0 * truth - 1, segments.shape[1]), self.boosting_rounds)
            for truth in tags
        ]
        return {"edges": edges, "votes": np.stack(votes, axis=2)}

    def predict(self, state: State, views: Views) -> Scores:
        """The mean margin over a track's segments."""
        binned = _binned(state["edges"], views["segments"])
        margins = np.zeros((len(binned), state["votes"].shape[2]))
        for votes, column in zip(state["votes"], binned.T):
            margins += votes[column]
        return Scores(margins.reshape(*views["segments"].shape[:2], -1).mean(axis=1))

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        return scores.score, with_prior_odds(scores.score, frequency)
