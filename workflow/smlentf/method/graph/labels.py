"""The label graphs W1 and W2, and M = D1 - W1 + (beta/2) (I - W2)'(I - W2) as an operator.

Everything is held by distinct tag set. A track with twins is tied, in both graphs, only to the
mean of its set; a lone track is coded by the other sets. So, for U with one row a track,

    tr(U' M U) = sum_i cohesion[set of i] |u_i - mean of its set|^2 + |misfit @ set means|^2.
"""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from smlentf.core.arrays import Array, Labels, State, unit_rows

log = logging.getLogger(__name__)
_DENSE_TRACKS = 600  # In a collection this small, W2 is hardly sparse and a dense M is faster.


@dataclass(frozen=True)
class LabelGraph:
    tag_set: Array  # (tracks,), the index of each track's tag set
    cohesion: Array  # (sets,)
    misfit: sparse.csc_array  # (lone tracks, sets): their rows of sqrt(beta/2) (I - W2)

    @classmethod
    def empty(cls, tracks: int) -> "LabelGraph":
        """M = 0."""
        return cls(np.arange(tracks), np.zeros(tracks), sparse.csc_array((0, tracks)))

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """(sets, tracks): takes each set's mean."""
        shares = 1 / np.bincount(self.tag_set)[self.tag_set]
        return sparse.csr_array((shares, (self.tag_set, np.arange(len(shares)))))

    @cached_property
    def _dense(self) -> Array:
        return self._apply(np.eye(len(self.tag_set)), self.misfit.toarray())

    def _apply(self, rows: Array, misfit: Array | sparse.csc_array) -> Array:
        means = self.averaging @ rows
        within = self.cohesion[self.tag_set, None] * (rows - means[self.tag_set])
        return within + self.averaging.T @ (misfit.T @ (misfit @ means))

    def __matmul__(self, rows: Array) -> Array:
        """M @ rows, for rows of shape (tracks, k)."""
        return self._dense @ rows if len(rows) <= _DENSE_TRACKS else self._apply(rows, self.misfit)

    def to_state(self) -> State:
        return {
            "tag_set": self.tag_set,
            "cohesion": self.cohesion,
            "values": self.misfit.data,
            "rows": self.misfit.indices,
            "starts": self.misfit.indptr,
            "shape": np.array(self.misfit.shape),
        }

    @classmethod
    def from_state(cls, state: State) -> "LabelGraph":
        parts = state["values"], state["rows"], state["starts"]
        return cls(
            state["tag_set"], state["cohesion"], sparse.csc_array(parts, tuple(state["shape"]))
        )


def build_graph(tag_matrix: Array, *, beta: float, l1_solver: str) -> LabelGraph:
    """The graph of a (tracks, tags) 0/1 matrix. The order of its rows does not matter."""
    from smlentf.method.graph.l1 import leave_one_out_codes  # Readers of a graph need no compiler.

    sets, tag_set, sizes = np.unique(
        np.asarray(tag_matrix, bool), axis=0, return_inverse=True, return_counts=True
    )
    lone = np.flatnonzero(sizes == 1)
    codes, infeasible = leave_one_out_codes(unit_rows(sets.astype(float)), lone, l1_solver)
    log.info(
        "%d tracks, %d distinct tag sets. Of %d l1 problems, %d have no exact solution "
        "and were solved by least squares.",
        *(len(tag_set), len(sets), len(lone), infeasible),
    )
    own = sparse.eye_array(len(sets), format="csr")[lone]
    cohesion = np.where(sizes > 1, sizes + beta / 2 * (sizes / np.maximum(sizes - 1, 1)) ** 2, 0)
    return LabelGraph(
        tag_set.ravel(), cohesion, sparse.csc_array(np.sqrt(beta / 2) * (own - codes))
    )


def graph_of(labels: Labels, beta: float, l1_solver: str) -> LabelGraph:
    """Of training tracks, without the tags that none of them has."""
    return build_graph(labels.seen()[0].matrix, beta=beta, l1_solver=l1_solver)
