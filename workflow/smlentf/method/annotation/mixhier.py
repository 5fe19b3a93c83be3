"""A Gaussian mixture for each tag, by weighted hierarchical EM (Turnbull and others, 2008)."""

from typing import Annotated, NamedTuple

import numpy as np
import scipy

from smlentf.core.arrays import Array, Labels, Scores, State, Views
from smlentf.core.progress import progress
from smlentf.core.settings import Setting
from smlentf.method.parts import Annotator
from smlentf.method.ranking import times_frequency

_MAX_STEPS, _TOLERANCE = 50, 1e-5


class Mixture(NamedTuple):
    weights: Array  # (components,)
    means: Array  # (components, dimensions)
    variances: Array


def _log_density(first: Array, second: Array, means: Array, variances: Array) -> Array:
    """(points, components): the expected log-density of points with these first two moments."""
    constant = (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1)
    return (
        np.hstack([first, second]) @ np.hstack([means / variances, -0.5 / variances]).T
        - constant / 2
    )


def reduce_mixture(
    parts: Mixture, relevance: Array, size: int, random: np.random.Generator
) -> tuple[Mixture, list[float]]:
    """Fit `size` Gaussians to the tracks' Gaussians; also returns the log-likelihoods.

    `parts.weights` is each part's number of virtual samples, and `relevance` its track's weight.
    """
    mass = relevance * parts.weights
    start = random.choice(len(mass), size, replace=len(mass) < size, p=mass / mass.sum())
    mixture = Mixture(np.full(size, 1 / size), parts.means[start], parts.variances[start])
    second = parts.variances + parts.means**2
    history: list[float] = []
    for _ in range(_MAX_STEPS):
        joint = parts.weights[:, None] * _log_density(parts.means, second, *mixture[1:]) + np.log(
            mixture.weights
        )
        evidence = scipy.special.logsumexp(joint, axis=1)
        history.append(float(relevance @ evidence))
        if len(history) > 1 and history[-1] - history[-2] < _TOLERANCE * abs(history[-1]):
            break
        belonging = np.exp(joint - evidence[:, None]) + 1e-100
        shares = belonging.T * mass
        shares /= shares.sum(axis=1, keepdims=True)
        means = shares @ parts.means
        mixture = Mixture(
            relevance @ belonging / relevance.sum(),
            means,
            np.maximum(shares @ second - means**2, 1e-6),
        )
    return mixture, history


class MixHier(Annotator, frozen=True):
    name, label = "mixhier", "MixHier"
    reads_any_features = False
    may_give_probabilities = False

    seed: int
    mixture_components: Annotated[
        int, Setting("The number of Gaussians for each tag in the system mixhier.", ge=1)
    ] = 16

    def fit(self, views: Views, labels: Labels) -> State:
        per_track, dimensions = views["means"].shape[1:]
        mixtures = []
        for weights in progress(labels.weights.T, labels.weights.shape[1], "tags"):
            rows = weights > 0
            parts = Mixture(
                per_track * views["weights"][rows].ravel().astype(float) + 1e-9,
                *(
                    views[name][rows].reshape(-1, dimensions).astype(float)
                    for name in ("means", "variances")
                ),
            )
            relevance = np.repeat(weights[rows], per_track).astype(float)
            mixtures.append(
                reduce_mixture(
                    parts, relevance, self.mixture_components, np.random.default_rng(self.seed)
                )[0]
            )
        return {name: np.array(arrays) for name, arrays in zip(Mixture._fields, zip(*mixtures))}

    def predict(self, state: State, views: Views) -> Scores:
        """The semantic multinomial: Bayes' rule on the mean log-likelihood of a track's frames."""
        tags, components, dimensions = state["means"].shape
        means, variances = (state[name].reshape(-1, dimensions) for name in ("means", "variances"))
        likelihoods = []
        for frames in views["frames"]:
            joint = _log_density(frames, frames.astype(float) ** 2, means, variances).reshape(
                -1, tags, components
            )
            joint += np.log(state["weights"])
            peak = joint.max(axis=2, keepdims=True)
            rest = np.exp(np.maximum(joint - peak, -60), dtype=np.float32).sum(axis=2)
            likelihoods.append((peak[..., 0] + np.log(rest)).mean(axis=0))
        return Scores(scipy.special.softmax(likelihoods, axis=1))

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        return scores.score, times_frequency(scores.score, frequency)
