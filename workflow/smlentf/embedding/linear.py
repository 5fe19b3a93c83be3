"""MLE (Wang, Yan, Zhang and Zhang, 2009); with no graph, its control, uncentred PCA."""

import numpy as np

from smlentf.core.arrays import Array, State, flat
from smlentf.graph.labels import LabelGraph


def fit(tensor: Array, graph: LabelGraph | None, k: int, *, mle_directions: int = 0) -> State:
    """`basis` (features, k) minimises tr(P' X M X' P) subject to P' X X' P = I.

    P is sought among X's `mle_directions` leading singular directions. It has fewer than k
    columns if X's rank is lower than k.
    """
    rows = flat(tensor).astype(float)
    energies, directions = np.linalg.eigh(rows.T @ rows)
    rank = np.count_nonzero(energies > 1e-12 * energies[-1])
    kept = min(rank, k if graph is None else max(k, mle_directions))
    basis = directions[:, ::-1][:, :kept]
    if graph is not None:
        basis = basis / np.sqrt(energies[::-1][:kept])
        whitened = rows @ basis
        basis = basis @ np.linalg.eigh(whitened.T @ (graph @ whitened))[1][:, :k]
    return {"basis": basis.astype(np.float32)}
