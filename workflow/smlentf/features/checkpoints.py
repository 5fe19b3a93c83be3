"""Read the weights of the two musicnn networks out of their makers' package.

A TensorFlow 1 checkpoint holds raw float32 values, in the order of its variables' names. The
package is known by its hash, so the shapes below say where everything is.
"""

import math
import zipfile
from pathlib import Path

import numpy as np

from smlentf.core.arrays import State, prefixed

NETWORKS = {"msd": "MSD_musicnn", "mtt": "MTT_musicnn"}
_KERNELS: dict[str, list[tuple[int, ...]]] = {
    "conv2d": [
        *((7, 38, 1, 204), (7, 67, 1, 204)),
        *((128, 1, 1, 51), (64, 1, 1, 51), (32, 1, 1, 51)),
        *((7, 561, 1, 64), (7, 64, 1, 64), (7, 64, 1, 64)),
    ],
    "dense": [(1506, 200), (200, 50)],
}
_NORMALISED = (1, 204, 204, 51, 51, 51, 64, 64, 64, 1506, 200)  # The channels of each such layer.


def layer_name(kind: str, number: int) -> str:
    """Return TensorFlow's name for a layer, which leaves the first of a kind unnumbered."""
    return f"{kind}_{number}" if number else kind


def _shapes() -> dict[str, tuple[int, ...]]:
    """Return the shape of every variable, including those that only the optimiser used."""
    trained: dict[str, tuple[int, ...]] = {}
    others: dict[str, tuple[int, ...]] = {"beta1_power": (), "beta2_power": ()}
    for kind, kernels in _KERNELS.items():
        for number, shape in enumerate(kernels):
            name = layer_name(kind, number)
            trained |= {f"{name}/kernel": shape, f"{name}/bias": shape[-1:]}
    for number, channels in enumerate(_NORMALISED):
        name = layer_name("batch_normalization", number)
        trained |= dict.fromkeys((f"{name}/beta", f"{name}/gamma"), (channels,))
        others |= dict.fromkeys((f"{name}/moving_mean", f"{name}/moving_variance"), (channels,))
    for name, shape in trained.items():
        others |= dict.fromkeys((f"{name}/Adam", f"{name}/Adam_1"), shape)
    return trained | others


def _variables(content: bytes) -> State:
    shapes = dict(sorted(_shapes().items()))
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    pieces = np.split(np.frombuffer(content, "<f4"), ends[:-1])
    found = {name: piece.reshape(shape) for (name, shape), piece in zip(shapes.items(), pieces)}
    return {name: each for name, each in found.items() if name.count("/") == 1}


def read_weights(package: Path) -> State:
    """Return both networks' weights, as arrays named NETWORK/LAYER/VARIABLE."""
    weights: State = {}
    with zipfile.ZipFile(package) as archive:
        for name, folder in NETWORKS.items():
            content = archive.read(f"musicnn/{folder}/.data-00000-of-00001")
            weights |= prefixed(name, _variables(content))
    return weights
