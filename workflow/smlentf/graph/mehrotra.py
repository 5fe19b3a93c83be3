"""One step of Mehrotra's predictor-corrector for basis pursuit, with a problem in each vector lane.

With x = plus - minus, the linear programme minimises the sum of both parts. The dual y has the
slacks 1 - A'y and 1 + A'y. Parts and slacks stay positive, and the sum of their products, the gap,
goes to zero. An atom that is not `free` has parts of zero, which stay so.
"""

import numpy as np

from smlentf._native.jit import helper, in_both_precisions
from smlentf._native.lanes import Lanes, get, larger, put, registers, smaller, spread_like
from smlentf.core.arrays import Array
from smlentf.graph.cholesky import NormalEquations

_PARTS, _VECTORS, _EACH = "real[:, :, ::1]", "real[:, ::1]", "real[::1]"
_STATE = f"{_PARTS}, {_PARTS}, {_PARTS}"
_CANCELLED = 4  # A pivot of so few roundings holds nothing else.


@in_both_precisions(f"void({_STATE}, {_VECTORS})")
def _weigh(parts: Array, slacks: Array, inverses: Array, weights: Array) -> None:
    """Fill in the slacks' inverses, and the diagonal of the normal equations."""
    n = len(weights)
    for at in range(n):
        plus, minus = get(slacks, at), get(slacks, n + at)
        both = spread_like(parts, 1) / (plus * minus)
        put(inverses, at, minus * both)
        put(inverses, n + at, plus * both)
        put(weights, at, (get(parts, at) * minus + get(parts, n + at) * plus) * both)


@helper
def _slack_change(pulls: Array, free: Array, at: int) -> Lanes:
    """`pulls` is A' times the dual's direction."""
    if at < len(pulls):
        return spread_like(pulls, 0) - get(pulls, at) * get(free, at)
    return get(pulls, at - len(pulls)) * get(free, at - len(pulls))


@in_both_precisions(f"void({_STATE}, {_VECTORS}, {_VECTORS}, {_PARTS}, {_EACH})")
def _centre(
    parts: Array, slacks: Array, inverses: Array, free: Array, pulls: Array, aims: Array, gap: Array
) -> None:
    """From the predictor's pulls, fill in what the corrector adds to each part.

    The further the predictor could go, the less is added to keep the products equal.
    """
    zero, one = spread_like(parts, 0), spread_like(parts, 1)
    primal, dual = one, one  # The inverses of the longest steps.
    by_primal, by_dual, by_both = zero, zero, zero
    for at in range(2 * len(pulls)):
        rise = _slack_change(pulls, free, at) * get(inverses, at)  # The part falls by 1 + rise.
        primal, dual = larger(primal, one + rise), larger(dual, zero - rise)
        product = get(parts, at) * get(slacks, at)
        by_primal += product * (one + rise)
        by_dual += product * rise
        by_both += product * rise * (one + rise)
        put(aims, at, product * rise * (one + rise))
    now = get(gap, 0)
    share = (now - by_primal / primal + by_dual / dual - by_both / (primal * dual)) / now
    centre = share * share * share * now / spread_like(parts, 2 * len(pulls))
    for start in (0, len(pulls)):
        for atom in range(len(pulls)):
            at = start + atom
            put(aims, at, (get(aims, at) + centre * get(free, atom)) * get(inverses, at))


@in_both_precisions(f"void({_STATE}, {_VECTORS}, {_VECTORS}, {_PARTS}, {_EACH}, {_EACH})")
def _advance(
    parts: Array,
    slacks: Array,
    inverses: Array,
    free: Array,
    pulls: Array,
    aims: Array,
    gap: Array,
    dual_step: Array,
) -> None:
    """Move along the corrector, nearly as far as parts and slacks stay positive."""
    zero, one, tiny = spread_like(parts, 0), spread_like(parts, 1), spread_like(parts, 1e-30)
    primal, dual = tiny, tiny
    for at in range(2 * len(pulls)):
        rise, part = _slack_change(pulls, free, at) * get(inverses, at), get(parts, at)
        fall = part * (one + rise) - get(aims, at)
        primal, dual = larger(primal, fall / (part + tiny)), larger(dual, zero - rise)
        put(aims, at, fall)
    nearly = one - larger(spread_like(gap, 1e-4), smaller(spread_like(gap, 1e-2), get(gap, 0)))
    primal, dual, total = smaller(one, nearly / primal), smaller(one, nearly / dual), zero
    for at in range(2 * len(pulls)):
        part = get(parts, at) - primal * get(aims, at)
        slack = get(slacks, at) + dual * _slack_change(pulls, free, at)
        put(parts, at, part)
        put(slacks, at, slack)
        total += part * slack
    put(gap, 0, total)
    put(dual_step, 0, dual)


class Stepper:
    """The problems that are in the lanes, in the precision of the atoms (n, m)."""

    def __init__(self, atoms: Array, pattern: Array) -> None:
        (n, m), dtype = atoms.shape, atoms.dtype.type
        self.equations = NormalEquations(atoms, pattern)
        self.gap, self._dual_step = (registers(dtype=dtype) for _ in range(2))
        self.parts, self.slacks = (registers(2, n, dtype=dtype) for _ in range(2))
        self._inverses, self._aims = (registers(2, n, dtype=dtype) for _ in range(2))
        self.free, self._weights, self._pulls = (registers(n, dtype=dtype) for _ in range(3))
        self.target, self.dual, self._direction = (registers(m, dtype=dtype) for _ in range(3))
        self._least = _CANCELLED * float(np.finfo(dtype).eps)

    def _find_direction(self) -> None:
        self.equations.solve(self._direction)
        self.equations.by_atom.multiply(self._direction, self._pulls)

    def step(self) -> None:
        state = self.parts, self.slacks, self._inverses
        _weigh(*state, self._weights)
        self.equations.factorize(self._weights, self._least)
        self._direction[:] = self.target
        self._find_direction()
        _centre(*state, self.free, self._pulls, self._aims, self.gap)
        np.subtract(self._aims[0], self._aims[1], out=self._weights)
        self.equations.by_dimension.multiply(self._weights, self._direction)
        np.subtract(self.target, self._direction, out=self._direction)
        self._find_direction()
        _advance(*state, self.free, self._pulls, self._aims, self.gap, self._dual_step)
        self.dual += self._dual_step * self._direction
