"""The early auditory model: filter bank, hair cells, lateral inhibition, integration."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TypedDict

import numpy as np

from smlentf.core.arrays import SAMPLE_RATE, Array
from smlentf.method.native.jit import helper, kernel
from smlentf.method.native.lanes import (
    LANES,
    Lanes,
    larger,
    load,
    plus_product,
    smaller,
    spread,
    store,
)
from smlentf.method.native.simd import aligned

FRAME_RATE = 1000
HOP = SAMPLE_RATE // FRAME_RATE

# One filter, as (frequency over the centre frequency, Q) of its pole pairs and zero pairs, with one
# more zero at 0 Hz. Fitted to the reference model's selectivity, which docs/method.md tabulates.
_POLES = ((1.023, 17.3), (0.954, 3.26), (1.267, 1.03))
_ZEROS = ((1.092, 36.0), (1.401, 3.55))

# Filters run side by side, in a tile. Each lane has its own stretch of the channels, so that
# a filter's neighbour is in the same lane of the next tile. These are a tile's rows: the gain and
# the poles of the first section, the zeros and poles of two more, the states, and what the
# anti-aliasing filter carries into the next two frames.
_SECOND, _THIRD, _STATES, _CARRIED, _ROWS = 3, 7, 11, 22, 24
_RUN = 8  # Frames for which a tile's states stay in registers.
_UNROLLED = 4  # The compiler unrolls a loop this short, which saves copying the states each step.
# Each stage works on what the one before it gave a step earlier, so that none waits for another.
_DELAY, _HAIR_CELL_DELAY = 3, 2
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
    anti_alias: bool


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
    """Tiles at rest, (tiles, rows, lanes), and the number of channels."""
    sections = design(centre_frequencies(low, high, per_octave))
    sections[:, :, 4:] *= -1
    channels = len(sections) - 1
    per_lane = -(-channels // LANES)
    filters = np.zeros((per_lane * LANES + 1, _ROWS), np.float32)
    filters[: len(sections), :_STATES] = sections[
        :, [0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2], [0, 4, 5, 1, 2, 4, 5, 1, 2, 4, 5]
    ]
    places = np.arange(per_lane + 1)[:, None] + per_lane * np.arange(LANES)
    return filters[places].transpose(0, 2, 1), channels


@helper
def _sigmoid(y: Lanes) -> Lanes:
    """The logistic function less 1/2, through a Pade approximant of tanh."""
    u = smaller(larger(y * spread(0.5 / _SIGMOID_WIDTH), spread(-3)), spread(3))
    square = u * u
    return u * (spread(27) + square) / plus_product(spread(54), spread(18), square)


@helper
def _section(x: tuple[Lanes, ...], y: tuple[Lanes, ...], tiles: Array, at: int) -> Lanes:
    """The next output in direct form I. `x` and `y` are the latest inputs and outputs.

    The newest values are added last, since the processor may still be waiting for them.
    """
    fed = plus_product(load(tiles, at + LANES) * x[2], load(tiles, at), x[1])
    fed = plus_product(fed, load(tiles, at + 3 * LANES), y[1])
    return plus_product(fed + x[0], load(tiles, at + 2 * LANES), y[0])


@helper
def _three(tiles: Array, start: int, row: int) -> tuple[Lanes, ...]:
    at = start + row * LANES
    return load(tiles, at), load(tiles, at + LANES), load(tiles, at + 2 * LANES)


@helper
def _low_passed(sums: tuple[Lanes, ...], tiles: Array, at: int) -> Lanes:
    """Return a frame of the levels after three moving averages, each one frame long.

    That filter has zeros at every multiple of the frame rate. Its weights are quadratic within a
    frame, so the frame's first, second and third running sums give its share in three outputs.
    """
    once, twice, thrice = sums
    in_next = spread(HOP * (HOP + 1) / 2) * once + spread(HOP) * twice - spread(2) * thrice
    output = thrice + load(tiles, at)
    store(tiles, at, in_next + load(tiles, at + LANES))
    store(tiles, at + LANES, spread(HOP**2) * once - thrice - in_next)
    return output * spread(1 / HOP**3)


def anti_alias_gain(frequencies: Array) -> Array:
    """Return the gain of `_low_passed` at some frequencies, in Hz."""
    return (np.sinc(frequencies / FRAME_RATE) / np.sinc(frequencies / SAMPLE_RATE)) ** 3


@helper
def _advance(
    x: Array,
    tiles: Array,
    tile: int,
    waves: Array,
    sums: Array,
    count: int,
    pool: int,
    hair_cell: bool,
    anti_alias: bool,
    membrane: float,
    leak: float,
) -> None:
    """Advance one tile by `count` frames, and leave each frame's levels in `sums`."""
    decay, scale, zero = spread(1 - leak), spread(leak / pool), spread(0)
    t = tile * _ROWS * LANES
    s = t + _STATES * LANES
    a, b = _three(tiles, s, 0), _three(tiles, s, 3)  # Each section's latest outputs.
    c, before, level = _three(tiles, s, 6)
    bent, potential = load(tiles, s + 9 * LANES), load(tiles, s + 10 * LANES)
    step = 0
    for frame in range(count):
        total = zero
        for _ in range(pool):
            once = twice = thrice = zero
            for _ in range(HOP // _UNROLLED):
                for _ in range(_UNROLLED):
                    wave = c
                    if hair_cell:
                        wave = potential
                        potential = plus_product(wave, spread(membrane), bent - wave)
                        bent = _sigmoid(c)
                    inhibited = larger(load(waves, step * LANES) - wave, zero)
                    level = plus_product(inhibited, decay, level)
                    if anti_alias:
                        once += level
                        twice += once
                        thrice += twice
                    store(waves, step * LANES, wave)
                    c, before = _section(b, (c, before), tiles, t + _THIRD * LANES), c
                    b = _section(a, b, tiles, t + _SECOND * LANES), b[0], b[1]
                    fed = load(tiles, t) * spread(x[np.uint64(step)])
                    fed = plus_product(fed, load(tiles, t + 2 * LANES), a[1])
                    a = plus_product(fed, load(tiles, t + LANES), a[0]), a[0], a[1]
                    step += 1
            if anti_alias:
                total += _low_passed((once, twice, thrice), tiles, t + _CARRIED * LANES)
            else:
                total += level
        store(sums, (frame * len(tiles) + tile) * LANES, total * scale)
    for row, state in enumerate((*a, *b, c, before, level, bent, potential)):
        store(tiles, s + row * LANES, state)


@helper
def _run(
    slope: Array,
    tiles: Array,
    waves: Array,
    sums: Array,
    frames: Array,
    pool: int,
    hair_cell: bool,
    anti_alias: bool,
    membrane: float,
    leak: float,
) -> None:
    """Advance the tiles over `slope`, the signal's first difference: the filters' zero at 0 Hz.

    `waves` passes each tile's output to the next. `sums` is (frames of a run, tiles, lanes).
    """
    per_lane, run = len(tiles) - 1, len(sums)
    for first in range(0, len(frames), run):
        x, count = slope[first * pool * HOP :], min(run, len(frames) - first)
        for tile in range(len(tiles)):
            # With a constant, each call compiles to a loop of its own that has no branch.
            if hair_cell:
                _advance(x, tiles, tile, waves, sums, count, pool, True, anti_alias, membrane, leak)
            else:
                _advance(
                    x, tiles, tile, waves, sums, count, pool, False, anti_alias, membrane, leak
                )
        for frame in range(count):
            for tile in range(per_lane):
                for lane in range(LANES):
                    channel = np.uint64(lane * per_lane + tile)
                    frames[np.uint64(first + frame), channel] = sums[frame, tile + 1, lane]


# These are two kernels, so that a feature set waits only for its own to be compiled.
_SIGNATURE = "void(f4[::1], f4[:, :, ::1], f4[:, ::1], f4[:, :, ::1], f4[:, ::1], i8, b1, f4, f4)"


@kernel(_SIGNATURE)
def _filter(
    slope: Array,
    tiles: Array,
    waves: Array,
    sums: Array,
    frames: Array,
    pool: int,
    hair_cell: bool,
    membrane: float,
    leak: float,
) -> None:
    _run(slope, tiles, waves, sums, frames, pool, hair_cell, False, membrane, leak)


@kernel(_SIGNATURE)
def _filter_and_low_pass(
    slope: Array,
    tiles: Array,
    waves: Array,
    sums: Array,
    frames: Array,
    pool: int,
    hair_cell: bool,
    membrane: float,
    leak: float,
) -> None:
    _run(slope, tiles, waves, sums, frames, pool, hair_cell, True, membrane, leak)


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
    anti_alias: bool = False,
    pool: int = 1,
) -> Iterator[Array]:
    """The auditory spectrogram of a signal that comes in blocks, as (frames, channels) blocks.

    Frames are 1 ms apart, or are the means of each `pool` such frames. The result does not depend
    on where the signal is cut into blocks.
    """
    at_rest, channels = _tiles(low, high, per_octave)
    tiles, run = aligned(*at_rest.shape), -(-_RUN // pool)
    waves, sums = aligned(run * pool * HOP, LANES), aligned(run, len(tiles), LANES)
    tiles[:] = at_rest
    advance = _filter_and_low_pass if anti_alias else _filter
    smoothing = _smoothing(_MEMBRANE_MS), _smoothing(integration_ms)
    # The hair cell's time difference commutes with the filters, so it is taken once, here.
    order = 2 if hair_cell else 1
    # Zeros make the delay up to one whole frame, which is dropped.
    delay, dropped = _DELAY + hair_cell * _HAIR_CELL_DELAY, 1
    held, position = np.zeros(order + HOP * pool - delay, np.float32), 0
    for block in chain(blocks, [np.zeros(delay, np.float32)]):
        held = np.concatenate([held, block], dtype=np.float32)
        count = (len(held) - order) // (HOP * pool)
        samples = count * HOP * pool
        slope = np.diff(held[: samples + order], order)
        slope += np.tile(_DITHER, samples // len(_DITHER) + 2)[position : position + samples]
        held, position = held[samples:], (position + samples) % len(_DITHER)
        frames = np.empty((count, (len(tiles) - 1) * LANES), np.float32)
        advance(slope, tiles, waves, sums, frames, pool, hair_cell, *smoothing)
        yield frames[dropped:, :channels]
        dropped = max(0, dropped - count)
