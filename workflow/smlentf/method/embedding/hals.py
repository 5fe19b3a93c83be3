"""The fast solver: coordinate descent (HALS) with extrapolation and restart."""

from collections.abc import Iterator

import numpy as np

from smlentf.core.arrays import Array
from smlentf.method.embedding.coordinate import update_block, update_mode, update_sparse
from smlentf.method.embedding.objective import Problem, contract, gram_of_others
from smlentf.method.graph.labels import LabelGraph
from smlentf.method.native.simd import padded

_MODE_PASSES = 10
_BLOCK = 32  # Tag sets.
_DENSE_SHARE = 1 / 8  # From there on, products of dense blocks are faster than sparse sums.
_MOMENTUM, _GROWTH, _CEILING_GROWTH, _SHRINK = 0.5, 1.05, 1.01, 1.5


def _single(array: Array) -> Array:
    return padded(array, np.float32)


def _ahead(new: Array, old: Array, momentum: float) -> Array:
    moved = new - old
    moved *= momentum
    moved += new
    return np.maximum(moved, 0, out=moved)


class _TrackUpdate:
    """One pass over the tracks' factor, sorted by tag set. A call returns the label term."""

    def __init__(self, graph: LabelGraph, weight: float, k: int) -> None:
        misfit, sizes = (
            (np.sqrt(weight) * graph.misfit).astype(np.float32),
            np.bincount(graph.tag_set),
        )
        self.work, self.cohesion = _single(np.zeros((3, k))), weight * graph.cohesion
        self.bounds = np.cumsum([0, *sizes])
        self.is_dense = misfit.nnz >= _DENSE_SHARE * len(sizes) ** 2
        if self.is_dense:
            self.coupling = misfit.toarray().T @ misfit.toarray()
            self.averaging = graph.averaging[:, np.argsort(graph.tag_set)].astype(np.float32)
        else:
            columns = misfit.data, misfit.indices.astype(np.int64), misfit.indptr.astype(np.int64)
            self.misfit = _single(np.zeros((misfit.shape[0], k))), *columns

    def __call__(self, rows: Array, slopes: Array, gram: Array) -> float:
        given = rows, slopes, gram, self.work
        if not self.is_dense:
            return float(update_sparse(*given, self.cohesion, self.bounds, *self.misfit))
        means, penalty = self.averaging @ rows, 0.0
        for start in range(0, len(means), _BLOCK):
            block = slice(start, start + _BLOCK)
            sets = self.cohesion[block], self.bounds[start : block.stop + 1], means[block]
            coupling = self.coupling[block]
            by_earlier = coupling[:, :start] @ means[:start]
            pulls = by_earlier + coupling[:, start:] @ means[start:]
            penalty += update_block(*given, *sets, pulls, coupling[:, block])
            across = means[block] * (by_earlier + coupling[:, block] @ means[block] / 2)
            penalty += float(across.sum(dtype=float))
        return penalty


def sweeps(
    problem: Problem, factors: list[Array], tolerance: float
) -> Iterator[tuple[list[Array], float]]:
    """The factors and the objective after each sweep over the modes, without end.

    Each block is updated against points a little ahead of the other blocks. A sweep that raises
    the objective is thrown away, and the next one starts from rest.
    """
    graph, weight, k = problem.graph, problem.label_weight, factors[0].shape[1]
    order = np.argsort(graph.tag_set, kind="stable")
    unsorted = np.argsort(order)
    update_tracks = _TrackUpdate(graph, weight, k)
    value, energy = problem.value(factors), problem.energy
    data = Problem(problem.tensor.astype(np.float32)[order], graph, weight)

    best = [factor.astype(np.float32) for factor in (*factors[:-1], factors[-1][order])]
    plain, ahead = list(best), list(best)
    momentum, ceiling, resting = _MOMENTUM, 1.0, True
    last = len(best) - 1
    while True:
        grams = [factor.T @ factor for factor in ahead]
        shared = data.shared_product(ahead[last])
        for mode in range(last):
            columns, product = _single(ahead[mode].T), _single(contract(shared, ahead, mode).T)
            update_mode(columns, _single(gram_of_others(grams, mode)), product, _MODE_PASSES)
            updated = np.ascontiguousarray(columns[:, : len(ahead[mode])].T)
            further = _ahead(updated, plain[mode], 0 if resting else momentum)
            plain[mode], ahead[mode] = updated, further / np.linalg.norm(further, axis=0)
            grams[mode] = ahead[mode].T @ ahead[mode]
        gram, product = gram_of_others(grams, last), data.track_product(ahead)
        rows, slopes = _single(ahead[last]), _single(ahead[last] @ gram - product)
        penalty = update_tracks(rows, slopes, _single(gram))
        tracks = rows[:, :k]
        fit = np.einsum("ij,ij->i", tracks, slopes[:, :k] - product).sum(dtype=float)
        reached = (energy + fit) / 2 + penalty
        # A sweep from rest cannot climb; if it seems to, that is rounding in the objective.
        if reached <= value or resting:
            value, best, resting = min(value, reached), [*ahead[:last], tracks], False
            plain[last], ahead[last] = tracks, _ahead(tracks, plain[last], momentum)
            momentum, ceiling = (
                min(ceiling, momentum * _GROWTH),
                min(1.0, ceiling * _CEILING_GROWTH),
            )
        else:
            plain, ahead, resting = list(best), list(best), True
            momentum, ceiling = momentum / _SHRINK, momentum
        yield [*best[:last], best[last][unsorted]], float(value)
