"""Solve A D A' y = r for one sparse A and several diagonal D at once, each in a vector lane.

The lanes share one pattern of zeros, so its indices are read once for all of them. The factor is
worked out in tiles of four rows by two columns, whose sums stay in registers. A pivot that has
cancelled to rounding is skipped, which solves a singular system if it has a solution.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from smlentf._native.jit import helper, in_both_precisions
from smlentf._native.lanes import Lanes, get, put, registers, root, spread_like, where_positive
from smlentf.core.arrays import Array

_PATTERN = "u4[::1], u4[::1]"
_ROWS = f"{_PATTERN}, real[::1]"
_VECTORS, _FACTOR, _FILLED = "real[:, ::1]", "real[:, :, ::1]", "b1[:, ::1]"


class Rows(NamedTuple):
    """A sparse matrix, by rows. Unsigned indices spare the kernels a check for negative ones."""

    starts: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, matrix: Array) -> "Rows":
        rows = sparse.csr_array(matrix)
        return cls(rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), rows.data)

    def multiply(self, vectors: Array, out: Array) -> None:
        _multiply(*self, vectors, out)


@helper
def _between(start: int, stop: int) -> range:
    return range(np.uint64(start), np.uint64(stop))


@in_both_precisions(f"void({_ROWS}, {_VECTORS}, {_VECTORS})")
def _multiply(starts: Array, columns: Array, values: Array, vectors: Array, out: Array) -> None:
    for row in range(len(out)):
        total = spread_like(out, 0)
        for at in _between(starts[row], starts[row + 1]):
            total += spread_like(out, values[at]) * get(vectors, columns[at])
        put(out, row, total)


@in_both_precisions(f"void({_ROWS}, u4[::1], {_ROWS}, {_VECTORS}, {_FILLED}, {_FACTOR})")
def _form(
    starts: Array,
    atoms: Array,
    values: Array,
    places: Array,
    atom_starts: Array,
    columns: Array,
    atom_values: Array,
    weights: Array,
    filled: Array,
    factor: Array,
) -> None:
    """The lower triangle of A D A'. `places` finds each entry of A in its transpose."""
    for i in range(len(factor)):
        row = i * factor.shape[1]
        for pair in range(i // 4 * 2 + 2):
            if filled[i // 4, pair]:
                put(factor, row + 2 * pair, spread_like(factor, 0))
                put(factor, row + 2 * pair + 1, spread_like(factor, 0))
        for at in _between(starts[i], starts[i + 1]):
            weight = spread_like(factor, values[at]) * get(weights, atoms[at])
            for other in _between(atom_starts[atoms[at]], places[at] + 1):
                to = row + columns[other]
                put(factor, to, get(factor, to) + weight * spread_like(factor, atom_values[other]))


@helper
def _column(factor: Array, at: int) -> tuple[Lanes, ...]:
    """Four entries, from a flat index down."""
    down = factor.shape[1]
    return (
        get(factor, at),
        get(factor, at + down),
        get(factor, at + 2 * down),
        get(factor, at + 3 * down),
    )


@helper
def _put_column(factor: Array, at: int, column: tuple[Lanes, ...], scale: Lanes) -> None:
    down = factor.shape[1]
    put(factor, at, column[0] * scale)
    put(factor, at + down, column[1] * scale)
    put(factor, at + 2 * down, column[2] * scale)
    put(factor, at + 3 * down, column[3] * scale)


@helper
def _less(a: tuple[Lanes, ...], b: tuple[Lanes, ...], times: Lanes) -> tuple[Lanes, ...]:
    return a[0] - b[0] * times, a[1] - b[1] * times, a[2] - b[2] * times, a[3] - b[3] * times


@helper
def _scale(factor: Array, j: int, pivot: Lanes, least: float) -> Lanes:
    """What multiplies column j, whose diagonal is not yet overwritten."""
    floor = spread_like(factor, least) * get(factor, j * factor.shape[1] + j)
    return where_positive(pivot - floor, spread_like(factor, 1) / root(pivot))


@in_both_precisions(f"void({_PATTERN}, {_FILLED}, {_FACTOR}, {_VECTORS}, f8)")
def _factorize(
    starts: Array, columns: Array, filled: Array, factor: Array, scales: Array, least: float
) -> None:
    """In place. The pattern holds the columns that each pair of rows has before its diagonal."""
    down = factor.shape[1]
    for i in range(0, len(factor), 4):
        for pair in range(i // 2 + 2):
            if not filled[i // 4, pair]:
                continue
            j = 2 * pair
            corner, upper, lower = i * down + j, j * down, (j + 1) * down
            left, right = _column(factor, corner), _column(factor, corner + 1)
            for at in _between(starts[pair], starts[pair + 1]):
                done = _column(factor, i * down + columns[at])
                left = _less(left, done, get(factor, upper + columns[at]))
                right = _less(right, done, get(factor, lower + columns[at]))
            if j >= i:
                put(scales, j, _scale(factor, j, left[0] if j == i else left[2], least))
            _put_column(factor, corner, left, get(scales, j))
            right = _less(right, _column(factor, corner), get(factor, lower + j))
            if j >= i:
                put(scales, j + 1, _scale(factor, j + 1, right[1] if j == i else right[3], least))
            _put_column(factor, corner + 1, right, get(scales, j + 1))


@in_both_precisions(f"void({_PATTERN}, {_FACTOR}, {_VECTORS}, {_VECTORS})")
def _substitute(starts: Array, columns: Array, factor: Array, scales: Array, y: Array) -> None:
    down = factor.shape[1]
    for j in range(0, len(factor), 2):
        a, b, upper, lower = get(y, j), get(y, j + 1), j * down, (j + 1) * down
        for at in _between(starts[j // 2], starts[j // 2 + 1]):
            k = columns[at]
            a, b = a - get(factor, upper + k) * get(y, k), b - get(factor, lower + k) * get(y, k)
        a = a * get(scales, j)
        put(y, j, a)
        put(y, j + 1, (b - get(factor, lower + j) * a) * get(scales, j + 1))
    for j in range(len(factor) - 2, -1, -2):
        b, upper, lower = get(y, j + 1) * get(scales, j + 1), j * down, (j + 1) * down
        a = (get(y, j) - get(factor, lower + j) * b) * get(scales, j)
        put(y, j, a)
        put(y, j + 1, b)
        for at in _between(starts[j // 2], starts[j // 2 + 1]):
            k = columns[at]
            put(y, k, get(y, k) - get(factor, upper + k) * a - get(factor, lower + k) * b)


def elimination_order(atoms: Array) -> tuple[Array, Array]:
    """The dimensions by minimum degree, which keeps the factor sparse; and its pattern."""
    used = (atoms != 0).astype(np.float32)
    linked, m = used.T @ used > 0, atoms.shape[1]
    degrees, order, pattern = linked.sum(axis=1), np.empty(m, int), np.eye(m, dtype=bool)
    for step in range(m):
        order[step] = j = degrees.argmin()
        linked[:, j], degrees[j] = False, m + 1
        neighbours = np.flatnonzero(linked[j])
        linked[neighbours] |= linked[j]
        degrees[neighbours] = np.count_nonzero(linked[neighbours], axis=1)
        pattern[neighbours, j] = True
    pattern = pattern[np.ix_(order, order)]
    # The last dimensions are all linked, so their order is free. Like rows waste less of a tile.
    first = np.flatnonzero(pattern.sum(axis=0) == m - np.arange(m))[0]
    alike = first + np.lexsort([np.arange(m - first), *pattern[first:, :first].T])
    order[first:], pattern[first:, :first] = order[alike], pattern[alike, :first]
    return order, pattern


class NormalEquations:
    """For atoms (n, m), the columns of A, in their own precision. m is a multiple of four."""

    def __init__(self, atoms: Array, pattern: Array) -> None:
        m, dtype = atoms.shape[1], atoms.dtype.type
        self.by_atom, self.by_dimension = Rows.of(atoms), Rows.of(atoms.T)
        self._places = np.argsort(self.by_atom.columns, kind="stable").astype(np.uint32)
        self._filled = pattern.reshape(m // 4, 4, m // 2, 2).any(axis=(1, 3))
        before = np.arange(m) < np.arange(0, m, 2)[:, None]
        self._pairs = Rows.of((pattern[::2] | pattern[1::2]) & before)[:2]
        self._factor = registers(m, m + 1, dtype=dtype)  # Odd rows spread over the cache.
        self._scales = registers(m, dtype=dtype)

    def factorize(self, weights: Array, least: float) -> None:
        """With D = `weights` (n, lanes). A pivot under `least` of its diagonal is skipped."""
        _form(*self.by_dimension, self._places, *self.by_atom, weights, self._filled, self._factor)
        _factorize(*self._pairs, self._filled, self._factor, self._scales, least)

    def solve(self, right: Array) -> None:
        """In place, for (m, lanes)."""
        _substitute(*self._pairs, self._factor, self._scales, right)
