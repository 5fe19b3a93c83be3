"""The compiled core of the l1 solver: a primal-dual active-set method.

The dual of basis pursuit is max <b, y> subject to |A'y| <= 1. The active atoms are those whose
constraint is tight. Each step moves y along the residual until one more is tight, then fits b by
the active atoms with their signs (Lawson and Hanson's nonnegative least squares). The residual
shrinks at every step, so ties between atoms cannot make it cycle. The active atoms are held as
L Q, with `factor` L lower triangular and `basis` Q orthonormal.
"""

import numpy as np

from smlentf.arrays import Array
from smlentf.jit import helper, kernel
from smlentf.simd import add_row, combine, dot_rows, padded

_RESIDUAL, _DUAL, _FIT, _ROTATED = range(4)  # Rows of the working space.


@helper
def _fit(factor: Array, size: int, work: Array, fit: Array) -> None:
    """Least-squares coefficients of the active atoms: solve L' fit = Q b."""
    for i in range(work.shape[1]):
        work[_FIT, i] = work[_ROTATED, i]
    for i in range(size - 1, -1, -1):
        fit[i] = work[_FIT, i] / factor[i, i]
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
        for j in range(i + 2):
            factor[i, j] = factor[i + 1, j]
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


@kernel("f8[::1](f8[:, ::1], i8, i8, f8[:, ::1], f8[:, ::1], f8[:, ::1])")
def _pursue(atoms: Array, m: int, banned: int, basis: Array, factor: Array, work: Array) -> Array:
    n = len(atoms)
    members, signs, x, fit = np.empty(m, np.int64), np.empty(m), np.zeros(m), np.zeros(m)
    tightness, pull, free = np.zeros(n), np.zeros(n), np.ones(n, np.bool_)
    if banned >= 0:
        free[banned] = False
    scale = np.sqrt(dot_rows(work, _RESIDUAL, work, _RESIDUAL, m))
    size, order = 0, np.arange(m)
    for _ in range(200 * (m + 10)):
        length = np.sqrt(dot_rows(work, _RESIDUAL, work, _RESIDUAL, m))
        if size == m or length <= 1e-11 * scale:
            break
        noise = 1e-9 * length + 1e-14 * scale
        for j in range(n):
            pull[j] = dot_rows(atoms, j, work, _RESIDUAL, m) if free[j] else 0.0
        entering, fastest = -1, 0.0
        for j in range(n):
            # Among tied atoms, the floor lets the one that the residual pulls hardest win.
            gap = max(1.0 - tightness[j] * np.copysign(1.0, pull[j]), 1e-13)
            if abs(pull[j]) > max(fastest * gap, noise):
                entering, fastest = j, abs(pull[j]) / gap
        if entering < 0:
            break
        free[entering] = False
        sign = np.copysign(1.0, pull[entering])
        for i in range(m):
            basis[size, i], factor[size, i] = sign * atoms[entering, i], 0.0
        whole = np.sqrt(dot_rows(basis, size, basis, size, m))
        height = _orthogonalise(basis, factor, size, fit, order)
        if height < 0.03 * whole:  # Much cancelled, so once more.
            height = _orthogonalise(basis, factor, size, fit, order)
        if height <= 1e-11 * whole:  # In the active atoms' span: its pull was rounding.
            continue
        for j in range(n):
            tightness[j] += pull[j] / fastest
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
            free[members[leaving]] = True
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
        self.dimensions = m = atoms.shape[1]
        self.atoms = padded(atoms, np.float64)
        self.basis = padded(np.zeros((m, m)), np.float64)
        self.factor = padded(np.zeros((m, m)), np.float64)

    def solve(self, target: Array, banned: int = -1) -> tuple[Array, Array, Array]:
        """The code, the dual vector and the residual. The atom `banned` is not used."""
        m = self.dimensions
        work = padded(np.zeros((4, m)), np.float64)
        work[_RESIDUAL, :m] = target
        code = _pursue(self.atoms, m, banned, self.basis, self.factor, work)
        return code, work[_DUAL, :m], work[_RESIDUAL, :m]
