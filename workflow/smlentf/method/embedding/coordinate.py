"""Compiled coordinate descent on one factor of SMLENTF, in single precision.

Matrices that are added by rows come from `simd.padded`; k is the number of rows of `gram`.
"""

import numpy as np

from smlentf.core.arrays import Array
from smlentf.method.native.jit import helper, kernel
from smlentf.method.native.lanes import LANES, load, plus_product, spread, store
from smlentf.method.native.simd import add_row, add_rows, combine

_MATRIX = "f4[:, ::1]"
_SETS = f"{_MATRIX}, {_MATRIX}, {_MATRIX}, {_MATRIX}, f8[::1], i8[::1]"
_LONE_PASSES = 3  # Further passes cost more than the sweeps that they save.
_PULL, _BEFORE, _CHANGE = range(3)  # Rows of the working space.


@helper
def _four_sums(sums: Array, columns: Array, gram: Array, first: int) -> None:
    """sums = gram[:, first : first + 4].T @ columns."""
    k, size = columns.shape
    j = np.uint64(first)
    for at in range(0, size, LANES):
        a = b = c = d = spread(0)
        for other in range(np.uint64(k)):
            column = load(columns, np.int64(other) * size + at)
            a = plus_product(a, spread(gram[other, j]), column)
            b = plus_product(b, spread(gram[other, j + np.uint64(1)]), column)
            c = plus_product(c, spread(gram[other, j + np.uint64(2)]), column)
            d = plus_product(d, spread(gram[other, j + np.uint64(3)]), column)
        for row, total in enumerate((a, b, c, d)):
            store(sums, row * size + at, total)


@kernel(f"void({_MATRIX}, {_MATRIX}, {_MATRIX}, i8)")
def update_mode(columns: Array, gram: Array, product: Array, passes: int) -> None:
    """Update a factor, held as (k, size), a column at a time.

    Each column becomes the best nonnegative one of norm exactly 1. A shorter column is never
    better, since it would need larger track weights; and a unit column cannot die.
    """
    k, size = columns.shape
    sums, best = np.empty((4, size), np.float32), np.empty((1, size), np.float32)
    others = gram.copy()
    for j in range(k):
        others[j, j] = 0
    for _ in range(passes):
        for first in range(0, k, 4):
            _four_sums(sums, columns, others, first)
            for j in range(first, min(first + 4, k)):
                square = 0.0
                for i in range(size):
                    best[0, i] = max(product[j, i] - sums[j - first, i], np.float32(0))
                    square += np.float64(best[0, i]) ** 2
                if square > 1e-40:
                    scale = np.float32(1 / np.sqrt(square))
                    for i in range(size):
                        new = best[0, i] * scale
                        best[0, i], columns[j, i] = new - columns[j, i], new
                    for later in range(j + 1, first + 4):
                        add_row(sums, later - first, gram[j, later], best, 0, size)


@helper
def _step(row: Array, j: int, slope: float, gram: Array, work: Array, stiffness: float) -> float:
    """Minimise over one component, given the slope of its data term. Returns the change."""
    at = np.uint64(j)
    label_slope = work[_PULL, at] + stiffness * (row[0, at] - work[_BEFORE, at])
    change: float = max(-(slope + label_slope) / (gram[at, at] + stiffness), -row[0, at])
    row[0, at] += change
    return change


@helper
def _update_lone(row: Array, slopes: Array, gram: Array, work: Array, stiffness: float) -> None:
    """The components go one by one, but their changes reach `slopes` four at a time."""
    k = len(gram)
    for _ in range(_LONE_PASSES):
        for j in range(0, k - 3, 4):
            a = _step(row, j, slopes[0, j], gram, work, stiffness)
            slope = slopes[0, j + 1] + a * gram[j, j + 1]
            b = _step(row, j + 1, slope, gram, work, stiffness)
            slope = slopes[0, j + 2] + a * gram[j, j + 2] + b * gram[j + 1, j + 2]
            c = _step(row, j + 2, slope, gram, work, stiffness)
            slope = slopes[0, j + 3] + a * gram[j, j + 3] + b * gram[j + 1, j + 3]
            d = _step(row, j + 3, slope + c * gram[j + 2, j + 3], gram, work, stiffness)
            add_rows(slopes, 0, (a, b, c, d), gram, (j, j + 1, j + 2, j + 3), k)
        for j in range(k - k % 4, k):
            add_row(slopes, 0, _step(row, j, slopes[0, j], gram, work, stiffness), gram, j, k)


