"""Find which parts of a signal are sound and which are silence. docs/method.md states the rule."""

from collections.abc import Callable

import numpy as np

from smlentf.core.arrays import SAMPLE_RATE, Array
from smlentf.core.limits import MIN_SECONDS

Reader = Callable[[int, int], Array]
"""Returns the samples from an offset on, given the offset and their number."""

_FRAME = SAMPLE_RATE // 20
_FRAMES_AT_ONCE = 64
_SHORTEST_GAP = 20  # Frames. A shorter silence inside a track is a rest.
_SILENT = 10 ** (-50 / 20)
_PEAK = 5  # Hiss stays within this many times its level.


def _levels(read: Reader, frames: int) -> Array:
    """Return each frame's standard deviation, or 0 if it is constant apart from rounding."""
    levels = np.empty(frames)
    for start in range(0, frames, _FRAMES_AT_ONCE):
        count = min(_FRAMES_AT_ONCE, frames - start)
        block = read(start * _FRAME, count * _FRAME).reshape(count, _FRAME).astype(float)
        mean = block.mean(axis=1)
        deviation = np.sqrt(np.maximum(np.vecdot(block, block) / _FRAME - mean**2, 0))
        levels[start : start + count] = deviation * (deviation > 1e-3 * np.abs(mean))
    return levels


def _loud_level(levels: Array) -> float:
    """Return the 90th percentile level of the frames that may be sound, ignoring all silence."""
    levels = np.sort(levels[levels > 0])
    if not len(levels):
        return 0
    sustained = levels[-MIN_SECONDS * SAMPLE_RATE // _FRAME :][0]  # One click sets no standard.
    return float(np.quantile(levels[levels >= _SILENT * sustained], 0.9))


def _still_silent(silent: Array, beside: Array) -> int:
    """Count the samples for which the silence of one frame goes on into the frame beside it."""
    return int(np.argmax(np.abs(beside - silent.mean()) > _PEAK * silent.std()))


def sounding_spans(read: Reader, samples: int, floor: float) -> Array:
    """Return (spans, 2): the first sample of each span of sound, and the one after its last.

    A signal whose loud level is not above `floor` has none.
    """
    frames = samples // _FRAME
    levels = _levels(read, frames)
    if (loud := _loud_level(levels)) <= floor:
        return np.empty((0, 2), int)
    sounding = np.flatnonzero(levels >= _SILENT * loud)
    gaps = np.flatnonzero(np.diff(sounding) > _SHORTEST_GAP)
    spans = []
    for first, last in zip(sounding[[0, *(gaps + 1)]], sounding[[*gaps, -1]]):
        start, stop = first * _FRAME, (last + 1) * _FRAME
        # Cut to the sample, so that it does not matter where a silence ends within a frame.
        if first > 0:
            start += _still_silent(read(start - _FRAME, _FRAME), read(start, _FRAME))
        if last < frames - 1:
            stop -= _still_silent(read(stop, _FRAME), read(stop - _FRAME, _FRAME)[::-1])
        spans.append((start, samples if last == frames - 1 else max(start, stop)))
    return np.array(spans)
