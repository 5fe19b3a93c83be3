"""A checked signal: mono, 16 kHz, zero mean, unit variance, and read in blocks."""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import av
import numpy as np

from smlentf.arrays import Array
from smlentf.errors import AudioError
from smlentf.features.decode import SAMPLE_RATE, TOO_LONG, decode, resampled
from smlentf.limits import MAX_SECONDS, MIN_SECONDS

_BLOCK = 2**15
_IN_MEMORY = 4 * 2**20  # About a minute; a longer signal waits in a temporary file.
_SILENCE = 1e-7


@dataclass(frozen=True)
class Audio:
    spool: IO[bytes]
    start: int
    samples: int
    mean: float
    deviation: float

    def blocks(self, size: int = _BLOCK) -> Iterator[Array]:
        for offset in range(0, self.samples, size):
            yield self.read(offset, min(size, self.samples - offset))

    def read(self, offset: int, samples: int) -> Array:
        self.spool.seek(4 * (self.start + offset))
        block = np.frombuffer(self.spool.read(4 * samples), np.float32)
        return (block - np.float32(self.mean)) / np.float32(self.deviation)

    def segments(self, seconds: float) -> Iterator[Array]:
        """The signal in equal parts, each about `seconds` long, without the silent ones."""
        parts = max(1, round(self.samples / (seconds * SAMPLE_RATE)))
        length = self.samples // parts
        for part in range(parts):
            segment = self.read(part * length, length)
            if parts == 1 or segment.std() > 1e-3:
                yield segment


def _measure(spool: IO[bytes], excerpt_seconds: float | None) -> Audio:
    samples = spool.tell() // 4
    if not samples:
        raise AudioError("holds no audio (zero samples can be decoded); replace the file")
    if samples < (MIN_SECONDS - 0.01) * SAMPLE_RATE:
        raise AudioError(
            f"is too short ({samples / SAMPLE_RATE:.2f} s); a track needs {MIN_SECONDS} s or more"
        )
    kept = min(samples, round(excerpt_seconds * SAMPLE_RATE)) if excerpt_seconds else samples
    raw = Audio(spool, (samples - kept) // 2, kept, 0.0, 1.0)
    mean = sum(block.sum(dtype=float) for block in raw.blocks()) / kept
    squares = sum(np.square(block.astype(float) - mean).sum() for block in raw.blocks())
    deviation = math.sqrt(squares / kept)
    if deviation <= max(_SILENCE, 1e-3 * abs(mean)):
        part = " in its central excerpt" if kept < samples else ""
        raise AudioError(f"is silent{part} (digital silence); replace the file or leave it out")
    return Audio(spool, raw.start, kept, mean, deviation)


@contextmanager
def _spooled(blocks: Iterable[Array], excerpt_seconds: float | None) -> Iterator[Audio]:
    """Decode once: the mean and variance must be known before the first block is analysed."""
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        for block in blocks:
            if not np.isfinite(block).all():
                raise AudioError("holds NaN or infinite samples; export it again")
            if spool.tell() // 4 > MAX_SECONDS * SAMPLE_RATE:
                raise AudioError(TOO_LONG)
            spool.write(block.tobytes())
        yield _measure(spool, excerpt_seconds)


def open_audio(
    path: str | Path, excerpt_seconds: float | None = None
) -> AbstractContextManager[Audio]:
    return _spooled(decode(Path(path)), excerpt_seconds)


def open_array(
    samples: Array, sample_rate: int, excerpt_seconds: float | None = None
) -> AbstractContextManager[Audio]:
    """`samples` is mono, or has two axes, of which the shorter is the channels."""
    samples = np.asarray(samples, np.float32)
    if samples.ndim not in (1, 2) or not 1000 <= sample_rate <= 768_000:
        raise AudioError("must have one or two axes, and a sample rate in Hz such as 44100")
    mono = (
        samples.mean(axis=int(np.argmin(samples.shape)))
        if samples.size and samples.ndim == 2
        else samples.ravel()
    )

    def frames() -> Iterator[av.AudioFrame]:
        for start in range(0, len(mono), _BLOCK):
            block = np.ascontiguousarray(mono[None, start : start + _BLOCK])
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate = int(sample_rate)
            yield frame

    return _spooled(resampled(frames()), excerpt_seconds)
