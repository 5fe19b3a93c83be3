"""Codeword Bernoulli averages (Hoffman, Blei and Cook, 2009)."""

from typing import Annotated

import numpy as np

from smlentf.core.arrays import Array, Labels, Scores, State, Views
from smlentf.core.settings import Setting
from smlentf.method.parts import Annotator
from smlentf.method.ranking import DIVERSITY

_CODEBOOK_FRAMES = 100_000
_MAX_STEPS, _TOLERANCE = 100, 1e-3
_EDGE = 1e-9


def fit_averages(shares: Array, truth: Array) -> tuple[Array, list[float]]:
    """EM for beta (codewords, tags) in P(tag | track) = shares @ beta; and its log-likelihoods."""
    beta = np.tile(truth.mean(axis=0).clip(_EDGE, 1 - _EDGE), (shares.shape[1], 1))
    history: list[float] = []
    for _ in range(_MAX_STEPS):
        p = (shares @ beta).clip(_EDGE, 1 - _EDGE)
        history.append(float(np.log(np.where(truth, p, 1 - p)).sum()))
        if len(history) > 1 and history[-1] - history[-2] < _TOLERANCE * abs(history[-1]):
            break
        ayes, noes = beta * (shares.T @ (truth / p)), (1 - beta) * (shares.T @ (~truth / (1 - p)))
        beta = np.divide(ayes, ayes + noes, out=beta, where=ayes + noes > 0)
    return beta, history


def _shares(state: State, frames: Array) -> Array:
    """(tracks, codewords): the share of each track's frames that is nearest to each codeword."""
    from sklearn.metrics import pairwise_distances_argmin

    nearest = (
        pairwise_distances_argmin(track / state["scale"], state["codebook"]) for track in frames
    )
    return (
        np.array([np.bincount(words, minlength=len(state["codebook"])) for words in nearest])
        / frames.shape[1]
    )


class Cba(Annotator, frozen=True):
    name, label = "cba", "CBA"
    reads_any_features = False

    seed: int
    codebook_size: Annotated[int, Setting("The number of codewords in the system cba.", ge=2)] = 500

    def fit(self, views: Views, labels: Labels) -> State:
        from sklearn.cluster import MiniBatchKMeans

        frames = views["frames"].reshape(-1, views["frames"].shape[2])
        sample = frames[
            np.random.default_rng(self.seed).permutation(len(frames))[:_CODEBOOK_FRAMES]
        ]
        scale = sample.std(axis=0) + np.float32(1e-6)
        means = MiniBatchKMeans(
            min(self.codebook_size, len(sample)), batch_size=4096, n_init=1, random_state=self.seed
        )
        state = {"scale": scale, "codebook": means.fit(sample / scale).cluster_centers_}
        state["beta"], _ = fit_averages(_shares(state, views["frames"]), labels.matrix)
        return state | {"frequency": labels.matrix.mean(axis=0)}

    def predict(self, state: State, views: Views) -> Scores:
        probability = _shares(state, views["frames"]) @ state["beta"]
        return Scores(probability - DIVERSITY * state["frequency"], probability)
