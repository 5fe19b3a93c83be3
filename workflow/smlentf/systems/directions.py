"""Choose MLE's number of singular directions inside the training set."""

import logging
from collections.abc import Sequence

import numpy as np

from smlentf.annotation import sparse
from smlentf.core.arrays import Array, Labels, flat
from smlentf.core.ranking import roc_auc
from smlentf.core.trials import trials
from smlentf.embedding import linear
from smlentf.graph.labels import graph_of

log = logging.getLogger(__name__)
_TIMES_K = (1, 1.5, 3)
_MOST_HELD_OUT = 500


def choose_directions(
    tensor: Array, labels: Labels, ks: Sequence[int], *, beta: float, l1_solver: str, seed: int
) -> list[tuple[int, float]]:
    """Return, for each k, the multiple with the best held-out ROC-AUC, and that summed ROC-AUC."""
    areas = np.zeros((len(ks), len(_TIMES_K)))
    for whole in trials({"rows": flat(tensor).astype(float)}, labels, seed):
        training, known, held_out, truth = whole.at_most(_MOST_HELD_OUT)
        rows, graph = training["rows"], graph_of(known, beta, l1_solver)
        axes = linear.principal_axes(rows)
        for at, times in np.ndindex(areas.shape):
            basis = linear.basis_among(rows, axes, graph, ks[at], round(ks[at] * _TIMES_K[times]))
            state = sparse.fit({"embedding": rows @ basis}, known, l1_solver=l1_solver)
            scores = sparse.predict(state, {"embedding": held_out["rows"] @ basis}).score
            areas[at, times] += np.nansum(roc_auc(scores, truth.matrix))
    chosen = [round(k * _TIMES_K[best]) for k, best in zip(ks, areas.argmax(axis=1))]
    for k, directions in zip(ks, chosen):
        log.info("Chosen on the training tracks: %d directions for k = %d", directions, k)
    return list(zip(chosen, areas.max(axis=1).tolist()))
