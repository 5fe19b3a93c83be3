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
_TILE = 11  # Frames. It must divide FRAMES.
_ROWS = 8  # A matrix product is fastest on a multiple of this many rows.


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


def _padded(frames: Array, height: int) -> Array:
    """Add the frames of zeros that a filter of some height reads beyond the ends."""
    padded = np.zeros((FRAMES + height - 1, frames.shape[1]), np.float32)
    padded[(height - 1) // 2 :][:FRAMES] = frames
    return padded


class _Timbral:
    """Finds the strongest response of filters that slide over the bands, by Fourier's transform.

    The responses at two places on either side of the middle are C + S and C - S, where C sums the
    cosines and S the sines. The larger is C + |S|, so only half of them need computing.
    """

    def __init__(self, kernel: Array) -> None:
        self._height, width, _ = kernel.shape
        middle, bins = (BANDS - width) / 2, np.arange(BANDS // 2 + 1)
        turns, places = 2 * np.pi * bins / BANDS, np.arange(middle % 1, middle + 0.5)
        angles = np.outer(np.resize(places, len(places) + -len(places) % _ROWS), turns)
        weights = np.where(bins % (BANDS // 2), 2, 1) / BANDS
        self._waves = _flushed(weights * [np.cos(angles), np.sin(angles)])
        spectra = np.fft.rfft(kernel.astype(float), BANDS, axis=1).conj().transpose(1, 2, 0)
        spectra *= np.exp(1j * turns * middle)[:, None, None]
        # These give the two parts of a product of complex numbers: (2, bins, filters, 2 * height).
        both = np.dstack([spectra.real, -spectra.imag]), np.dstack([spectra.imag, spectra.real])
        self._spectra = np.ascontiguousarray(_flushed(np.array(both)))

    def __call__(self, patch: Array) -> Array:
        spectra = scipy.fft.rfft(_padded(patch, self._height)).T
        parts = np.ascontiguousarray(np.stack([spectra.real, spectra.imag], axis=1))
        windows = sliding_window_view(parts, FRAMES, axis=2).reshape(len(parts), -1, FRAMES)
        cosines, sines = self._waves @ (self._spectra @ windows).reshape(2, len(parts), -1)
        cosines += np.abs(sines, out=sines)
        return cosines.max(axis=0).reshape(-1, FRAMES).T


class _Temporal:
    """Finds the strongest response of filters that are one band wide.

    One longer kernel gives a tile of frames at once. With so few filters, copying a window for
    every frame would cost more than the arithmetic.
    """

    def __init__(self, kernel: Array) -> None:
        self._height, _, filters = kernel.shape
        tiled = np.zeros((self._height + _TILE - 1, _TILE, filters), np.float32)
        for frame in range(_TILE):
            tiled[frame : frame + self._height, frame] = kernel[:, 0]
        self._kernel = tiled.reshape(len(tiled), -1)

    def __call__(self, patch: Array) -> Array:
        by_band, length = _padded(patch, self._height).T.copy(), len(self._kernel)
        windows = sliding_window_view(by_band, length, axis=1)[:, ::_TILE].reshape(-1, length)
        return (windows @ self._kernel).reshape(BANDS, FRAMES, -1).max(axis=0)


class _Dense:
    """Finds the response of filters that are as wide as their input."""

    def __init__(self, kernel: Array) -> None:
        self._height, _, filters = kernel.shape
        self._kernel = kernel.reshape(-1, filters)

    def __call__(self, frames: Array) -> Array:
        windows = sliding_window_view(_padded(frames, self._height).ravel(), len(self._kernel))
        return windows[:: frames.shape[1]].copy() @ self._kernel


class _Convolution:
    """Applies a convolution, a rectifier, a normalisation and a maximum over frequency.

    `reach` says how strongly the later layers depend on each filter. Only the filters that are
    `live` are computed, and the others give their value `at_rest`.
    """

    def __init__(self, weights: State, number: int, reach: Array | float = 1.0) -> None:
        own = section(layer_name("conv2d", number), weights)
        kernel, bias = _flushed(own["kernel"][:, :, 0]), _flushed(own["bias"])
        scale, offset = normalised = _Normalisation.of(weights, number + 1)
        sizes = np.linalg.norm(kernel.reshape(-1, len(bias)), axis=0)
        self.live = live = sizes * np.abs(scale) * reach > _NEGLIGIBLE
        self.at_rest = normalised(np.maximum(bias, 0))
        self._bias, self._normalised = bias[live], _Normalisation(scale[live], offset[live])
        # The maximum is taken first. Where the scale is negative, it must find the least response.
        self._signs = np.sign(scale[live])
        self._kernel = kernel[:, :, live] * self._signs
        kind = _Dense if number in _MIDDLE else _Temporal if kernel.shape[1] == 1 else _Timbral
        self._strongest = kind(self._kernel)

    def read_only(self, live: Array, at_rest: Array) -> None:
        """Take only some of the input's columns from now on, since the others are constant."""
        constants = np.tile(np.where(live, 0, at_rest), (FRAMES, 1))
        self._bias = self._bias + self._strongest(constants) * self._signs
        self._strongest = _Dense(self._kernel[:, live])

    def __call__(self, frames: Array) -> Array:
        return self._normalised(np.maximum(self._strongest(frames) * self._signs + self._bias, 0))


def _filled(found: Array, live: Array, at_rest: Array) -> Array:
    """Put the live filters' values among the constant ones of the others."""
    whole = np.tile(at_rest, (len(found), 1))
    whole[:, live] = found
    return whole


def _pooled(frames: Array) -> Array:
    return np.array([frames.max(axis=0), frames.mean(axis=0)])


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
        self.live = np.concatenate([each.live for each in self._front])
        self._at_rest = np.concatenate([each.at_rest for each in self._front])
        self._middle[0].read_only(self.live, self._at_rest)

    def _reach(self, weights: State) -> Array:
        """Return the size of the weights that read each filter of the first layer."""
        onward = weights["conv2d_5/kernel"][:, :, 0] * _Normalisation.of(weights, 6).scale
        to_middle = np.linalg.norm(onward.astype(float), axis=(0, 2))
        dense = self._pooled.scale[:, None] * self._dense[0] * self._embedded.scale
        to_embedding = np.linalg.norm(dense.astype(float).reshape(-1, 2 * dense.shape[1]), axis=1)
        return to_middle + to_embedding[: len(to_middle)]

    def layers(self, patch: Array) -> list[Array]:
        """Return the first layer's `live` filters and the next three layers: (frames, filters)."""
        patch = self._input(patch)
        found = [np.hstack([convolution(patch) for convolution in self._front])]
        for convolution in self._middle:
            layer = _filled(convolution(found[-1]), convolution.live, convolution.at_rest)
            found.append(layer + found[-1] if len(found) > 1 else layer)
        return found

    def __call__(self, patch: Array) -> tuple[Array, Array]:
        """Return the embedding (200,) and the tags' probabilities (50,) of a patch."""
        front, *middle = map(_pooled, self.layers(patch))
        summary = np.hstack([_filled(front, self.live, self._at_rest), *middle])
        pooled = self._pooled(summary.T.ravel())
        embedding = self._embedded(np.maximum(pooled @ self._dense[0] + self._dense[1], 0))
        return embedding, scipy.special.expit(embedding @ self._output[0] + self._output[1])
