"""Compute librosa's MFCCs, as the `mfcc` yardstick and as the three rival systems hear them."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from smlentf.core.arrays import SAMPLE_RATE, Array, Segment, Views, weighted_mean
from smlentf.method.native.jit import compiling
from smlentf.method.parts import FeatureSet

if TYPE_CHECKING:
    from smlentf.audio.sound import Audio

SEGMENT_SECONDS = 30
HOP = 256
_FRAMES = 1000
_COMPONENTS = 8
_WINDOWS = 12
_WINDOW_FRAMES = 5 * SAMPLE_RATE // HOP


@cache
def _librosa() -> tuple[Callable[..., Array], Callable[..., Array]]:
    import librosa

    with compiling("librosa", librosa.__file__):  # It compiles kernels as its parts are imported.
        librosa.feature.mfcc(y=np.ones(4096, np.float32))
        return librosa.feature.mfcc, librosa.feature.delta


def cepstra(signal: Array, coefficients: int) -> Array:
    """(frames, 3 x coefficients): MFCCs of half-overlapping 32 ms windows, with two derivatives."""
    mfcc, delta = _librosa()
    static = mfcc(
        y=signal, sr=SAMPLE_RATE, n_mfcc=coefficients, n_fft=2 * HOP, hop_length=HOP, n_mels=40
    )
    return np.vstack([static, delta(static), delta(static, order=2)]).T


class Mfcc(FeatureSet, frozen=True):
    name, label = "mfcc", "MFCC statistics"
    slow_to_start = True  # Importing librosa costs as much as twenty clips.

    def segments(self, audio: "Audio") -> Iterator[Segment]:
        """The first two moments of 20 MFCCs and of their derivatives."""
        for start, end, signal in audio.pieces(SEGMENT_SECONDS):
            rows = cepstra(signal, 20).astype(float)
            moments = {"mean": rows.mean(axis=0), "square": np.square(rows).mean(axis=0)}
            yield Segment(start, end, moments, len(rows))

    def pool(self, segments: Sequence[Segment]) -> Views:
        """The mean and standard deviation of the MFCCs, and the deviations of their derivatives."""
        moments = weighted_mean(segments)
        deviation = np.sqrt(np.maximum(moments["square"] - moments["mean"] ** 2, 0))
        return {"mfcc": np.concatenate([moments["mean"][:20], deviation])}


def _spread(total: int, wanted: int) -> Array:
    return np.linspace(0, total - 1, wanted).round().astype(int)


class Frames(FeatureSet, frozen=True):
    name, label = "frames", "delta-MFCC frames"
    slow_to_start = True

    def segments(self, audio: "Audio") -> Iterator[Segment]:
        """A share of the frames, and the means and deviations of some windows of 5 s."""
        share = math.ceil(_FRAMES / audio.piece_count(SEGMENT_SECONDS))
        for start, end, signal in audio.pieces(SEGMENT_SECONDS):
            rows = cepstra(signal, 13)
            length = min(_WINDOW_FRAMES, len(rows))
            windows = (rows[at : at + length] for at in _spread(len(rows) - length + 1, _WINDOWS))
            statistics = [np.concatenate([each.mean(axis=0), each.std(axis=0)]) for each in windows]
            views = {"frames": rows[_spread(len(rows), share)], "windows": np.array(statistics)}
            yield Segment(start, end, views)

    def pool(self, segments: Sequence[Segment]) -> Views:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        sample, windows = (
            np.vstack([segment.views[name] for segment in segments])
            for name in ("frames", "windows")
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
