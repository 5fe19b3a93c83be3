"""Exact basis pursuit, min |x|_1 subject to A x = b: equations (2) and (8).

Where no x solves A x = b, the answer is the least-squares solution of least l1 norm.
Atoms, the columns of A, are held as rows: (atoms, dimensions).
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError
from smlentf.core.progress import progress
from smlentf.method.graph.active_set import Pursuit

_DIRECT_ATOMS = 1500  # Past this many, solve on a working set.
_CANDIDATES = 300
_QUERIES_AT_ONCE = 64
_SLACK = 1e-9


def whitener(atoms: Array) -> Array:
    """W such that `atoms @ W` has orthonormal columns, as many as the atoms' rank.

    Multiplying both sides of A x = b by W' keeps the least-squares solutions.
    """
    _, values, directions = np.linalg.svd(np.linalg.qr(atoms, mode="r"), full_matrices=False)
    kept = values > 1e-9 * values[0]
    return directions[kept].T / values[kept]


def _solve_cvxpy(atoms: Array, targets: Array, banned: Array) -> Iterator[tuple[Array, Array]]:
    """Solve linear programmes with HiGHS. They differ only in parameters, so one is built."""
    try:
        import cvxpy
    except ModuleNotFoundError:  # It is not installed for us on a Python that it has no builds for.
        raise SmlentfError(
            "l1_solver=cvxpy needs cvxpy: `pip install cvxpy`, or use l1_solver=auto."
        ) from None

    everyone = np.arange(len(atoms))
    positive, negative = (cvxpy.Variable(len(atoms), nonneg=True) for _ in range(2))
    target, is_banned = cvxpy.Parameter(atoms.shape[1]), cvxpy.Parameter(len(atoms))
    code, size = positive - negative, positive + negative
    constraints = [sparse.csc_array(atoms.T) @ code == target, is_banned @ size == 0]
    problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(size)), constraints)
    for values, own in zip(targets, banned):
        target.value, is_banned.value = values, (everyone == own).astype(float)
        problem.solve(solver=cvxpy.HIGHS, presolve="off", warm_start=False)
        if problem.status != cvxpy.OPTIMAL:
            raise ArithmeticError(f"cvxpy ended with the status {problem.status}")
        yield everyone, np.where(np.abs(code.value) > 1e-9, code.value, 0)


def _largest(values: Array, count: int) -> Array:
    return np.argpartition(values, -count)[-count:]


def _solve_working_set(atoms: Array, targets: Array, banned: Array) -> list[tuple[Array, Array]]:
    """Solve on a few candidates, check the dual against every atom, add the violators, repeat."""
    size = max(_CANDIDATES, 2 * atoms.shape[1])
    norms = np.maximum(np.linalg.norm(atoms, axis=1), 1e-300)
    chosen = []
    for affinity, own in zip(np.abs(targets @ atoms.T) / norms, banned):
        affinity[own] = -1 if own >= 0 else affinity[own]
        chosen.append(np.sort(_largest(affinity, min(len(atoms) - 1, 2 * size))))
    answers: dict[int, tuple[Array, Array]] = {}
    while unsolved := [query for query in range(len(targets)) if query not in answers]:
        codes, probes = [], []
        for query in unsolved:
            code, dual, residual = Pursuit(atoms[chosen[query]]).solve(targets[query])
            codes.append(code)
            # Candidates that cannot reach the target are judged by what they leave over.
            short = np.linalg.norm(residual) > 1e-8 * np.linalg.norm(targets[query])
            probes.append(residual / np.linalg.norm(residual) * 1e7 if short else dual)
        for query, code, excess in zip(unsolved, codes, np.abs(np.array(probes) @ atoms.T)):
            excess[chosen[query]] = 0
            if banned[query] >= 0:
                excess[banned[query]] = 0
            violators = _largest(excess, min(len(atoms), size // 2))
            violators = violators[excess[violators] > 1 + _SLACK]
            if len(violators):
                chosen[query] = np.union1d(chosen[query], violators)
            else:
                answers[query] = chosen[query], code
    return [answers[query] for query in range(len(targets))]


def _solve(
    atoms: Array, targets: Array, banned: Array, solver: str
) -> Iterator[tuple[Array, Array]]:
    """For each target, some atoms' indices and their coefficients; never the banned atom."""
    everyone = np.arange(len(atoms))
    if solver == "cvxpy":
        yield from _solve_cvxpy(atoms, targets, banned)
    elif len(atoms) <= _DIRECT_ATOMS:
        pursuit = Pursuit(atoms)
        for target, own in zip(targets, banned):
            yield everyone, pursuit.solve(target, own)[0]
    else:
        for start in range(0, len(targets), _QUERIES_AT_ONCE):
            batch = slice(start, start + _QUERIES_AT_ONCE)
            yield from _solve_working_set(atoms, targets[batch], banned[batch])


def _gather(solved: Iterator[tuple[Array, Array]], targets: Array, atoms: int) -> sparse.csr_array:
    if not targets.size:
        return sparse.csr_array((len(targets), atoms))
    rows = [
        (index[code != 0], code[code != 0])
        for index, code in progress(solved, len(targets), "l1 problems")
    ]
    indices, values = (np.concatenate(parts) for parts in zip(*rows))
    starts = np.cumsum([0, *(len(index) for index, _ in rows)])
    return sparse.csr_array((values, indices, starts), shape=(len(targets), atoms))


def sparse_codes(atoms: Array, targets: Array, solver: str = "auto") -> sparse.csr_array:
    """The codes (targets, atoms) of targets (targets, dimensions): equation (8)."""
    white = whitener(atoms)
    aims = targets @ white
    return _gather(_solve(atoms @ white, aims, np.full(len(aims), -1), solver), aims, len(atoms))


def leave_one_out_codes(
    atoms: Array, rows: Array, solver: str = "auto"
) -> tuple[sparse.csr_array, int]:
    """Code each atom in `rows` by all the others: equation (2).

    Returns the codes (rows, atoms), and how many atoms lie outside the span of the others.
    """
    white = whitener(atoms)
    whitened = atoms @ white
    targets, aims = atoms[rows], whitened[rows]
    # An atom of leverage 1 sticks out of the others' span, along pinv(A A') a. Aim at its shadow.
    outside = np.square(aims).sum(axis=1) > 1 - 1e-9
    normals = aims[outside] @ white.T
    excess = np.einsum("ij,ij->i", normals, targets[outside]) / np.square(normals).sum(axis=1)
    shadows = targets[outside] - excess[:, None] * normals
    targets[outside] = np.where(np.abs(shadows) > 1e-12, shadows, 0)
    aims[outside] = targets[outside] @ white
    if solver == "cvxpy":  # Whitening would fill the zeros that make the programmes quick.
        solved = _solve_cvxpy(atoms, targets, rows)
    else:
        solved = _solve(whitened, aims, rows, solver)
    return _gather(solved, aims, len(atoms)), int(outside.sum())
