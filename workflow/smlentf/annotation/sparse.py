"""The paper's annotator: code a track by the training tracks (8), and carry their tags over (9)."""

import numpy as np

from smlentf.core.arrays import Array, Labels, Scores, State, Views, flat, unit_rows
from smlentf.graph.l1 import sparse_codes


def _unit_vectors(views: Views) -> Array:
    return unit_rows(np.hstack([flat(view) for view in views.values()]).astype(float))


def fit(views: Views, labels: Labels, *, l1_solver: str) -> State:
    return {"atoms": _unit_vectors(views), "tags": labels.matrix, "solver": np.array(l1_solver)}


def predict(state: State, views: Views) -> Scores:
    codes = sparse_codes(state["atoms"], _unit_vectors(views), str(state["solver"]))
    return Scores(codes @ state["tags"].astype(float))


def remembers(state: State, views: Views) -> Array:
    return (_unit_vectors(views) @ state["atoms"].T).max(axis=1) > 1 - 1e-10


def explain(state: State, views: Views) -> Array:
    """The coefficients b. A tag's score is their sum over the tracks that have it."""
    return sparse_codes(state["atoms"], _unit_vectors(views), str(state["solver"])).toarray()
