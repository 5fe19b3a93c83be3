"""The paper's features: the energy of each channel's envelope at each modulation rate."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from smlentf.core.arrays import Array, Segment, Views
from smlentf.core.settings import Setting
from smlentf.method.parts import FeatureSet

if TYPE_CHECKING:
    from smlentf.audio.sound import Audio
    from smlentf.method.features.cochlea import Cochlea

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
    """Yield the summed wavelet energy and the frame count of each Welch segment of a spectrogram.

    The energy is (channels, rates). The droop of an anti-aliasing filter is made up for.
    """
    from smlentf.method.features.cochlea import FRAME_RATE, anti_alias_gain

    frames = 2**15 if min(rates) < 1 else 2**13
    weights = rate_weights(frames, rates, FRAME_RATE)
    if anti_alias:
        weights /= anti_alias_gain(np.fft.rfftfreq(frames, 1 / FRAME_RATE))[:, None] ** 2
    weights = np.repeat(weights, 2, axis=0)
    for segment in _cut(blocks, frames):
        segment -= segment.mean(axis=1, keepdims=True)
        parts = np.fft.rfft(segment, frames, norm="ortho").view(np.float32)
        yield np.square(parts, out=parts) @ weights, segment.shape[1]


class Modulations(FeatureSet, frozen=True):
    name, label = "modulations", "temporal modulations"

    cochlea_low: Annotated[
        float, Setting("The frequency of the cochlea's lowest filter, in Hz.", ge=30)
    ] = 200.0
    cochlea_high: Annotated[
        float, Setting("The frequency of the cochlea's highest filter, in Hz.", le=7000)
    ] = 3200.0
    filters_per_octave: Annotated[
        int, Setting("The number of the cochlea's filters in each octave.", ge=2, le=48)
    ] = 24
    hair_cell: Annotated[
        bool, Setting("Whether to model the hair cells. If this is false, the cochlea is linear.")
    ] = True
    integration_ms: Annotated[
        float,
        Setting(
            "The time constant with which each channel is smoothed, in milliseconds.",
            ge=1,
            le=64,
        ),
    ] = 2.0
    anti_alias: Annotated[
        bool,
        Setting(
            "Whether each channel is low-passed before its frames are taken. If this is false, a "
            "tone near a multiple of 1 kHz looks like a slow modulation."
        ),
    ] = True
    rates: Annotated[
        tuple[float, ...],
        Setting(
            "The rates of modulation that are measured, in Hz.",
            min_length=1,
            max_length=64,
            ge=0.1,
            le=256,
        ),
    ] = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0)
    exponent: Annotated[
        float,
        Setting("The power to which the modulation energies are raised.", gt=0, le=2),
    ] = 0.5

    @property
    def cochlea(self) -> "Cochlea":
        return {
            "low": self.cochlea_low,
            "high": self.cochlea_high,
            "per_octave": self.filters_per_octave,
            "hair_cell": self.hair_cell,
            "integration_ms": self.integration_ms,
            "anti_alias": self.anti_alias,
        }

    def stored_under(self) -> dict[str, Any]:
        """Omit an absent filter, so that the features of stored models and tables are found."""
        values = self.values()
        if not self.anti_alias:
            del values["anti_alias"]
        return values

    def segments(self, audio: "Audio") -> Iterator[Segment]:
        from smlentf.method.features.cochlea import HOP, spectrogram

        offset, blocks = 0, spectrogram(audio.blocks(), **self.cochlea)
        for energy, frames in energies(blocks, self.rates, self.anti_alias):
            yield Segment(*audio.times(offset, frames * HOP), {"energy": energy}, frames)
            offset += frames * HOP

    def pool(self, segments: Sequence[Segment]) -> Views:
        """A (channels, rates) matrix of unit Frobenius norm: 96 x 8 at the paper's settings."""
        total = np.sum([segment.views["energy"] for segment in segments], axis=0, dtype=float)
        energy = total / sum(segment.weight for segment in segments)
        matrix = (energy / energy.max()) ** self.exponent
        return {"modulations": matrix / np.linalg.norm(matrix)}

    def size(self) -> int:
        octaves = math.log2(self.cochlea_high / self.cochlea_low)
        return round(octaves * self.filters_per_octave) * len(self.rates)
