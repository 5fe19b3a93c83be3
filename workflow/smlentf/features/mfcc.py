"""librosa's MFCCs: the frames, and their statistics for the `mfcc` yardstick."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from smlentf._native.jit import compiling
from smlentf.core.arrays import Array, Segment, Views, weighted_mean
from smlentf.io.audio.resample import SAMPLE_RATE
from smlentf.io.audio.sound import Audio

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


def segments(audio: Audio) -> Iterator[Segment]:
    """The first two moments of 20 MFCCs and of their derivatives."""
    for start, end, signal in audio.pieces(SEGMENT_SECONDS):
        rows = cepstra(signal, 20).astype(float)
        moments = {"mean": rows.mean(axis=0), "square": np.square(rows).mean(axis=0)}
        yield Segment(start, end, moments, len(rows))


def pool(segments: Sequence[Segment]) -> Views:
    """The mean and standard deviation of the MFCCs, and the deviations of their derivatives."""
    moments = weighted_mean(segments)
    deviation = np.sqrt(np.maximum(moments["square"] - moments["mean"] ** 2, 0))
    return {"mfcc": np.concatenate([moments["mean"][:20], deviation])}
