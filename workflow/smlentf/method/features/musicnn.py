"""Run a musicnn network (Pons and Serra, 2019) on one patch of a mel spectrogram.

Weight decay has left most of its filters at zero, or with no effect on the next layer. Those
filters give a constant, so they are not computed. That is where the speed comes from.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from smlentf.core.arrays import Array, State, section
from smlentf.method.features.weights import layer_name

FRAMES, BANDS = 187, 96
_FRONT, _MIDDLE = range(5), range(5, 8)  # The numbers of the convolutions.
_EPSILON = 1e-3  # TensorFlow adds this to each variance.
_NEGLIGIBLE = 1e-5
_DENORMAL_RISK = 1e-12  # Products of smaller weights can be denormal, which is very slow.
_BYTES = 2**17  # The windows of one matrix product should stay in the processor's cache.
_TILE_FRAMES, _TILE_BANDS = 11, 6  # The first must divide FRAMES.


class _Normalisation(NamedTuple):
    scale: Array
    offset: Array

    @classmethod
    def of(cls, weights: State, number: int) -> "_Normalisation":
        own = section(layer_name("batch_normalization", number), weights)
        scale = own["gamma"] / np.sqrt(own["moving_variance"] + _EPSILON)
        return cls(_flushed(scale), _flushed(own["beta"] - scale * own["moving_mean"]))

    def __call__(self, values: Array) -> Array:
        return values * self.scale + self.offset


def _flushed(values: Array) -> Array:
    return np.where(np.abs(values) < _DENORMAL_RISK, 0, values).astype(np.float32)


def _tiled(kernel: Array, tile: tuple[int, int]) -> Array:
    """Return a larger kernel that gives the responses at a tile of neighbouring places at once.

    With so few filters, copying a window for every place would cost more than the arithmetic.
    """
    height, width, filters = kernel.shape
    tiled = np.zeros((height + tile[0] - 1, width + tile[1] - 1, *tile, filters), np.float32)
    for frame, band in np.ndindex(tile):
        tiled[frame : frame + height, band : band + width, frame, band] = kernel
    return tiled.reshape(*tiled.shape[:2], -1)


class _Convolution:
    """Applies a convolution, a rectifier, a normalisation and a maximum over frequency.

    `reach` says how strongly the later layers depend on each filter.
    """

    def __init__(self, weights: State, number: int, reach: Array | float = 1.0) -> None:
        own = section(layer_name("conv2d", number), weights)
        self._height, width, _, filters = own["kernel"].shape
        kernel, self._bias = _flushed(own["kernel"]).reshape(-1, filters), _flushed(own["bias"])
        self._normalised = _Normalisation.of(weights, number + 1)
        scale = self._normalised.scale
        self._live = np.linalg.norm(kernel, axis=0) * np.abs(scale) * reach > _NEGLIGIBLE
        # The maximum is taken first. Where the scale is negative, it must find the least response.
        self._signs = np.sign(scale[self._live])
        live = (kernel[:, self._live] * self._signs).reshape(self._height, width, -1)
        self._tile = (_TILE_FRAMES, 1) if width == 1 else (1, _TILE_BANDS if number < 2 else 1)
        self._kernel = _tiled(live, self._tile)

    def _strongest(self, padded: Array) -> Array:
        """Return each live filter's largest response in each frame, as (frames, filters)."""
        (frames, bands), (height, width, _) = self._tile, self._kernel.shape
        if width == 1:
            padded = np.asfortranarray(padded)  # Each window is then one run of memory.
        windows = sliding_window_view(padded, (height, width))[::frames].swapaxes(0, 1)
        # The last tile may overlap the one before it, which does not change a maximum.
        starts = [*range(0, len(windows) - 1, bands), len(windows) - 1]
        kernel, step = self._kernel.reshape(height * width, -1), 1 + _BYTES // windows[0].nbytes
        strongest = np.full((FRAMES, bands, len(self._signs)), -np.inf, np.float32)
        for first in range(0, len(starts), step):
            rows = np.array([windows[at] for at in starts[first : first + step]], order="C")
            responses = (rows.reshape(-1, len(kernel)) @ kernel).reshape(-1, *strongest.shape)
            np.maximum(strongest, responses.max(axis=0), out=strongest)
        return strongest.max(axis=1)

    def __call__(self, frames: Array) -> Array:
        padded = np.pad(frames, (((self._height - 1) // 2, self._height // 2), (0, 0)))
        responses = np.tile(self._bias, (FRAMES, 1))
        responses[:, self._live] += self._strongest(padded) * self._signs
        return self._normalised(np.maximum(responses, 0))


class Network:
    """Holds one network's layers, made from its variables by their names in the checkpoint."""

    def __init__(self, weights: State) -> None:
        self._input = _Normalisation.of(weights, 0)
        self._pooled, self._embedded = (_Normalisation.of(weights, number) for number in (9, 10))
        self._dense, self._output = (
            (_flushed(weights[f"{name}/kernel"]), _flushed(weights[f"{name}/bias"]))
            for name in ("dense", "dense_1")
        )
        self._middle = [_Convolution(weights, number) for number in _MIDDLE]
        sizes = [weights[f"{layer_name('conv2d', number)}/bias"].size for number in _FRONT]
        reaches = np.split(self._reach(weights), np.cumsum(sizes))
        self._front = [_Convolution(weights, number, reaches[number]) for number in _FRONT]

    def _reach(self, weights: State) -> Array:
        """Return the size of the weights that read each filter of the first layer."""
        onward = weights["conv2d_5/kernel"][:, :, 0] * _Normalisation.of(weights, 6).scale
        to_middle = np.linalg.norm(onward.astype(float), axis=(0, 2))
        dense = self._pooled.scale[:, None] * self._dense[0] * self._embedded.scale
        to_embedding = np.linalg.norm(dense.astype(float).reshape(-1, 2 * dense.shape[1]), axis=1)
        return to_middle + to_embedding[: len(to_middle)]

    def layers(self, patch: Array) -> list[Array]:
        """Return the output of the first layer and of the three after it, as (frames, filters)."""
        patch = self._input(patch)
        found = [np.hstack([convolution(patch) for convolution in self._front])]
        found.append(self._middle[0](found[0]))
        for convolution in self._middle[1:]:
            found.append(convolution(found[-1]) + found[-1])
        return found

    def __call__(self, patch: Array) -> tuple[Array, Array]:
        """Return the embedding (200,) and the tags' probabilities (50,) of a patch."""
        frames = np.hstack(self.layers(patch))
        pooled = self._pooled(np.column_stack([frames.max(axis=0), frames.mean(axis=0)]).ravel())
        embedding = self._embedded(np.maximum(pooled @ self._dense[0] + self._dense[1], 0))
        return embedding, scipy.special.expit(embedding @ self._output[0] + self._output[1])
