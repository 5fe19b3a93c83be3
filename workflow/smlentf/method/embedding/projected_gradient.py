"""The paper's solver: alternating projected gradient with Lin's (2007) step rule."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from smlentf.core.arrays import Array
from smlentf.method.embedding.objective import (
    Problem,
    contract,
    gram_of_others,
    project,
    projected_norm,
)

_TRIALS = 20
_INNER_STEPS = 5  # Lin allows 1000, which here reaches any given objective many times later.
Hessian = Callable[[Array], Array]


def line_search(
    x: Array, gradient: Array, hessian: Hessian, bounded: bool, step: float
) -> tuple[Array, float]:
    """Lin's Algorithm 4: the next point, and the step size that led to it."""

    def trial(size: float) -> tuple[Array, bool]:
        point = project(x - size * gradient, bounded)
        move = point - x
        return point, bool(0.99 * np.vdot(gradient, move) + 0.5 * np.vdot(move, hessian(move)) < 0)

    point, growing = trial(step)
    for _ in range(_TRIALS - 1):
        if growing:
            further, passes = trial(10 * step)
            if not passes or np.array_equal(further, point):
                return point, step
            point, step = further, 10 * step
        else:
            step *= 0.1
            point, passes = trial(step)
            if passes:
                return point, step
    return (point, step) if growing else (x, step)


def _minimise_block(
    x: Array, product: Array, hessian: Hessian, bounded: bool, tolerance: float
) -> tuple[Array, bool]:
    """Descend on <x, H x>/2 - <x, product>. Also says whether x was good enough already."""
    step = 1.0
    for taken in range(_INNER_STEPS):
        gradient = hessian(x) - product
        if projected_norm(x, gradient, bounded) < tolerance:
            return x, taken == 0
        moved, step = line_search(x, gradient, hessian, bounded, step)
        if moved is x:
            break
        x = moved
    return x, False


def _curvature(problem: Problem, gram: Array, is_tracks: bool, x: Array) -> Array:
    return x @ gram + problem.label_gradient(x) if is_tracks else x @ gram


def sweeps(
    problem: Problem, factors: list[Array], tolerance: float
) -> Iterator[tuple[list[Array], float]]:
    """The factors and the objective after each sweep over the modes, without end."""
    factors = list(factors)
    inner = [max(1e-3, tolerance) * problem.gradient_norm(factors)] * len(factors)
    while True:
        shared = problem.shared_product(factors[-1])
        for mode in range(len(factors)):
            is_tracks = mode == len(factors) - 1
            product = (
                problem.track_product(factors) if is_tracks else contract(shared, factors, mode)
            )
            gram = gram_of_others([factor.T @ factor for factor in factors], mode)
            hessian = partial(_curvature, problem, gram, is_tracks)
            factors[mode], at_once = _minimise_block(
                factors[mode], product, hessian, not is_tracks, inner[mode]
            )
            if at_once:
                inner[mode] *= 0.1
        yield (
            list(factors),
            float(problem.energy + np.vdot(factors[-1], hessian(factors[-1]) - 2 * product)) / 2,
        )
