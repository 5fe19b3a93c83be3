"""The features of the `cortical` system: ten views, averaged over half-minute segments."""

import numpy as np

from smlentf.arrays import Array, Views
from smlentf.features import envelopes, partials
from smlentf.features.audio import Audio
from smlentf.features.cochlea import FRAME_RATE, spectrogram

_SEGMENT_SECONDS = 30


def log_levels(signal: Array) -> Array:
    """The log auditory spectrogram (channels, frames) of a wide, linear cochlea."""
    step = FRAME_RATE // envelopes.FRAME_RATE
    blocks = spectrogram(
        (signal[start : start + 32_000] for start in range(0, len(signal), 32_000)),
        low=envelopes.LOW,
        high=envelopes.HIGH,
        per_octave=envelopes.PER_OCTAVE,
        hair_cell=False,
        integration_ms=2,
    )
    levels = np.vstack([envelopes.pooled(block, step) for block in blocks]).T.copy()
    return np.log(levels / (0.05 * levels.mean()) + 1)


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


def extract(audio: Audio) -> Views:
    sums: Views = {}
    total = 0.0
    for segment in audio.segments(_SEGMENT_SECONDS):
        weight = float(segment.std())  # A quiet ending says less about a track than its body.
        total += weight
        for name, view in _views(segment / np.float32(weight)).items():
            sums[name] = sums.get(name, 0) + weight * view.ravel().astype(float)
    return {name: (view / total).astype(np.float32) for name, view in sums.items()}
