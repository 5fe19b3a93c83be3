"""The compiled core of the l1 solver: a primal-dual active-set method.

The dual of basis pursuit is max <b, y> subject to |A'y| <= 1. The active atoms are those whose
constraint is tight. Each step moves y along the residual until one more is tight, then fits b by
the active atoms with their signs (Lawson and Hanson's nonnegative least squares). The residual
shrinks at every step, so ties between atoms cannot make it cycle. The active atoms are held as
L Q, with `factor` L lower triangular and `basis` Q orthonormal.
"""

import numpy as np

from smlentf._native.jit import helper, kernel
from smlentf._native.simd import add_row, combine, dot_rows, padded
from smlentf.core.arrays import Array

_RESIDUAL, _DUAL, _FIT, _ROTATED = range(4)  # Rows of `work`.
_PULL, _TIGHT, _ERROR, _FREE, _AT_MOST, _AT_LEAST, _DIRECTION = range(7)  # Rows of `rough`.
_TIE = 1e-13  # Among atoms this near their constraint, the one that is pulled hardest enters.
_ROUNDING = 2e-5  # Generous for single precision, over a few hundred terms or steps.


@helper
def _fit(factor: Array, size: int, work: Array, fit: Array) -> None:
    """Least-squares coefficients of the active atoms: solve L' fit = Q b."""
    for i in range(work.shape[1]):
        work[_FIT, i] = work[_ROTATED, i]
    for i in range(size):  # Divisions would hold up the chain below.
        fit[i] = 1 / factor[i, i]
    for i in range(size - 1, -1, -1):
        fit[i] = work[_FIT, i] * fit[i]
        add_row(work, _FIT, -fit[i], factor, i, i)


@helper
def _orthogonalise(basis: Array, factor: Array, size: int, parts: Array, order: Array) -> float:
    """Take from basis[size] its parts along the rows before it. Returns the length left."""
    m = basis.shape[1]
    for i in range(size):
        parts[i] = -dot_rows(basis, i, basis, size, m)
        factor[size, i] -= parts[i]
    combine(basis, size, parts, basis, order, 0, size)
    return np.sqrt(dot_rows(basis, size, basis, size, m))


@helper
def _remove(basis: Array, factor: Array, size: int, position: int, work: Array) -> None:
    """Take one atom out of the factorization, and give its share of b back to the residual."""
    m = basis.shape[1]
    for i in range(position, size - 1):
        factor[i] = 0
        add_row(factor, i, 1, factor, i + 1, i + 2)
    for i in range(position, size - 1):
        length = np.sqrt(factor[i, i] ** 2 + factor[i, i + 1] ** 2)
        c, s = factor[i, i] / length, factor[i, i + 1] / length
        for row in range(i, size - 1):
            a, b = factor[row, i], factor[row, i + 1]
            factor[row, i], factor[row, i + 1] = c * a + s * b, c * b - s * a
        for j in range(m):
            a, b = basis[i, j], basis[i + 1, j]
            basis[i, j], basis[i + 1, j] = c * a + s * b, c * b - s * a
        a, b = work[_ROTATED, i], work[_ROTATED, i + 1]
        work[_ROTATED, i], work[_ROTATED, i + 1] = c * a + s * b, c * b - s * a
    add_row(work, _RESIDUAL, work[_ROTATED, size - 1], basis, size - 1, m)


@helper
def _estimate(
    columns: Array, work: Array, length: float, travelled: float, rough: Array, order: Array
) -> float:
    """Bound how fast each atom nears its constraint, in single precision, which is twice as fast.

    Fills the rows _PULL and _AT_MOST of `rough`. Returns a speed that some atom surely has.
    """
    m, n = columns.shape
    direction = rough[_DIRECTION]
    for i in range(m):
        direction[i] = work[_RESIDUAL, i] / length
    for j in range(n):
        rough[_PULL, j] = 0
    combine(rough, _PULL, direction, columns, order, 0, m)
    drift, one, floor = np.float32(travelled), np.float32(1), np.float32(_TIE)
    for j in range(n):
        pull, error = rough[_PULL, j], rough[_ERROR, j]
        gap = one - (rough[_TIGHT, j] if pull > 0 else -rough[_TIGHT, j])
        slack = error * drift + np.float32(_ROUNDING)
        rough[_AT_MOST, j] = rough[_FREE, j] * (abs(pull) + error) / max(gap - slack, floor)
        rough[_AT_LEAST, j] = rough[_FREE, j] * (abs(pull) - error) / max(gap + slack, floor)
    sure = np.float32(0)
    for j in range(n):
        if rough[_AT_LEAST, j] > sure:
            sure = rough[_AT_LEAST, j]
    return float(sure)


