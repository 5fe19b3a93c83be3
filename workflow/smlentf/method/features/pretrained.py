"""Compute the features of the set `pretrained`: what two networks make of a few short patches."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from smlentf.core.arrays import SAMPLE_RATE, Array, Segment, Views, section
from smlentf.core.npz import load_arrays
from smlentf.core.settings import ELSEWHERE, Setting
from smlentf.method.features.musicnn import BANDS, FRAMES, Network
from smlentf.method.features.weights import NETWORKS, weights_file
from smlentf.method.parts import FeatureSet

if TYPE_CHECKING:
    from smlentf.audio.sound import Audio

_FFT, _HOP = 512, 256
_PATCH = (FRAMES - 1) * _HOP + _FFT  # Samples, which last 3 s.
_PATCHES_AT_OWN_LEVEL = 8
_SPARSE_SECONDS, _FEWEST_SPARSE = 7.5, 4  # Fewer patches than these change the tags.


@cache
def networks(weights: Path) -> dict[str, Network]:
    """Return the networks by name, from the file that `weights.py` has made."""
    arrays = load_arrays(weights)
    return {name: Network(section(name, arrays)) for name in NETWORKS}


@cache
def _mel_filters() -> Array:
    """Return Slaney's triangular filters, as (bins, bands). Importing librosa would take longer."""
    mels_per_e = 27 / np.log(6.4)  # The scale is linear up to 15 mels, which is 1 kHz.
    mels = np.linspace(0, 15 + mels_per_e * np.log(SAMPLE_RATE / 2000), BANDS + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp((mels - 15) / mels_per_e))
    hertz = scipy.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    triangles = [
        np.interp(hertz, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in sliding_window_view(edges, 3)
    ]
    # The networks learned from sound whose resampler cut off lower than FFmpeg's does.
    passed = np.interp(hertz, [7450, 7800], [1, 0])
    return (np.array(triangles) * passed).T.astype(np.float32)


def mel_patch(signal: Array) -> Array:
    """Return the networks' input for 3 s of sound, as (frames, bands)."""
    window = np.hanning(_FFT + 1)[:-1].astype(np.float32)
    spectra = scipy.fft.rfft(sliding_window_view(signal, _FFT)[::_HOP] * window)
    return np.log10(1 + 10_000 * ((spectra.real**2 + spectra.imag**2) @ _mel_filters()))


def _views(patch: Array, nets: Mapping[str, Network]) -> Views:
    (embedding, msd_tags), (_, mtt_tags) = nets["msd"](patch), nets["mtt"](patch)
    return {"embedding": embedding, "msd_tags": msd_tags, "mtt_tags": mtt_tags}


class Pretrained(FeatureSet, frozen=True):
    name, label = "pretrained", "pretrained networks"
    slow_to_start = needs_weights = True

    weights: Annotated[str | None, ELSEWHERE] = None
    network_level: Annotated[
        float | None,
        Setting(
            "The level at which the pretrained networks hear every track, as a deviation with full "
            "scale at 1. If it is null, they hear at most eight patches, at the track's own level.",
            gt=0,
            le=1,
        ),
    ] = 0.12

    def values(self) -> dict[str, Any]:
        """Omit `weights`, since the features are the same wherever the weights come from."""
        return {name: value for name, value in super().values().items() if name != "weights"}

    def stored_under(self) -> dict[str, Any]:
        """Omit an unset level, so that the features of stored models and tables are still found."""
        values = self.values()
        if self.network_level is None:
            del values["network_level"]
        return values

    def prepare(self) -> None:
        weights_file(self.weights)

    def _patch_count(self, audio: "Audio") -> int:
        if self.network_level is None:
            most = _PATCHES_AT_OWN_LEVEL
        elif self.listen_seconds is not None:
            most = max(_FEWEST_SPARSE, audio.piece_count(_SPARSE_SECONDS))
        else:
            most = audio.samples
        return min(most, max(1, round(audio.samples / _PATCH)))

    def segments(self, audio: "Audio") -> Iterator[Segment]:
        """Yield equal parts of the sound, each with the features of the patch in its middle."""
        count, gain = self._patch_count(audio), np.float32(self.network_level or audio.level)
        share, length = audio.samples // count, min(_PATCH, audio.samples)
        nets = networks(weights_file(self.weights))
        for offset in range(0, count * share, share):
            start = min(max(0, offset + (share - length) // 2), audio.samples - length)
            signal = np.resize(audio.read(start, length), _PATCH) * gain
            yield Segment(*audio.times(offset, share), _views(mel_patch(signal), nets))
