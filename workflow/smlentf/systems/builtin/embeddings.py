"""Define the built-in embeddings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import numpy as np

from smlentf.core.arrays import Array, Labels, State
from smlentf.core.settings import L1Solver, Setting
from smlentf.systems.parts import Embedding

if TYPE_CHECKING:
    from smlentf.graph.labels import LabelGraph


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
        int, Setting("The solver stops after this many sweeps over the factors.", minimum=1)
    ] = 400
    tolerance: Annotated[
        float,
        Setting(
            "The solver stops when the gradient has shrunk by this factor. It is the epsilon of "
            "the paper's equation (7).",
            minimum=0,
        ),
    ] = 1e-5

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        from smlentf.embedding import smlentf

        return smlentf.fit(tensor, graph, k, **msgspec.structs.asdict(self))


class Smlentf(Ntf, frozen=True):
    name, label = "smlentf", "SMLENTF"
    uses_graph = True

    label_weight: Annotated[
        float,
        Setting("The weight of the label term in SMLENTF's objective.", minimum=0, maximum=100_000),
    ] = msgspec.field(default=0.5, name="lambda")


class Pca(Embedding, frozen=True):
    name, label = "pca", "PCA"
    shares_work = True

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        from smlentf.embedding import linear

        return linear.fit(tensor, None, k)


class Mle(Embedding, frozen=True):
    name, label = "mle", "MLE"
    uses_graph = shares_work = True

    seed: int
    beta: float
    l1_solver: L1Solver
    mle_directions: Annotated[
        int | Literal["auto"],
        Setting(
            "How many singular directions of the features MLE keeps. With `auto`, the number is "
            "chosen on the training tracks.",
            minimum=1,
        ),
    ] = "auto"

    def fit_at_each_k(
        self, tensor: Array, labels: Labels, graph: "LabelGraph | None", ks: Sequence[int]
    ) -> list[State]:
        if self.mle_directions != "auto":
            return [self.fit(tensor, graph, k) for k in ks]
        from smlentf.systems.directions import choose_directions

        chosen = choose_directions(
            tensor, labels, ks, beta=self.beta, l1_solver=self.l1_solver, seed=self.seed
        )
        return [
            msgspec.structs.replace(self, mle_directions=directions).fit(tensor, graph, k)
            | {"merit": np.array(merit)}
            for k, (directions, merit) in zip(ks, chosen)
        ]

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        from smlentf.embedding import linear

        state = linear.fit(tensor, graph, k, mle_directions=int(self.mle_directions))
        return state | {"directions": np.array(self.mle_directions)}

    def most_dimensions(self) -> tuple[int, str] | None:
        if self.mle_directions == "auto":
            return None
        return self.mle_directions, "mle_directions is lower"
