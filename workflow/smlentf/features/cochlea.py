"""The early auditory model: filter bank, hair cells, lateral inhibition, integration."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from smlentf.arrays import Array
from smlentf.features.decode import SAMPLE_RATE
from smlentf.jit import kernel

FRAME_RATE = 1000
HOP = SAMPLE_RATE // FRAME_RATE

# One filter, as (frequency over the centre frequency, Q) of its pole pairs and zero pairs, with one
# more zero at 0 Hz. Fitted to the reference model's selectivity, which docs/method.md tabulates.
_POLES = ((1.023, 17.3), (0.954, 3.26), (1.267, 1.03))
_ZEROS = ((1.092, 36.0), (1.401, 3.55))

# Channels are filtered side by side in tiles. A tile is one flat array of rows of _LANES numbers:
# with constant offsets the compiler can prove that rows do not overlap, and vectorises.
_LANES = 112
_COEFFICIENT_ROWS = 11
_ROWS = _COEFFICIENT_ROWS + 9
_SIGMOID_WIDTH = 0.1
_MEMBRANE_MS = 0.5
# Keeps the states out of the denormal range in digital silence, where arithmetic is slow.
_DITHER = (1e-12 * np.cos(np.arange(1024.0) ** 2)).astype(np.float32)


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
    tiles = np.zeros((len(starts), _ROWS, _LANES), np.float32)
    for tile, start in zip(tiles, starts):
        part = rows[:, start : start + _LANES]
        tile[:_COEFFICIENT_ROWS, : part.shape[1]] = part
    return tiles.reshape(len(starts), -1), channels


@kernel("void(f4[::1], f4[::1], f4[:, ::1], b1, f4, f4)")
def _filter(
    slope: Array, tile: Array, frames: Array, hair_cell: bool, membrane: float, leak: float
) -> None:
    """Advance one tile over `slope`, the signal's first difference: the filters' zero at 0 Hz."""
    n = _LANES
    spare = np.zeros((_ROWS + 3) * n, np.float32)
    aligned = (-spare.ctypes.data & 63) // 4
    t = spare[aligned:]
    t[: _ROWS * n] = tile
    half, zero = np.float32(0.5), np.float32(0)
    for frame in range(len(frames)):
        for step in range(HOP):
            x = slope[frame * HOP + step]
            for c in range(n):
                first = t[c] * x - t[n + c] * t[11 * n + c] - t[2 * n + c] * t[12 * n + c]
                t[12 * n + c] = t[11 * n + c]
                t[11 * n + c] = first
                second = first + t[13 * n + c]
                t[13 * n + c] = t[3 * n + c] * first - t[5 * n + c] * second + t[14 * n + c]
                t[14 * n + c] = t[4 * n + c] * first - t[6 * n + c] * second
                y = second + t[15 * n + c]
                t[15 * n + c] = t[7 * n + c] * second - t[9 * n + c] * y + t[16 * n + c]
                t[16 * n + c] = t[8 * n + c] * second - t[10 * n + c] * y
                if hair_cell:
                    # The logistic function less 1/2, through a Pade approximant of tanh.
                    u = min(
                        max(y * np.float32(0.5 / _SIGMOID_WIDTH), np.float32(-3)), np.float32(3)
                    )
                    y = (
                        half
                        * u
                        * (np.float32(27) + u * u)
                        / (np.float32(27) + np.float32(9) * u * u)
                    )
                    y = t[17 * n + c] + membrane * (y - t[17 * n + c])
                t[17 * n + c] = y
            for c in range(n):
                inhibited = max(t[17 * n + c] - t[17 * n + c + 1], zero)
                t[19 * n + c] += leak * (inhibited - t[19 * n + c])
        for c in range(n - 1):
            frames[frame, c] = t[19 * n + c]
    tile[:] = t[: _ROWS * n]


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
