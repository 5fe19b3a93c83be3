"""The built-in embeddings."""

from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from smlentf.core.arrays import Array, State
from smlentf.core.settings import Setting
from smlentf.systems.parts import Embedding

if TYPE_CHECKING:
    from smlentf.graph.labels import LabelGraph


class Ntf(Embedding, frozen=True):
    name, label = "ntf", "NTF"

    seed: int
    solver: Annotated[
        Literal["hals", "projected-gradient"], Setting("Or projected-gradient, the paper's.")
    ] = "hals"
    max_sweeps: Annotated[int, Setting("The solver stops there.", minimum=1)] = 400
    tolerance: Annotated[float, Setting("Epsilon of equation (7).", minimum=0)] = 1e-5

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        from smlentf.embedding import smlentf

        return smlentf.fit(tensor, graph, k, **msgspec.structs.asdict(self))


class Smlentf(Ntf, frozen=True):
    name, label = "smlentf", "SMLENTF"
    uses_graph = True

    label_weight: Annotated[
        float, Setting("The weight of the label term.", minimum=0, maximum=100_000)
    ] = msgspec.field(default=0.5, name="lambda")


class Pca(Embedding, frozen=True):
    name, label = "pca", "PCA"

    def fit(self, tensor: Array, graph: "LabelGraph | None", k: int) -> State:
        from smlentf.embedding import linear

        return linear.fit(tensor, graph, k, **msgspec.structs.asdict(self))


class Mle(Pca, frozen=True):
    name, label = "mle", "MLE"
    uses_graph = True

    mle_directions: Annotated[
        int, Setting("MLE looks among this many leading singular directions.", minimum=1)
    ] = 200

    def most_dimensions(self) -> tuple[int, str]:
        return self.mle_directions, "mle_directions is lower"