@helper
def _update_twins(
    rows: Array, slopes: Array, pull: Array, gram: Array, cohesion: float, stiffness: float
) -> None:
    """Minimise exactly over one component of all the tracks of a set.

    One at a time, thousands of twins would hold each other in place. Each new value is
    max(0, offset_i + coupling * mean), so Newton's method on the mean ends in a few steps.
    """
    size, k = len(rows), len(gram)
    offsets = np.empty(size)
    for j in range(k):
        mean = 0.0
        for i in range(size):
            mean += rows[i, j]
        mean /= size
        own = np.float64(gram[j, j])
        coupling = (cohesion - stiffness / size) / (own + cohesion)
        common = (stiffness * mean - pull[j]) / size
        for i in range(size):
            offsets[i] = (own * rows[i, j] - slopes[i, j] + common) / (own + cohesion)
        for _ in range(50):
            total, positive = 0.0, 0
            for i in range(size):
                if offsets[i] + coupling * mean > 0:
                    total += offsets[i]
                    positive += 1
            previous, mean = mean, total / (size - coupling * positive)
            if abs(mean - previous) <= 1e-9 * abs(mean):
                break
        for i in range(size):
            value = np.float32(max(offsets[i] + coupling * mean, 0.0))
            if value != rows[i, j]:
                add_row(slopes, i, value - rows[i, j], gram, j, k)
                rows[i, j] = value


@helper
def _mean(tracks: Array, start: int, stop: int, out: Array, row: int) -> None:
    for j in range(out.shape[1]):
        out[row, j] = 0
    for i in range(start, stop):
        add_row(out, row, 1 / (stop - start), tracks, i, out.shape[1])


@helper
def _update_set(
    rows: Array, slopes: Array, gram: Array, work: Array, cohesion: float, stiffness: float
) -> float:
    """Update one tag set's tracks, given its pull. Leaves the change of its mean in `work`, and
    returns twice the label term within the set."""
    k, size, penalty = len(gram), len(rows), 0.0
    _mean(rows, 0, size, work, _BEFORE)
    if size == 1:
        _update_lone(rows, slopes, gram, work, stiffness)
    else:
        _update_twins(rows, slopes, work[_PULL], gram, cohesion, stiffness)
    _mean(rows, 0, size, work, _CHANGE)
    for i in range(size):
        for j in range(k):
            penalty += cohesion * (rows[i, j] - work[_CHANGE, j]) ** 2
    add_row(work, _CHANGE, -1, work, _BEFORE, k)
    return penalty


@kernel(f"f8({_SETS}, {_MATRIX}, f4[::1], i8[::1], i8[::1])")
def update_sparse(
    tracks: Array,
    slopes: Array,
    gram: Array,
    work: Array,
    cohesion: Array,
    bounds: Array,
    misfit: Array,
    values: Array,
    rows: Array,
    starts: Array,
) -> float:
    """Gauss-Seidel over the tag sets, whose tracks lie between `bounds`. Returns the label term.

    `slopes`, the gradient of the data term, is kept up to date. The graph comes scaled by lambda,
    with its misfit matrix in compressed columns (`values`, `rows`, `starts`). `misfit`, of one row
    a lone track, and `work`, of three rows, are working space.
    """
    k = len(gram)
    misfit[:] = 0
    for s in range(len(cohesion)):
        _mean(tracks, bounds[s], bounds[s + 1], work, _BEFORE)
        for entry in range(starts[s], starts[s + 1]):
            add_row(misfit, rows[entry], values[entry], work, _BEFORE, k)
    penalty = 0.0
    for s in range(len(cohesion)):
        own = slice(bounds[s], bounds[s + 1])
        _mean(tracks, 0, 0, work, _PULL)
        combine(work, _PULL, values, misfit, rows, starts[s], starts[s + 1])
        stiffness = np.float32(0)
        for entry in range(starts[s], starts[s + 1]):
            stiffness += values[entry] * values[entry]
        penalty += _update_set(tracks[own], slopes[own], gram, work, cohesion[s], stiffness)
        for entry in range(starts[s], starts[s + 1]):
            add_row(misfit, rows[entry], values[entry], work, _CHANGE, k)
    for i in range(len(misfit)):
        for j in range(k):
            penalty += np.float64(misfit[i, j]) ** 2
    return penalty / 2


@kernel(f"f8({_SETS}, {_MATRIX}, {_MATRIX}, f4[:, :])")
def update_block(
    tracks: Array,
    slopes: Array,
    gram: Array,
    work: Array,
    cohesion: Array,
    bounds: Array,
    means: Array,
    pulls: Array,
    coupling: Array,
) -> float:
    """The same for a few sets, given their `means`, the graph's `pulls` on those, and their own
    block of misfit' misfit. Updates the means, and returns the label term within the sets."""
    k, penalty = len(gram), 0.0
    for s in range(len(cohesion)):
        own = slice(bounds[s], bounds[s + 1])
        _mean(pulls, s, s + 1, work, _PULL)
        penalty += _update_set(tracks[own], slopes[own], gram, work, cohesion[s], coupling[s, s])
        add_row(means, s, 1, work, _CHANGE, k)
        for later in range(s + 1, len(cohesion)):
            add_row(pulls, later, coupling[s, later], work, _CHANGE, k)
    return penalty / 2
