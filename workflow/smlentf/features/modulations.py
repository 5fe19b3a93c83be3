"""The paper's features: the energy of each channel's envelope at each modulation rate."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from smlentf.arrays import Array, Views
from smlentf.features.audio import Audio
from smlentf.features.cochlea import FRAME_RATE, spectrogram

_WAVELET_WIDTH = 0.64


def rate_weights(frames: int, rates: Sequence[float] | Array, frame_rate: float) -> Array:
    """Weights (bins, rates) that turn a one-sided power spectrum into mean wavelet energies.

    The wavelet exp(-(rt/0.64)^2) exp(2 pi i r t) has the power gain
    exp(-2 (0.64 pi (f/r - 1))^2) at f, once its peak is 1.
    """
    ratio = np.fft.rfftfreq(frames, 1 / frame_rate)[:, None] / np.asarray(rates)
    gain = sum(np.exp(-2 * (np.pi * _WAVELET_WIDTH * (side * ratio - 1)) ** 2) for side in (1, -1))
    return np.where(gain > 1e-12, gain, 0).astype(np.float32)


def _segments(blocks: Iterable[Array], frames: int) -> Iterator[Array]:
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


def modulation_energy(blocks: Iterable[Array], rates: Sequence[float]) -> Array:
    """Mean wavelet energy (channels, rates) of a spectrogram, by Welch's method."""
    frames = 2**15 if min(rates) < 1 else 2**13
    weights = np.repeat(rate_weights(frames, rates, FRAME_RATE), 2, axis=0)
    energy, total = np.zeros(()), 0
    for segment in _segments(blocks, frames):
        segment -= segment.mean(axis=1, keepdims=True)
        parts = np.fft.rfft(segment, frames, norm="ortho").view(np.float32)
        energy = energy + np.square(parts, out=parts) @ weights
        total += segment.shape[1]
    return energy / total


def extract(
    audio: Audio,
    *,
    cochlea_low: float,
    cochlea_high: float,
    filters_per_octave: int,
    hair_cell: bool,
    integration_ms: float,
    rates: Sequence[float],
    exponent: float,
) -> Views:
    """A (channels, rates) matrix of unit Frobenius norm: 96 x 8 at the paper's settings."""
    envelopes = spectrogram(
        audio.blocks(),
        low=cochlea_low,
        high=cochlea_high,
        per_octave=filters_per_octave,
        hair_cell=hair_cell,
        integration_ms=integration_ms,
    )
    energy = modulation_energy(envelopes, rates)
    matrix = (energy / energy.max()) ** exponent
    return {"modulations": (matrix / np.linalg.norm(matrix)).astype(np.float32)}
