"""Log spectra of several frames at once, several times faster than one transform after another.

An array of spectra is (steps, bins, lanes). Each lane holds its own stretch of the frames.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from smlentf.core.arrays import Array
from smlentf.method.native.jit import helper, kernel
from smlentf.method.native.lanes import LANES, Lanes, load, log, root, spread, store
from smlentf.method.native.simd import aligned

TINY = 1e-4
_POINT = 2 * LANES  # A complex number for each lane: the real parts, then the imaginary ones.


@helper
def _point(points: Array, index: int) -> tuple[Lanes, Lanes]:
    return load(points, index * _POINT), load(points, index * _POINT + LANES)


@helper
def _turned(real: Lanes, imaginary: Lanes, turns: Array, index: int) -> tuple[Lanes, Lanes]:
    cosine, sine = spread(turns[np.uint64(index), 0]), spread(turns[np.uint64(index), 1])
    return real * cosine - imaginary * sine, real * sine + imaginary * cosine


@helper
def _put(points: Array, index: int, value: tuple[Lanes, Lanes]) -> None:
    store(points, index * _POINT, value[0])
    store(points, index * _POINT + LANES, value[1])


@helper
def _windowed(signal: Array, start: int, window: Array, index: int) -> tuple[Lanes, Lanes]:
    """Two neighbouring samples, as one complex number."""
    even, odd = _point(signal, start + index)
    return even * spread(window[np.uint64(index), 0]), odd * spread(window[np.uint64(index), 1])


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], i8[::1], f4[:, ::1], f4[:, :, ::1])")
def _transform(
    signal: Array, window: Array, turns: Array, places: Array, points: Array, out: Array
) -> None:
    """A real transform as a complex one of half the size: one pass of radix 2, then radix 4."""
    n, (steps, bins, _) = len(points), out.shape
    for step in range(steps):
        for j in range(n // 2):
            ar, ai = _windowed(signal, step * n // 4, window, j)
            br, bi = _windowed(signal, step * n // 4, window, j + n // 2)
            _put(points, j, (ar + br, ai + bi))
            _put(points, j + n // 2, _turned(ar - br, ai - bi, turns, 2 * j))
        gap = n // 8
        while gap:
            stride = n // (2 * gap)
            for first in range(0, n, 4 * gap):
                for j in range(gap):
                    at, turn = first + j, j * stride
                    (ar, ai), (br, bi) = _point(points, at), _point(points, at + gap)
                    (cr, ci), (dr, di) = _point(points, at + 2 * gap), _point(points, at + 3 * gap)
                    ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
                    br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
                    _put(points, at, (ar + br, ai + bi))
                    _put(points, at + gap, _turned(cr + di, ci - dr, turns, turn))
                    _put(points, at + 2 * gap, _turned(ar - br, ai - bi, turns, 2 * turn))
                    _put(points, at + 3 * gap, _turned(cr - di, ci + dr, turns, 3 * turn))
            gap //= 4
        for k in range(bins):
            (ar, ai), (br, bi) = _point(points, places[k]), _point(points, places[-k])
            real, imaginary = _turned(ai + bi, br - ar, turns, k)
            real, imaginary = real + ar + br, imaginary + ai - bi
            store(out, (step * bins + k) * LANES, root(real * real + imaginary * imaginary))


@cache
def _plan(size: int) -> tuple[Array, Array, Array]:
    """The window in pairs, the roots of unity, and where the transform leaves each frequency."""
    turns = np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)
    digits = round(np.log2(size / 4) / 2)
    places = np.arange(size // 2).reshape(2, *[4] * digits).T.ravel()
    window = (np.hanning(size) / 2).astype(np.float32)
    return window.reshape(-1, 2), turns.view(np.float32).reshape(-1, 2), places


@kernel("void(f4[::1], f4)")
def _compress(values: Array, gain: float) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, log(load(values, at) * spread(gain) + spread(1)))


def compressed(values: Array, floor: float) -> Array:
    """log(values / floor + 1), in place, for a contiguous array of whole vectors."""
    _compress(values.reshape(-1, copy=False), 1 / floor)
    return values


def frame_count(signal: Array, size: int) -> int:
    return (len(signal) - size) // (size // 4) + 1


def log_spectra(signal: Array, size: int, bins: int, floor: float, overlap: int = 0) -> Array:
    """With frames a quarter of a window apart. `size` is a power of 4, and `floor` is of the mean.

    Each lane goes on for `overlap` frames into the next one's. Past the last frame are zeros.
    """
    frames, hop = frame_count(signal, size), size // 4
    steps = -(-frames // LANES)
    length = (steps + overlap - 1) * hop + size
    padded = np.pad(signal, (0, (LANES + overlap) * hop))
    side_by_side = aligned(length, LANES)
    side_by_side[:] = sliding_window_view(padded, length)[:: steps * hop][:LANES].T
    spectra = aligned(steps + overlap, bins, LANES)
    _transform(side_by_side, *_plan(size), aligned(size // 2, _POINT), spectra)
    for lane in range(LANES):
        spectra[max(0, frames - lane * steps) :, :, lane] = 0
    return compressed(spectra, floor * spectra[:steps].sum() / (frames * bins) + TINY)


def in_order(values: Array, frames: int) -> Array:
    """From (steps, ..., lanes), with no overlap, to (frames, ...)."""
    return np.moveaxis(values, -1, 0).reshape(-1, *values.shape[1:-1])[:frames]
