"""Choose MLE's number of singular directions inside the training set."""

import logging

import numpy as np

from smlentf.annotation import sparse
from smlentf.core.arrays import Array, Labels, flat
from smlentf.core.group_folds import group_folds
from smlentf.core.ranking import roc_auc
from smlentf.embedding import linear
from smlentf.graph.labels import graph_of

log = logging.getLogger(__name__)
_TIMES_K = (1, 1.5, 3)
_PARTS = 4
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 100, 500


def choose_directions(
    tensor: Array, labels: Labels, k: int, *, beta: float, l1_solver: str, seed: int
) -> int:
    """Return the multiple of k that gives sparse coding the best ROC-AUC on held-out artists."""
    rows, candidates = flat(tensor).astype(float), [round(k * times) for times in _TIMES_K]
    groups = labels.groups if len(np.unique(labels.groups)) >= _PARTS else np.arange(len(rows))
    part_of = group_folds(groups, min(_PARTS, len(rows)), seed)
    rng, areas = np.random.default_rng(seed), np.zeros(len(candidates))
    for part in range(part_of.max() + 1):
        if np.count_nonzero(part_of < part) >= _FEWEST_HELD_OUT:
            break
        train = np.flatnonzero(part_of != part)
        test = rng.permutation(np.flatnonzero(part_of == part))[:_MOST_HELD_OUT]
        known, seen = labels.take(train).seen()
        graph = graph_of(known, beta, l1_solver)
        for at, directions in enumerate(candidates):
            basis = linear.fit(rows[train], graph, k, mle_directions=directions)["basis"]
            state = sparse.fit({"embedding": rows[train] @ basis}, known, l1_solver=l1_solver)
            scores = sparse.predict(state, {"embedding": rows[test] @ basis}).score
            areas[at] += np.nansum(roc_auc(scores, labels.matrix[test][:, seen]))
    chosen = candidates[areas.argmax()]
    log.info("Chosen on the training tracks: %d directions for k = %d", chosen, k)
    return chosen
