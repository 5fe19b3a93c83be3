"""SMLENTF, equation (3), for a tensor of any order; with no graph, plain NTF."""

import logging
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import numpy as np

from smlentf.core.arrays import Array, State
from smlentf.core.progress import progress
from smlentf.core.settings import Setting
from smlentf.method.parts import Embedding

if TYPE_CHECKING:
    from smlentf.method.graph.labels import LabelGraph

log = logging.getLogger(__name__)
_CHECK_EVERY = 20  # Equation (7) costs as much as several sweeps.


class Ntf(Embedding, frozen=True):
    name, label = "ntf", "NTF"

    seed: int
    solver: Annotated[
        Literal["hals", "projected-gradient"],
        Setting(
            "The solver for the factorization: hals, or the paper's slower projected-gradient."
        ),
    ] = "hals"
    max_sweeps: Annotated[
        int, Setting("The solver stops after this many sweeps over the factors.", ge=1)
    ] = 400
    tolerance: Annotated[
        float,
        Setting(
            "The solver stops when the gradient has shrunk by this factor. It is the epsilon of "
            "the paper's equation (7).",
            ge=0,
        ),
    ] = 1e-5

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        """Factorize a nonnegative tensor (tracks, I_1, ..., I_N).

        The state holds `basis` (the paper's P), the factors `mode_0`, ... and `tracks`, the
        `objective` from the start on, the `gradient_ratio` of equation (7), and `converged`.
        """
        from smlentf.method.embedding import hals, projected_gradient
        from smlentf.method.embedding.objective import Problem, initial_factors, khatri_rao
        from smlentf.method.graph.labels import LabelGraph

        solve = hals.sweeps if self.solver == "hals" else projected_gradient.sweeps
        label_weight = self.label_weight if isinstance(self, Smlentf) else 0.0
        if graph is None or not label_weight:
            graph = LabelGraph.empty(len(tensor))
        problem = Problem(np.asarray(tensor, float), graph, label_weight)
        factors = initial_factors(problem.tensor, k, self.seed)
        history, initial, ratio = [problem.value(factors)], problem.gradient_norm(factors), 1.0
        sweeps = islice(solve(problem, factors, self.tolerance), self.max_sweeps)
        for sweep, (factors, value) in enumerate(progress(sweeps, self.max_sweeps, "sweeps"), 1):
            history.append(value)
            if sweep % _CHECK_EVERY == 0 or sweep == self.max_sweeps:
                ratio = problem.stationarity([factor.astype(float) for factor in factors]) / initial
                if ratio <= self.tolerance:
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
            "converged": np.array(ratio <= self.tolerance),
        }


class Smlentf(Ntf, frozen=True):
    name, label = "smlentf", "SMLENTF"
    uses_graph = True

    label_weight: Annotated[
        float,
        Setting("The weight of the label term in SMLENTF's objective.", ge=0, le=100_000),
    ] = msgspec.field(default=0.5, name="lambda")
