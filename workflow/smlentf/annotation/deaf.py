"""Run the paper's annotator on noise, to show how much of a metric needs no audio."""

import numpy as np

from smlentf.annotation import sparse
from smlentf.annotation.controls import track_rng
from smlentf.core.arrays import Array, ControlScores, TestFold, Views

_PAPER_K = 150
_SPREAD = 0.2  # Two tracks then have a cosine of about 0.96, as they do in SMLENTF's embedding.


def _noise(tracks: Array, k: int, seed: int) -> Views:
    return {"noise": np.array([track_rng(seed, track).normal(1, _SPREAD, k) for track in tracks])}


def scores(fold: TestFold, seed: int, l1_solver: str) -> ControlScores:
    """Score by the exact code in the paper's 150 dimensions, or fewer if tracks are few."""
    k = max(1, min(_PAPER_K, len(fold.training_tracks) // 3))
    state = sparse.fit(_noise(fold.training_tracks, k, seed), fold.training, l1_solver=l1_solver)
    found = sparse.predict(state, _noise(fold.tracks, k, seed)).score
    return ControlScores(fold.tracks, fold.truth, [np.where(fold.frequency > 0, found, -np.inf)])