@kernel("f8[::1](f8[:, ::1], f4[:, ::1], f4[:, ::1], f8[:, ::1], f8[:, ::1], f8[:, ::1])")
def _pursue(
    atoms: Array, columns: Array, rough: Array, basis: Array, factor: Array, work: Array
) -> Array:
    n, m = len(atoms), len(columns)
    members, signs, x, fit = np.empty(m, np.int64), np.empty(m), np.zeros(m), np.zeros(m)
    scale = np.sqrt(dot_rows(work, _RESIDUAL, work, _RESIDUAL, m))
    size, order, travelled = 0, np.arange(m), 0.0
    for _ in range(200 * (m + 10)):
        length = np.sqrt(dot_rows(work, _RESIDUAL, work, _RESIDUAL, m))
        if size == m or length <= 1e-11 * scale:
            break
        sure = _estimate(columns, work, length, travelled, rough, order)
        entering, fastest, sign = -1, 0.0, 0.0
        for j in range(n):
            if rough[_AT_MOST, j] >= sure and rough[_FREE, j] > 0:  # The few that might be first.
                pull, tight = (
                    dot_rows(atoms, j, work, _RESIDUAL, m),
                    dot_rows(atoms, j, work, _DUAL, m),
                )
                gap = max(1.0 - tight * np.copysign(1.0, pull), _TIE)
                if abs(pull) > max(fastest * gap, 1e-9 * length + 1e-14 * scale):
                    entering, fastest, sign = j, abs(pull) / gap, np.copysign(1.0, pull)
        if entering < 0:
            break
        rough[_FREE, entering] = 0
        for i in range(m):
            basis[size, i], factor[size, i] = sign * atoms[entering, i], 0.0
        whole = np.sqrt(dot_rows(basis, size, basis, size, m))
        height = _orthogonalise(basis, factor, size, fit, order)
        if height < 0.03 * whole:  # Much cancelled, so once more.
            height = _orthogonalise(basis, factor, size, fit, order)
        if height <= 1e-11 * whole:  # In the active atoms' span: its pull was rounding.
            continue
        travelled += length / fastest
        add_row(rough, _TIGHT, length / fastest, rough, _PULL, columns.shape[1])
        add_row(work, _DUAL, 1 / fastest, work, _RESIDUAL, m)
        for i in range(m):
            basis[size, i] /= height
        factor[size, size] = height
        work[_ROTATED, size] = dot_rows(basis, size, work, _RESIDUAL, m)
        add_row(work, _RESIDUAL, -work[_ROTATED, size], basis, size, m)
        members[size], signs[size], x[size] = entering, sign, 0.0
        size += 1
        while True:
            _fit(factor, size, work, fit)
            leaving, step = -1, 1.0
            for i in range(size):
                if fit[i] < 0 and x[i] < step * (x[i] - fit[i]):
                    leaving, step = i, x[i] / (x[i] - fit[i])
            for i in range(size):
                x[i] = max(x[i] + step * (fit[i] - x[i]), 0.0)
            if leaving < 0:
                break
            rough[_FREE, members[leaving]] = 1
            _remove(basis, factor, size, leaving, work)
            size -= 1
            for i in range(leaving, size):
                members[i], signs[i], x[i] = members[i + 1], signs[i + 1], x[i + 1]
    else:
        raise ArithmeticError("The l1 solver did not finish; set l1_solver=cvxpy.")
    code = np.zeros(n)
    for i in range(size):
        if x[i] > 1e-13 * scale:
            code[members[i]] = signs[i] * x[i]
    return code


class Pursuit:
    """Solves for any number of targets over the same atoms (n, m)."""

    def __init__(self, atoms: Array) -> None:
        n, m = atoms.shape
        self.atoms, self.columns = padded(atoms, np.float64), padded(atoms.T, np.float32)
        self.basis, self.factor = (padded(np.zeros((m, m)), np.float64) for _ in range(2))
        self.rough = np.zeros((7, max(n, m)))
        self.rough[_ERROR, :n], self.rough[_FREE, :n] = _ROUNDING * np.linalg.norm(atoms, axis=1), 1

    def solve(self, target: Array, banned: int = -1) -> tuple[Array, Array, Array]:
        """The code, the dual vector and the residual. The atom `banned` is not used."""
        m = len(self.columns)
        work, rough = padded(np.zeros((4, m)), np.float64), padded(self.rough, np.float32)
        work[_RESIDUAL, :m] = target
        if banned >= 0:
            rough[_FREE, banned] = 0
        code = _pursue(self.atoms, self.columns, rough, self.basis, self.factor, work)
        return code, work[_DUAL, :m], work[_RESIDUAL, :m]
