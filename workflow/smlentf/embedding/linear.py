"""MLE (Wang, Yan, Zhang and Zhang, 2009); with no graph, its control, uncentred PCA."""

import numpy as np

from smlentf.core.arrays import Array, State, flat
from smlentf.graph.labels import LabelGraph


def principal_axes(rows: Array) -> tuple[Array, Array]:
    """Return the energies and the directions of the rows, from the least energy up."""
    energies, directions = np.linalg.eigh(rows.T @ rows)
    return energies, directions


def basis_among(
    rows: Array, axes: tuple[Array, Array], graph: LabelGraph | None, k: int, leading: int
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


def fit(tensor: Array, graph: LabelGraph | None, k: int, *, mle_directions: int = 0) -> State:
    rows = flat(tensor).astype(float)
    return {"basis": basis_among(rows, principal_axes(rows), graph, k, mle_directions)}
