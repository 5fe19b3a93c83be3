"""What the three rival systems hear: delta-MFCC frames, their mixture, and segment statistics."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from smlentf.arrays import Array, Views
from smlentf.features.audio import Audio
from smlentf.features.mfcc import HOP, SEGMENT_SECONDS, cepstra
from smlentf.features.resample import SAMPLE_RATE

_FRAMES = 1000
_COMPONENTS = 8
_SEGMENTS = 12
_SEGMENT_FRAMES = 5 * SAMPLE_RATE // HOP


def _spread(total: int, wanted: int) -> Array:
    return np.linspace(0, total - 1, wanted).round().astype(int)


def extract(audio: Audio) -> Views:
    parts = max(1, round(audio.samples / (SEGMENT_SECONDS * SAMPLE_RATE)))
    frames, segments = [], []
    for signal in audio.segments(SEGMENT_SECONDS):
        rows = cepstra(signal, 13)
        frames.append(rows[_spread(len(rows), -(-_FRAMES // parts))])
        length = min(_SEGMENT_FRAMES, len(rows))
        for start in _spread(len(rows) - length + 1, _SEGMENTS):
            window = rows[start : start + length]
            segments.append(np.concatenate([window.mean(axis=0), window.std(axis=0)]))
    sample = np.vstack(frames)
    sample = sample[_spread(len(sample), _FRAMES)]
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        mixture = GaussianMixture(
            _COMPONENTS, covariance_type="diag", reg_covar=1e-2, random_state=0
        )
        mixture.fit(sample.astype(float))
    views = {
        "frames": sample,
        "weights": mixture.weights_,
        "means": mixture.means_,
        "variances": mixture.covariances_,
        "segments": np.array(segments)[_spread(len(segments), _SEGMENTS)],
    }
    return {name: view.astype(np.float32) for name, view in views.items()}
