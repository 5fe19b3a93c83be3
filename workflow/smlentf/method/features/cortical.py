"""The features of the `cortical` system: ten views, of half-minute segments."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from smlentf.core.arrays import Array, Segment, Views
from smlentf.method.parts import FeatureSet

if TYPE_CHECKING:
    from smlentf.audio.sound import Audio

_SEGMENT_SECONDS = 30


def log_levels(signal: Array) -> Array:
    """The log auditory spectrogram (channels, frames) of a wide, linear cochlea."""
    from smlentf.method.features import envelopes
    from smlentf.method.features.cochlea import FRAME_RATE, spectrogram
    from smlentf.method.features.spectra import compressed

    blocks = spectrogram(
        [signal],
        low=envelopes.LOW,
        high=envelopes.HIGH,
        per_octave=envelopes.PER_OCTAVE,
        hair_cell=False,
        integration_ms=2,
        pool=FRAME_RATE // envelopes.FRAME_RATE,
    )
    levels = np.vstack(list(blocks)).T.copy()
    return compressed(levels, 0.05 * levels.mean())


def _views(signal: Array) -> Views:
    from smlentf.method.features import envelopes, partials

    levels = log_levels(signal)
    return {
        "spectrum": levels.mean(axis=1),
        **envelopes.ripples(levels),
        "attack": envelopes.attack(levels),
        "pulse": envelopes.pulse(levels),
        **partials.contrast_and_glide(signal),
        **partials.harmony_and_chords(signal),
    }


class Cortical(FeatureSet, frozen=True):
    name, label = "cortical", "cortical views"

    def segments(self, audio: "Audio") -> Iterator[Segment]:
        for start, end, signal in audio.pieces(_SEGMENT_SECONDS):
            weight = float(signal.std())  # A quiet ending says less about a track than its body.
            views = _views(signal / np.float32(weight))
            flat = {name: view.ravel().astype(np.float32) for name, view in views.items()}
            yield Segment(start, end, flat, weight)
