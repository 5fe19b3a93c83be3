"""Code a track by the training tracks (equation 8), and carry their tags over (equation 9)."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from smlentf.core.arrays import (
    Array,
    Labels,
    Scores,
    State,
    Views,
    side_by_side,
    standardisation,
    unit_rows,
)
from smlentf.core.trials import Trial
from smlentf.graph.l1 import sparse_codes

log = logging.getLogger(__name__)
TOLERANCES = (0.003, 0.01, 0.03, 0.1, 0.3)
_MOST_HELD_OUT = 1000


def _unit_vectors(state: State, views: Views) -> Array:
    rows = side_by_side(views)
    return unit_rows((rows - state["centre"]) / state["scale"] if "centre" in state else rows)


def _dictionary(state: State) -> Array:
    atoms = state["atoms"]
    return np.vstack([atoms, np.eye(atoms.shape[1])]) if state.get("identity_atoms") else atoms


def _codes(state: State, views: Views) -> Any:
    """Return the coefficients b of the training tracks, as a sparse array."""
    atoms, targets = _dictionary(state), _unit_vectors(state, views)
    if tolerance := float(state.get("tolerance", 0)):
        from smlentf.annotation.lasso import lasso_codes  # The exact coder needs no scikit-learn.

        (codes,) = lasso_codes(atoms, targets, [tolerance])
    else:
        codes = sparse_codes(atoms, targets, str(state["solver"]))
    return codes[:, : len(state["atoms"])]


def fit(
    views: Views,
    labels: Labels,
    *,
    l1_solver: str = "auto",
    tolerance: float = 0,
    standardise: bool = False,
    identity_atoms: bool = False,
) -> State:
    """Keep the training tracks as atoms. The defaults are the paper's exact coder."""
    state = {"tags": labels.matrix, "solver": np.array(l1_solver)}
    if standardise:
        state["centre"], state["scale"] = standardisation(side_by_side(views))
    if tolerance or identity_atoms:
        state |= {"tolerance": np.array(tolerance), "identity_atoms": np.array(identity_atoms)}
    return state | {"atoms": _unit_vectors(state, views)}


def choose_tolerance(trials: Iterable[Trial], *, standardise: bool, identity_atoms: bool) -> float:
    """Return the one of TOLERANCES that scores held-out tracks best."""
    from smlentf.annotation.lasso import lasso_codes

    merits = np.zeros(len(TOLERANCES))
    for trial in (each.at_most(_MOST_HELD_OUT) for each in trials):
        state = fit(
            trial.training, trial.labels, standardise=standardise, identity_atoms=identity_atoms
        )
        codes = lasso_codes(_dictionary(state), _unit_vectors(state, trial.held_out), TOLERANCES)
        tags = state["tags"].astype(float)
        merits += [trial.merit(each[:, : len(tags)] @ tags) for each in codes]
    log.info("Chosen on held-out tracks: code_tolerance %g", chosen := TOLERANCES[merits.argmax()])
    return chosen


def predict(state: State, views: Views) -> Scores:
    return Scores(_codes(state, views) @ state["tags"].astype(float))


def remembers(state: State, views: Views) -> Array:
    return (_unit_vectors(state, views) @ state["atoms"].T).max(axis=1) > 1 - 1e-10


def explain(state: State, views: Views) -> Array:
    """Return the coefficients b. A tag's score is their sum over the tracks that have it."""
    return _codes(state, views).toarray()
