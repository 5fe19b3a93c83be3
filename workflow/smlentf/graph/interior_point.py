"""Basis pursuit over sparse atoms by an interior-point method, for many targets at once.

About 14 steps show which atoms the optimum uses, and most of them need only single precision. The
code and the dual are then projected onto those atoms. If they prove each other optimal, the
answer is as exact as a vertex.
"""

from typing import NamedTuple

import numpy as np

from smlentf._native.lanes import registers
from smlentf.core.arrays import Array
from smlentf.graph.cholesky import NormalEquations, elimination_order
from smlentf.graph.mehrotra import Stepper

_START = 0.05  # Of each part, for atoms and targets of unit length.
_ROUGH_GAP, _GAP, _MOST_STEPS = 2e-3, 1e-10, 25
_DEPENDENT = 1e-10
_MISFIT, _EXCESS = 1e-12, 1e-10  # What a proof may leave.


class _Problems(NamedTuple):
    targets: Array  # (problems, m)
    free: Array  # (problems, n)
    parts: Array  # (problems, 2, n)
    slacks: Array  # (problems, 2, n)
    duals: Array  # (problems, m)


def _follow(stepper: Stepper, problems: _Problems, gap: float) -> None:
    """Step each problem, in place, to this gap. A lane that is done takes the next one at once."""
    targets, free, parts, slacks, duals = problems
    held, steps = np.full(len(stepper.gap), -1), np.zeros(len(stepper.gap), int)
    waiting, ended = iter(range(len(targets))), held < 0
    while True:
        for lane in np.flatnonzero(ended):
            if (at := held[lane]) >= 0:
                parts[at], duals[at] = stepper.parts[..., lane], stepper.dual[:, lane]
                slacks[at] = stepper.slacks[..., lane]
            held[lane] = at = next(waiting, -1)  # A lane with no work repeats the last problem.
            stepper.target[:, lane], stepper.free[:, lane] = targets[at], free[at]
            stepper.parts[..., lane], stepper.slacks[..., lane] = parts[at], slacks[at]
            stepper.dual[:, lane], stepper.gap[lane] = duals[at], np.vdot(parts[at], slacks[at])
            steps[lane] = 0
        if held.max() < 0:
            return
        stepper.step()
        steps += 1
        ended = ~(stepper.gap > gap) | (steps == _MOST_STEPS)  # Not a number ends it too.


def _project(
    equations: NormalEquations, atoms: Array, targets: Array, codes: Array, duals: Array
) -> None:
    """In place: make the used atoms build the target exactly, and their constraints tight."""
    used = codes != 0
    misfits = targets - codes @ atoms
    looseness = (np.sign(codes) - used * (duals @ atoms.T)) @ atoms
    weights, right = (registers(size, dtype=np.float64) for size in atoms.shape)
    for start in range(0, len(targets), right.shape[1]):
        batch = np.arange(start, start + right.shape[1]).clip(max=len(targets) - 1)
        weights[:] = used[batch].T
        equations.factorize(weights, _DEPENDENT)
        for each in (misfits, looseness):
            right[:] = each[batch].T
            equations.solve(right)
            each[batch] = right.T
    codes += used * (misfits @ atoms.T)
    duals += looseness


def solve(atoms: Array, targets: Array, banned: Array) -> tuple[Array, Array]:
    """The codes (targets, atoms), each without its `banned` atom, and which are proven optimal."""
    spare = (0, 0), (0, -atoms.shape[1] % 4)
    atoms, targets = np.pad(atoms, spare), np.pad(targets, spare)
    order, pattern = elimination_order(atoms)
    atoms, targets = atoms[:, order], targets[:, order]
    free = np.arange(len(atoms)) != banned[:, None]
    parts, duals = _START * np.stack([free, free], axis=1), np.zeros(targets.shape)
    slacks = np.ones(parts.shape)
    problems = _Problems(targets, free, parts, slacks, duals)
    stepper = Stepper(atoms, pattern)
    with np.errstate(all="ignore"):  # A problem that goes wrong fails its proof.
        _follow(Stepper(atoms.astype(np.float32), pattern), problems, _ROUGH_GAP)
        _follow(stepper, problems, _GAP)
        codes = np.where((parts > slacks).any(axis=1), parts[:, 0] - parts[:, 1], 0)
        _project(stepper.equations, atoms, targets, codes, duals)
        tightest = (np.abs(duals @ atoms.T) * free).max(axis=1, initial=1)
        least = np.einsum("ij,ij->i", duals, targets) / tightest  # No code can be shorter.
        reaches = np.abs(codes @ atoms - targets).max(axis=1) <= _MISFIT
        return codes, reaches & (np.abs(codes).sum(axis=1) <= least * (1 + _EXCESS))
