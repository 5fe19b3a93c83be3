"""The early auditory model: filter bank, hair cells, lateral inhibition, integration."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypedDict

import numpy as np

from smlentf._native.jit import helper, kernel
from smlentf.core.arrays import Array
from smlentf.io.audio.resample import SAMPLE_RATE

FRAME_RATE = 1000
HOP = SAMPLE_RATE // FRAME_RATE

# One filter, as (frequency over the centre frequency, Q) of its pole pairs and zero pairs, with one
# more zero at 0 Hz. Fitted to the reference model's selectivity, which docs/method.md tabulates.
_POLES = ((1.023, 17.3), (0.954, 3.26), (1.267, 1.03))
_ZEROS = ((1.092, 36.0), (1.401, 3.55))

# Channels are filtered side by side in tiles. A tile is one flat array of rows of _LANES numbers:
# with constant offsets the compiler can prove that rows do not overlap, and vectorises.
_LANES = 112
_COEFFICIENT_ROWS = 11  # Then six rows of the filters' states.
_POTENTIAL, _LEVEL, _WAVES = 17, 18, 19  # The rows from _WAVES on are working space.
_RUN = 4  # Samples for which the states stay in registers.
_SIGMOID_WIDTH = 0.1
_MEMBRANE_MS = 0.5
# Keeps the states out of the denormal range in digital silence, where arithmetic is slow.
_DITHER = (1e-12 * np.cos(np.arange(1024.0) ** 2)).astype(np.float32)


class Cochlea(TypedDict):
    """The keyword arguments of `spectrogram`."""

    low: float
    high: float
    per_octave: float
    hair_cell: bool
    integration_ms: float


def centre_frequencies(low: float, high: float, per_octave: float) -> Array:
    """Of the filters, in Hz. There is one channel fewer."""
    return np.geomspace(low, high, round(np.log2(high / low) * per_octave) + 1)


def design(centres: Array) -> Array:
    """Second-order sections (filters, 3, 6) in SciPy's layout, with gain 1 at each centre."""
    angle = 2 * np.pi * centres / SAMPLE_RATE

    def pair(ratio: float, q: float) -> Array:
        radius = np.exp(-angle * ratio / (2 * q))
        turn = np.minimum(angle * ratio * np.sqrt(1 - 1 / (4 * q * q)), np.pi)
        return np.stack([np.ones_like(angle), -2 * radius * np.cos(turn), radius**2], axis=1)

    sections = np.zeros((len(centres), 3, 6))
    sections[:, :, 3:] = np.stack([pair(*pole) for pole in _POLES[::-1]], axis=1)
    sections[:, 0, :2] = 1, -1
    sections[:, 1:, :3] = np.stack([pair(*zero) for zero in _ZEROS[::-1]], axis=1)
    delays = np.exp(-1j * angle[:, None, None] * np.arange(3))
    response = (sections[..., :3] * delays).sum(2) / (sections[..., 3:] * delays).sum(2)
    sections[:, 0, :3] /= np.abs(response.prod(axis=1))[:, None]
    return sections


@cache
def _tiles(low: float, high: float, per_octave: float) -> tuple[Array, int]:
    """Tiles at rest, and the number of channels. Neighbouring tiles share one filter."""
    sections = design(centre_frequencies(low, high, per_octave))
    rows = sections[:, [0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2], [0, 4, 5, 1, 2, 4, 5, 1, 2, 4, 5]].T
    channels = len(sections) - 1
    starts = range(0, channels, _LANES - 1)
    tiles = np.zeros((len(starts), _WAVES, _LANES), np.float32)
    for tile, start in zip(tiles, starts):
        part = rows[:, start : start + _LANES]
        tile[:_COEFFICIENT_ROWS, : part.shape[1]] = part
    return tiles.reshape(len(starts), -1), channels


@helper
def _sigmoid(y: float) -> Any:
    """The logistic function less 1/2, through a Pade approximant of tanh."""
    u = min(max(y * np.float32(0.5 / _SIGMOID_WIDTH), np.float32(-3)), np.float32(3))
    return u * (np.float32(27) + u * u) / (np.float32(54) + np.float32(18) * u * u)


