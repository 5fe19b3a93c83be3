"""The compiled core of the l1 solver: a primal-dual active-set method.

The dual of basis pursuit is max <b, y> subject to |A'y| <= 1. The active atoms are those whose
constraint is tight. Each step moves y along the residual until one more is tight, then fits b by
the active atoms with their signs (Lawson and Hanson's nonnegative least squares). The residual
shrinks at every step, so ties between atoms cannot make it cycle. The rows of `basis` are
orthonormal and span the active atoms. `inverse` is lower triangular, and makes them from those.
"""

import numpy as np

from smlentf.core.arrays import Array
from smlentf.method.native.jit import helper, kernel
from smlentf.method.native.simd import (
    add_row,
    add_rows,
    combine,
    dot_each,
    dot_rows,
    padded,
    rotate_rows,
)

_RESIDUAL, _DUAL, _FIT, _ROTATED, _ENTERING, _TARGET = range(6)  # Rows of `work`.
_PULL, _TIGHT, _ERROR, _FREE, _AT_MOST, _AT_LEAST, _SLACK = range(7)  # Rows of `rough`.
_MATRIX = "f8[:, ::1]"
_MOST = 32_767
_TIE = 1e-13  # Among atoms this near their constraint, the one that is pulled hardest enters.
_ROUNDING = 2e-5  # Generous for single precision, over a few hundred terms or steps.


@helper
def _orthogonalise(basis: Array, inverse: Array, size: int, work: Array) -> float:
    """Take from basis[size] its parts along the rows before it. Returns the length left."""
    m, whole = basis.shape[1], size - size % 4
    for i in range(m):
        work[_ENTERING, i] = -basis[size, i]
    for i in range(0, whole, 4):  # Each four are used again while they are in the nearest cache.
        rows = i, i + 1, i + 2, i + 3
        parts = dot_each(basis, rows, work, _ENTERING, m)
        add_rows(basis, size, parts, basis, rows, m)
        add_rows(inverse, size, parts, inverse, rows, i + 4)
    for i in range(whole, size):
        part = dot_rows(basis, i, work, _ENTERING, m)
        add_row(basis, size, part, basis, i, m)
        add_row(inverse, size, part, inverse, i, i + 1)
    return np.sqrt(dot_rows(basis, size, basis, size, m))


@helper
def _close_up(row: Array, position: int, stop: int) -> None:
    tail = row[position:stop]
    for j in range(len(tail) - 1):
        tail[j] = tail[j + 1]
    tail[-1] = 0


@helper
def _remove(basis: Array, inverse: Array, size: int, position: int, work: Array) -> None:
    """Take one atom out, and give its share of b back to the residual.

    The basis is rotated until only its last row draws on that atom.
    """
    m, last = basis.shape[1], size - 1
    upper = inverse[position, position]
    square = upper * upper
    for i in range(position, last):
        lower = inverse[i + 1, position]
        square += lower * lower
        both = np.sqrt(square)
        c, s, upper = lower / both, upper / both, both
        rotate_rows(inverse, i, c, s, i + 2)
        rotate_rows(basis, i, c, s, m)
        _close_up(inverse[i], position, i + 2)
        a, b = work[_ROTATED, i], work[_ROTATED, i + 1]
        work[_ROTATED, i], work[_ROTATED, i + 1] = c * a - s * b, s * a + c * b
    add_row(work, _RESIDUAL, work[_ROTATED, last], basis, last, m)
    add_row(work, _FIT, -work[_ROTATED, last], inverse, last, size)
    _close_up(work[_FIT], position, size)


@helper
def _estimate(
    pairs: Array, unit: float, work: Array, length: float, rough: Array, whole: Array, order: Array
) -> float:
    """Bound how fast each atom nears its constraint, from numbers rounded to 16 bits.

    Reading the atoms is what takes the time. A row of `pairs` holds two dimensions of each, in
    steps of `unit`. The residual has this `length`, and `whole` is working space.

    Fills the rows _PULL and _AT_MOST of `rough`. Returns a speed that some atom surely has.
    """
    n, direction, gain = pairs.shape[1], whole[1].view(np.int16), _MOST / length
    for i in range(2 * len(pairs)):
        direction[i] = np.rint(work[_RESIDUAL, i] * gain)
    for j in range(n):
        whole[0, j] = 0
    combine(whole, 0, whole[1], pairs, order, 0, len(pairs))
    step, one, floor = np.float32(unit / _MOST), np.float32(1), np.float32(_TIE)
    for j in range(n):
        pull, error, slack = np.float32(whole[0, j]) * step, rough[_ERROR, j], rough[_SLACK, j]
        gap = one - (rough[_TIGHT, j] if pull > 0 else -rough[_TIGHT, j])
        rough[_PULL, j] = pull
        rough[_AT_MOST, j] = rough[_FREE, j] * (abs(pull) + error) / max(gap - slack, floor)
        rough[_AT_LEAST, j] = rough[_FREE, j] * (abs(pull) - error) / max(gap + slack, floor)
    # Positive floats are in the order of their bits, and a maximum of integers vectorises.
    bits, most = rough[_AT_LEAST].view(np.int32), np.int32(0)
    for j in range(n):
        most = max(most, bits[j])
    return float(np.int32(most).view(np.float32))


