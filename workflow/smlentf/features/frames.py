"""What the three rival systems hear: delta-MFCC frames, their mixture, and segment statistics."""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from smlentf.core.arrays import Array, Segment, Views
from smlentf.features.mfcc import HOP, SEGMENT_SECONDS, cepstra
from smlentf.io.audio.resample import SAMPLE_RATE
from smlentf.io.audio.sound import Audio

_FRAMES = 1000
_COMPONENTS = 8
_WINDOWS = 12
_WINDOW_FRAMES = 5 * SAMPLE_RATE // HOP


def _spread(total: int, wanted: int) -> Array:
    return np.linspace(0, total - 1, wanted).round().astype(int)


def segments(audio: Audio) -> Iterator[Segment]:
    """A share of the frames, and the means and deviations of some windows of 5 s."""
    share = math.ceil(_FRAMES / audio.piece_count(SEGMENT_SECONDS))
    for start, end, signal in audio.pieces(SEGMENT_SECONDS):
        rows = cepstra(signal, 13)
        length = min(_WINDOW_FRAMES, len(rows))
        windows = (rows[at : at + length] for at in _spread(len(rows) - length + 1, _WINDOWS))
        statistics = [np.concatenate([each.mean(axis=0), each.std(axis=0)]) for each in windows]
        views = {"frames": rows[_spread(len(rows), share)], "windows": np.array(statistics)}
        yield Segment(start, end, views)


def pool(segments: Sequence[Segment]) -> Views:
    sample, windows = (
        np.vstack([segment.views[name] for segment in segments]) for name in ("frames", "windows")
    )
    sample = sample[_spread(len(sample), _FRAMES)]
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        mixture = GaussianMixture(
            _COMPONENTS, covariance_type="diag", reg_covar=1e-2, random_state=0
        )
        mixture.fit(sample.astype(float))
    return {
        "frames": sample,
        "weights": mixture.weights_,
        "means": mixture.means_,
        "variances": mixture.covariances_,
        "segments": windows[_spread(len(windows), _WINDOWS)],
    }
