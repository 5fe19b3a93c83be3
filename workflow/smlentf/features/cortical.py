"""The features of the `cortical` system: ten views, of half-minute segments."""

from collections.abc import Iterator

import numpy as np

from smlentf.core.arrays import Array, Segment, Views
from smlentf.features import envelopes, partials
from smlentf.features.cochlea import FRAME_RATE, spectrogram
from smlentf.features.spectra import compressed
from smlentf.io.audio.sound import Audio

_SEGMENT_SECONDS = 30


def log_levels(signal: Array) -> Array:
    """The log auditory spectrogram (channels, frames) of a wide, linear cochlea."""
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
    levels = log_levels(signal)
    return {
        "spectrum": levels.mean(axis=1),
        **envelopes.ripples(levels),
        "attack": envelopes.attack(levels),
        "pulse": envelopes.pulse(levels),
        **partials.contrast_and_glide(signal),
        **partials.harmony_and_chords(signal),
    }


def segments(audio: Audio) -> Iterator[Segment]:
    for start, end, signal in audio.pieces(_SEGMENT_SECONDS):
        weight = float(signal.std())  # A quiet ending says less about a track than its body.
        views = _views(signal / np.float32(weight))
        flat = {name: view.ravel().astype(np.float32) for name, view in views.items()}
        yield Segment(start, end, flat, weight)
