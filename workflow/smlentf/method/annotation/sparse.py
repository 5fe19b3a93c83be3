"""Code a track by the training tracks (equation 8), and carry their tags over (equation 9)."""

import logging
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import (
    Array,
    ControlScores,
    Labels,
    Scores,
    State,
    TestFold,
    Views,
    side_by_side,
    standardisation,
    unit_rows,
)
from smlentf.core.settings import L1Solver, Setting
from smlentf.method.annotation.controls import track_rng
from smlentf.method.holdout import Trial
from smlentf.method.parts import Annotator, Control
from smlentf.method.ranking import less_frequency

log = logging.getLogger(__name__)
TOLERANCES = (0.003, 0.01, 0.03, 0.1, 0.3)
_MOST_HELD_OUT = 1000
_PAPER_K = 150
_SPREAD = 0.2  # Two tracks then have a cosine of about 0.96, as they do in SMLENTF's embedding.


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
        from smlentf.method.annotation.lasso import lasso_codes

        (codes,) = lasso_codes(atoms, targets, [tolerance])
    else:
        from smlentf.method.graph.l1 import sparse_codes

        codes = sparse_codes(atoms, targets, str(state["solver"]))
    return codes[:, : len(state["atoms"])]


class Sparse(Annotator, frozen=True):
    name, label = "sparse", "sparse"
    explains = True
    may_give_probabilities = False
    is_lasso: ClassVar[bool] = False  # It decides the settings that are left at null.

    l1_solver: L1Solver
    code_tolerance: Annotated[
        float | Literal["auto"] | None,
        Setting(
            "The weight of the lasso's penalty. 0 gives the paper's exact equation (8), and "
            "`auto` chooses it on the training tracks. If it is null, smlentf-lasso uses `auto` "
            "and other systems use 0.",
            ge=0,
            lt=1,
        ),
    ] = None
    standardise_embedding: Annotated[
        bool | None,
        Setting(
            "Whether to centre and scale each dimension before sparse coding. If it is null, only "
            "smlentf-lasso does so."
        ),
    ] = None
    identity_atoms: Annotated[
        bool,
        Setting(
            "Whether to add the identity matrix to the dictionary, as Wang and others do, so that "
            "noise has atoms of its own."
        ),
    ] = False

    def with_settings_from(self, trials: Iterable[Trial]) -> Self:
        """Return the coder with the one of TOLERANCES that scores held-out tracks best."""
        if not (self.code_tolerance == "auto" or (self.code_tolerance is None and self.is_lasso)):
            return self
        from smlentf.method.annotation.lasso import lasso_codes

        merits = np.zeros(len(TOLERANCES))
        for trial in (each.at_most(_MOST_HELD_OUT) for each in trials):
            state = replace(self, code_tolerance=0).fit(trial.training, trial.labels)
            targets, tags = _unit_vectors(state, trial.held_out), state["tags"].astype(float)
            codes = lasso_codes(_dictionary(state), targets, TOLERANCES)
            merits += [trial.merit(code[:, : len(tags)] @ tags) for code in codes]
        chosen = TOLERANCES[merits.argmax()]
        log.info("Chosen on held-out tracks: code_tolerance %g", chosen)
        return replace(self, code_tolerance=chosen)

    def fit(self, views: Views, labels: Labels) -> State:
        """Keep the training tracks as atoms."""
        state = {"tags": labels.matrix, "solver": np.array(self.l1_solver)}
        if self.standardise_embedding or (self.standardise_embedding is None and self.is_lasso):
            state["centre"], state["scale"] = standardisation(side_by_side(views))
        if self.code_tolerance or self.identity_atoms:
            state["tolerance"] = np.array(float(self.code_tolerance or 0))
            state["identity_atoms"] = np.array(self.identity_atoms)
        return state | {"atoms": _unit_vectors(state, views)}

    def predict(self, state: State, views: Views) -> Scores:
        return Scores(_codes(state, views) @ state["tags"].astype(float))

    def explain(self, state: State, views: Views) -> Array:
        """Return the coefficients b. A tag's score is their sum over the tracks that have it."""
        return _codes(state, views).toarray()

    def remembers(self, state: State, views: Views) -> Array:
        return (_unit_vectors(state, views) @ state["atoms"].T).max(axis=1) > 1 - 1e-10

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        return less_frequency(scores.score, frequency), scores.score


class SparseLasso(Sparse, frozen=True):
    name, label = "sparse-lasso", "lasso"
    is_lasso = True


def _noise(tracks: Array, k: int, seed: int) -> Views:
    return {"noise": np.array([track_rng(seed, track).normal(1, _SPREAD, k) for track in tracks])}


class Deaf(Control, frozen=True):
    name, label = "deaf", "sparse coding of noise"

    seed: int
    l1_solver: L1Solver

    def scores(self, fold: TestFold) -> ControlScores:
        """Score by the exact code in the paper's 150 dimensions, or fewer if tracks are few."""
        k, coder = max(1, min(_PAPER_K, len(fold.training_tracks) // 3)), Sparse(self.l1_solver)
        state = coder.fit(_noise(fold.training_tracks, k, self.seed), fold.training)
        found = coder.predict(state, _noise(fold.tracks, k, self.seed)).score
        return ControlScores(
            fold.tracks, fold.truth, [np.where(fold.frequency > 0, found, -np.inf)]
        )

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        return Sparse.both_rankings(scores, frequency)