@kernel(
    f"f8[::1]({_MATRIX}, i4[:, ::1], f8, f4[:, ::1], i4[:, ::1], {_MATRIX}, {_MATRIX}, {_MATRIX})"
)
def _pursue(
    atoms: Array,
    pairs: Array,
    unit: float,
    rough: Array,
    whole: Array,
    basis: Array,
    inverse: Array,
    work: Array,
) -> Array:
    n, m = len(atoms), len(basis)
    members, signs, x, fit = np.empty(m, np.int64), np.empty(m), np.zeros(m), work[_FIT]
    scale = np.sqrt(dot_rows(work, _RESIDUAL, work, _RESIDUAL, m))
    size, order = 0, np.arange(m)
    for _ in range(200 * (m + 10)):
        length = np.sqrt(dot_rows(work, _RESIDUAL, work, _RESIDUAL, m))
        if size == m or length <= 1e-11 * scale:
            break
        sure = _estimate(pairs, unit, work, length, rough, whole, order)
        entering, fastest, sign = -1, 0.0, 0.0
        for j in range(n):
            if rough[_AT_MOST, j] >= sure and rough[_FREE, j] > 0:  # The few that might be first.
                pull, tight = (
                    dot_rows(atoms, j, work, _RESIDUAL, m),
                    dot_rows(atoms, j, work, _DUAL, m),
                )
                rough[_TIGHT, j], rough[_SLACK, j] = tight, _ROUNDING
                gap = max(1.0 - tight * np.copysign(1.0, pull), _TIE)
                if abs(pull) > max(fastest * gap, 1e-9 * length + 1e-14 * scale):
                    entering, fastest, sign = j, abs(pull) / gap, np.copysign(1.0, pull)
        if entering < 0:
            break
        rough[_FREE, entering] = 0
        for i in range(m):
            basis[size, i], inverse[size, i] = sign * atoms[entering, i], 0.0
        inverse[size, size] = 1
        before = np.sqrt(dot_rows(basis, size, basis, size, m))
        height = _orthogonalise(basis, inverse, size, work)
        if height < 0.03 * before:  # Much cancelled, so once more.
            height = _orthogonalise(basis, inverse, size, work)
        if height <= 1e-11 * before:  # In the active atoms' span: its pull was rounding.
            continue
        add_row(rough, _TIGHT, length / fastest, rough, _PULL, n)
        add_row(rough, _SLACK, length / fastest, rough, _ERROR, n)
        add_row(work, _DUAL, 1 / fastest, work, _RESIDUAL, m)
        for i in range(m):
            basis[size, i] /= height
            inverse[size, i] /= height
        work[_ROTATED, size] = dot_rows(basis, size, work, _RESIDUAL, m)
        add_row(work, _RESIDUAL, -work[_ROTATED, size], basis, size, m)
        add_row(work, _FIT, work[_ROTATED, size], inverse, size, size + 1)
        members[size], signs[size], x[size] = entering, sign, 0.0
        size += 1
        while True:
            leaving, step = -1, 1.0
            for i in range(size):
                if fit[i] < 0 and x[i] < step * (x[i] - fit[i]):
                    leaving, step = i, x[i] / (x[i] - fit[i])
            for i in range(size):
                x[i] = max(x[i] + step * (fit[i] - x[i]), 0.0)
            if leaving < 0:
                break
            rough[_FREE, members[leaving]] = 1
            _remove(basis, inverse, size, leaving, work)
            size -= 1
            for i in range(leaving, size):
                members[i], signs[i], x[i] = members[i + 1], signs[i + 1], x[i + 1]
    else:
        raise ArithmeticError("The l1 solver did not finish; set l1_solver=cvxpy.")
    # The fit was updated at every step, so one round of refinement takes out its rounding.
    for i in range(size):
        add_row(work, _TARGET, -signs[i] * fit[i], atoms, members[i], m)
    for i in range(size):
        add_row(work, _FIT, dot_rows(basis, i, work, _TARGET, m), inverse, i, i + 1)
    code = np.zeros(n)
    for i in range(size):
        if fit[i] > 1e-13 * scale:
            code[members[i]] = signs[i] * fit[i]
    return code


class Pursuit:
    """Solves for any number of targets over the same atoms (n, m)."""

    def __init__(self, atoms: Array) -> None:
        n, m = atoms.shape
        lengths = np.linalg.norm(atoms, axis=1)
        self.unit = (lengths.max(initial=0) or 1) / _MOST  # So that no sum of products overflows.
        rounded = np.zeros((n, m + m % 2), np.int16)
        rounded[:, :m] = np.rint(atoms / self.unit)
        self.atoms, self.pairs = (
            padded(atoms, np.float64),
            padded(rounded.view(np.int32).T, np.int32),
        )
        self.basis, self.inverse = (padded(np.zeros((m, m)), np.float64) for _ in range(2))
        self.whole = padded(np.zeros((2, max(n, m))), np.int32)
        self.rough = np.zeros((7, n))
        lost = np.linalg.norm(atoms - self.unit * rounded[:, :m], axis=1)
        self.rough[_ERROR] = lost + (np.sqrt(m) / 2 / _MOST + _ROUNDING) * lengths
        self.rough[_SLACK] = _ROUNDING
        self.rough[_FREE] = 1

    def solve(self, target: Array, banned: int = -1) -> tuple[Array, Array, Array]:
        """The code, the dual vector and the residual. The atom `banned` is not used."""
        m = len(self.basis)
        work, rough = padded(np.zeros((6, m)), np.float64), padded(self.rough, np.float32)
        work[[_RESIDUAL, _TARGET], :m] = target
        if banned >= 0:
            rough[_FREE, banned] = 0
        code = _pursue(
            self.atoms, self.pairs, self.unit, rough, self.whole, self.basis, self.inverse, work
        )
        return code, work[_DUAL, :m], work[_RESIDUAL, :m]