@kernel("void(f4[::1], f4[::1], f4[:, ::1], b1, f4, f4)")
def _filter(
    slope: Array, tile: Array, frames: Array, hair_cell: bool, membrane: float, leak: float
) -> None:
    """Advance one tile over `slope`, the signal's first difference: the filters' zero at 0 Hz."""
    n = _LANES
    spare = np.zeros((_WAVES + _RUN + 2) * n, np.float32)
    t = spare[(-spare.ctypes.data & 63) // 4 :]
    t[: _WAVES * n] = tile
    for start in range(0, len(frames) * HOP, _RUN):
        x = slope[start], slope[start + 1], slope[start + 2], slope[start + 3]
        for c in range(n):
            s0, s1, s2 = t[11 * n + c], t[12 * n + c], t[13 * n + c]
            s3, s4, s5 = t[14 * n + c], t[15 * n + c], t[16 * n + c]
            for step in range(_RUN):
                first = t[c] * x[step] - t[n + c] * s0 - t[2 * n + c] * s1
                s0, s1 = first, s0
                second = first + s2
                s2 = t[3 * n + c] * first - t[5 * n + c] * second + s3
                s3 = t[4 * n + c] * first - t[6 * n + c] * second
                third = second + s4
                s4 = t[7 * n + c] * second - t[9 * n + c] * third + s5
                s5 = t[8 * n + c] * second - t[10 * n + c] * third
                t[(_WAVES + step) * n + c] = third
            t[11 * n + c], t[12 * n + c], t[13 * n + c] = s0, s1, s2
            t[14 * n + c], t[15 * n + c], t[16 * n + c] = s3, s4, s5
        if hair_cell:
            for c in range(n):
                potential = t[_POTENTIAL * n + c]
                for step in range(_RUN):
                    potential += membrane * (_sigmoid(t[(_WAVES + step) * n + c]) - potential)
                    t[(_WAVES + step) * n + c] = potential
                t[_POTENTIAL * n + c] = potential
        for c in range(n):
            level = t[_LEVEL * n + c]
            for step in range(_RUN):
                here = (_WAVES + step) * n + c
                level += leak * (max(t[here] - t[here + 1], np.float32(0)) - level)
            t[_LEVEL * n + c] = level
        if (start + _RUN) % HOP == 0:
            for c in range(n - 1):
                frames[start // HOP, c] = t[_LEVEL * n + c]
    tile[:] = t[: _WAVES * n]


def _smoothing(milliseconds: float) -> float:
    return 1 - np.exp(-1000 / (milliseconds * SAMPLE_RATE))


def spectrogram(
    blocks: Iterable[Array],
    *,
    low: float,
    high: float,
    per_octave: float,
    hair_cell: bool,
    integration_ms: float,
) -> Iterator[Array]:
    """The auditory spectrogram of a signal that comes in blocks, as (frames, channels) blocks.

    Frames are 1 ms apart. The result does not depend on where the signal is cut into blocks.
    """
    tiles, channels = _tiles(low, high, per_octave)
    tiles = tiles.copy()
    # The hair cell's time difference commutes with the filters, so it is taken once, here.
    order = 2 if hair_cell else 1
    held = np.zeros(order, np.float32)
    position = 0
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        frames = (len(held) - order) // HOP
        samples = frames * HOP
        slope = np.diff(held[: samples + order], order)
        slope += np.resize(np.roll(_DITHER, -position), samples)
        held, position = held[samples:], (position + samples) % len(_DITHER)
        out = np.empty((len(tiles), frames, _LANES - 1), np.float32)
        for tile, part in zip(tiles, out):
            _filter(
                slope, tile, part, hair_cell, _smoothing(_MEMBRANE_MS), _smoothing(integration_ms)
            )
        yield (out[0] if len(out) == 1 else np.hstack(list(out)))[:, :channels]
