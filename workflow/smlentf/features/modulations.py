"""The paper's features: the energy of each channel's envelope at each modulation rate."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from smlentf.core.arrays import Array, Segment, Views
from smlentf.features.cochlea import FRAME_RATE, HOP, Cochlea, anti_alias_gain, spectrogram
from smlentf.io.audio.sound import Audio

_WAVELET_WIDTH = 0.64


def rate_weights(frames: int, rates: Sequence[float] | Array, frame_rate: float) -> Array:
    """Weights (bins, rates) that turn a one-sided power spectrum into mean wavelet energies.

    The wavelet exp(-(rt/0.64)^2) exp(2 pi i r t) has the power gain
    exp(-2 (0.64 pi (f/r - 1))^2) at f, once its peak is 1.
    """
    ratio = np.fft.rfftfreq(frames, 1 / frame_rate)[:, None] / np.asarray(rates)
    gain = sum(np.exp(-2 * (np.pi * _WAVELET_WIDTH * (side * ratio - 1)) ** 2) for side in (1, -1))
    return np.where(gain > 1e-12, gain, 0).astype(np.float32)


def _cut(blocks: Iterable[Array], frames: int) -> Iterator[Array]:
    """Blocks of any size, cut again into (channels, frames) segments; the last may be shorter."""
    segment, filled = None, 0
    for block in blocks:
        if segment is None:
            segment = np.empty((block.shape[1], frames), np.float32)
        while len(block):
            part, block = block[: min(frames - filled, 256)], block[min(frames - filled, 256) :]
            segment[:, filled : filled + len(part)] = part.T
            filled += len(part)
            if filled == frames:
                yield segment
                filled = 0
    if segment is not None and filled:
        yield segment[:, :filled]


def energies(
    blocks: Iterable[Array], rates: Sequence[float], anti_alias: bool = False
) -> Iterator[tuple[Array, int]]:
    """For each of Welch's segments of a spectrogram, its summed wavelet energy and its frames.

    The energy is (channels, rates). The droop of an anti-aliasing filter is made up for.
    """
    frames = 2**15 if min(rates) < 1 else 2**13
    weights = rate_weights(frames, rates, FRAME_RATE)
    if anti_alias:
        weights /= anti_alias_gain(np.fft.rfftfreq(frames, 1 / FRAME_RATE))[:, None] ** 2
    weights = np.repeat(weights, 2, axis=0)
    for segment in _cut(blocks, frames):
        segment -= segment.mean(axis=1, keepdims=True)
        parts = np.fft.rfft(segment, frames, norm="ortho").view(np.float32)
        yield np.square(parts, out=parts) @ weights, segment.shape[1]


def segments(audio: Audio, cochlea: Cochlea, rates: Sequence[float]) -> Iterator[Segment]:
    offset, blocks = 0, spectrogram(audio.blocks(), **cochlea)
    for energy, frames in energies(blocks, rates, cochlea["anti_alias"]):
        yield Segment(*audio.times(offset, frames * HOP), {"energy": energy}, frames)
        offset += frames * HOP


def pool(segments: Sequence[Segment], exponent: float) -> Views:
    """A (channels, rates) matrix of unit Frobenius norm: 96 x 8 at the paper's settings."""
    total = np.sum([segment.views["energy"] for segment in segments], axis=0, dtype=float)
    energy = total / sum(segment.weight for segment in segments)
    matrix = (energy / energy.max()) ** exponent
    return {"modulations": matrix / np.linalg.norm(matrix)}
