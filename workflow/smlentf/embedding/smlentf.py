"""SMLENTF, equation (3), for a tensor of any order; with no graph, plain NTF."""

import logging
from itertools import islice

import numpy as np

from smlentf.core.arrays import Array, State
from smlentf.core.progress import progress
from smlentf.embedding import hals, projected_gradient
from smlentf.embedding.objective import Problem, initial_factors, khatri_rao
from smlentf.graph.labels import LabelGraph

log = logging.getLogger(__name__)
SOLVERS = {"hals": hals.sweeps, "projected-gradient": projected_gradient.sweeps}
_CHECK_EVERY = 20  # Equation (7) costs as much as several sweeps.


def fit(
    tensor: Array,
    graph: LabelGraph | None,
    k: int,
    *,
    label_weight: float = 0.0,
    solver: str,
    max_sweeps: int,
    tolerance: float,
    seed: int,
) -> State:
    """Factorize a nonnegative tensor (tracks, I_1, ..., I_N).

    The state holds `basis` (the paper's P), the factors `mode_0`, ... and `tracks`, the
    `objective` from the start on, the `gradient_ratio` of equation (7), and `converged`.
    """
    if graph is None or not label_weight:
        graph = LabelGraph.empty(len(tensor))
    problem = Problem(np.asarray(tensor, float), graph, label_weight)
    factors = initial_factors(problem.tensor, k, seed)
    history, initial, ratio = [problem.value(factors)], problem.gradient_norm(factors), 1.0
    sweeps = islice(SOLVERS[solver](problem, factors, tolerance), max_sweeps)
    for sweep, (factors, value) in enumerate(progress(sweeps, max_sweeps, "sweeps"), 1):
        history.append(value)
        if sweep % _CHECK_EVERY == 0 or sweep == max_sweeps:
            ratio = problem.stationarity([factor.astype(float) for factor in factors]) / initial
            if ratio <= tolerance:
                break
    log.info(
        "k = %d: objective %.5g after %d sweeps, gradient ratio %.1e",
        k,
        history[-1],
        len(history) - 1,
        ratio,
    )
    return {
        "basis": khatri_rao(factors[:-1]).astype(np.float32),
        **{f"mode_{mode}": factor for mode, factor in enumerate(factors[:-1])},
        "tracks": np.ascontiguousarray(factors[-1]),
        "objective": np.array(history),
        "gradient_ratio": np.array(ratio),
        "converged": np.array(ratio <= tolerance),
    }
