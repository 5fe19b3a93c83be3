"""MLE (Wang, Yan, Zhang and Zhang, 2009); with no graph, its control, uncentred PCA."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array, Labels, State, flat
from smlentf.core.settings import L1Solver, Setting
from smlentf.method.annotation.sparse import Sparse
from smlentf.method.holdout import trials
from smlentf.method.parts import Embedding
from smlentf.method.ranking import roc_auc

if TYPE_CHECKING:
    from smlentf.method.graph.labels import LabelGraph


log = logging.getLogger(__name__)
_TIMES_K = (1, 1.5, 3)  # The numbers of directions that `auto` tries.
_MOST_HELD_OUT = 500


def principal_axes(rows: Array) -> tuple[Array, Array]:
    """Return the energies and the directions of the rows, from the least energy up."""
    energies, directions = np.linalg.eigh(rows.T @ rows)
    return energies, directions


def basis_among(
    rows: Array, axes: tuple[Array, Array], graph: "LabelGraph | None", k: int, leading: int
) -> Array:
    """Return the P (features, k) that minimises tr(P' X M X' P) subject to P' X X' P = I.

    P is sought among the `leading` principal axes. It has fewer than k columns if X's rank is
    lower than k.
    """
    energies, directions = axes
    rank = np.count_nonzero(energies > 1e-12 * energies[-1])
    kept = min(rank, k if graph is None else max(k, leading))
    basis = directions[:, ::-1][:, :kept]
    if graph is not None:
        basis = basis / np.sqrt(energies[::-1][:kept])
        whitened = rows @ basis
        basis = basis @ np.linalg.eigh(whitened.T @ (graph @ whitened))[1][:, :k]
    return basis.astype(np.float32)


class Pca(Embedding, frozen=True):
    name, label = "pca", "PCA"
    shares_work = True

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        rows = flat(tensor).astype(float)
        return {"basis": basis_among(rows, principal_axes(rows), None, k, 0)}


class Mle(Embedding, frozen=True):
    name, label = "mle", "MLE"
    uses_graph = shares_work = True

    seed: int
    beta: float
    l1_solver: L1Solver
    mle_directions: Annotated[
        int | Literal["auto"],
        Setting(
            "How many singular directions of the features MLE keeps. With `auto`, the number is "
            "chosen on the training tracks.",
            ge=1,
        ),
    ] = "auto"

    def _chosen_directions(
        self, tensor: Array, labels: Labels, ks: Sequence[int]
    ) -> list[tuple[int, float]]:
        """Return, for each k, the number with the best held-out ROC-AUC, and that ROC-AUC."""
        from smlentf.method.graph.labels import graph_of

        coder = Sparse(self.l1_solver)
        areas = np.zeros((len(ks), len(_TIMES_K)))
        for whole in trials({"rows": flat(tensor).astype(float)}, labels, self.seed):
            training, known, held_out, truth = whole.at_most(_MOST_HELD_OUT)
            rows, graph = training["rows"], graph_of(known, self.beta, self.l1_solver)
            axes = principal_axes(rows)
            for at, times in np.ndindex(areas.shape):
                basis = basis_among(rows, axes, graph, ks[at], round(ks[at] * _TIMES_K[times]))
                state = coder.fit({"embedding": rows @ basis}, known)
                scores = coder.predict(state, {"embedding": held_out["rows"] @ basis}).score
                areas[at, times] += np.nansum(roc_auc(scores, truth.matrix))
        chosen = [round(k * _TIMES_K[best]) for k, best in zip(ks, areas.argmax(axis=1))]
        for k, directions in zip(ks, chosen):
            log.info("Chosen on the training tracks: %d directions for k = %d", directions, k)
        return list(zip(chosen, areas.max(axis=1).tolist()))

    def fit_at_each_k(
        self, tensor: Array, labels: Labels, graph: "LabelGraph | None", ks: Sequence[int]
    ) -> list[State]:
        if self.mle_directions != "auto":
            return [self.fit(tensor, graph, k) for k in ks]
        return [
            replace(self, mle_directions=directions).fit(tensor, graph, k)
            | {"merit": np.array(merit)}
            for k, (directions, merit) in zip(ks, self._chosen_directions(tensor, labels, ks))
        ]

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        rows, directions = flat(tensor).astype(float), int(self.mle_directions)
        basis = basis_among(rows, principal_axes(rows), graph, k, directions)
        return {"basis": basis, "directions": np.array(directions)}

    def most_dimensions(self) -> tuple[int, str] | None:
        if self.mle_directions == "auto":
            return None
        return self.mle_directions, "mle_directions is lower"
