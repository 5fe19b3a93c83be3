"""librosa's MFCCs: the frames, and their statistics for the `mfcc` yardstick."""

from collections.abc import Callable
from functools import cache

import numpy as np

from smlentf.arrays import Array, Views
from smlentf.features.audio import Audio
from smlentf.features.resample import SAMPLE_RATE
from smlentf.jit import compiling

SEGMENT_SECONDS = 30
HOP = 256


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


def extract(audio: Audio) -> Views:
    """The mean and standard deviation of 20 MFCCs, and the deviations of their derivatives."""
    sums, frames = np.zeros((2, 60)), 0
    for segment in audio.segments(SEGMENT_SECONDS):
        rows = cepstra(segment, 20).astype(float)
        sums += rows.sum(axis=0), np.square(rows).sum(axis=0)
        frames += len(rows)
    mean, square = sums / frames
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    return {"mfcc": np.concatenate([mean[:20], deviation]).astype(np.float32)}
