"""Load a recording's sound: mono, 16 kHz, without silence, at zero mean and unit variance."""

import gc
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import av
import numpy as np

from smlentf.audio.container import why_undecodable
from smlentf.audio.decode import Decoder
from smlentf.audio.listening import MissingPartError, cut, parts_of, sought
from smlentf.audio.resample import Polarity, resampled
from smlentf.audio.silence import sounding_spans
from smlentf.core.arrays import SAMPLE_RATE, Array
from smlentf.core.errors import AudioError, NoSoundError
from smlentf.core.limits import MAX_SECONDS, MIN_SECONDS

_BLOCK, _LONG_BLOCK = 2**15, 2**17
_IN_MEMORY = 4 * 2**20  # About a minute; a longer signal waits in a temporary file.
_FILE_FLOOR = 10 ** (-90 / 20)  # Of full scale: the dither of a silent CD track is below it.
_ARRAY_FLOOR = 1e-7  # An array has no full scale.


def _stored(spool: IO[bytes], offset: int, samples: int) -> Array:
    spool.seek(4 * offset)
    return np.frombuffer(spool.read(4 * samples), np.float32)


@dataclass(frozen=True)
class Audio:
    """Reads a signal by offsets that count analysed samples. `seconds_at` maps them to the file."""

    spool: IO[bytes]
    spans: Array  # (spans, 2): where the sound starts and stops in the spool, in samples
    start: int  # Of the excerpt, in the joined spans.
    samples: int
    mean: float = 0.0
    deviation: float = 1.0
    warning: str = ""  # What is wrong with a file that could still be analysed.
    parts: Sequence[range] = ()  # Of the recording, if the spool holds only these, end to end.
    gain: float = 1.0  # By how much the spool is louder than the channels' mean at full scale 1.

    @property
    def level(self) -> float:
        """Return the deviation that the sound had, with full scale at 1."""
        return self.deviation / self.gain

    @cached_property
    def _ends(self) -> Array:
        return np.cumsum(self.spans[:, 1] - self.spans[:, 0]) - self.start

    def _locate(self, offset: int) -> tuple[int, int]:
        """Return an offset's position in the spool, and the samples left until the next silence."""
        span = np.searchsorted(self._ends, offset, side="right")
        left = int(self._ends[span]) - offset
        return int(self.spans[span, 1]) - left, left

    def seconds_at(self, offset: int) -> float:
        sample = self._locate(offset)[0]
        if self.parts:
            number, within = divmod(sample, len(self.parts[0]))
            sample = self.parts[number][within]
        return sample / SAMPLE_RATE

    def read(self, offset: int, samples: int) -> Array:
        parts, stop = [], offset + samples
        while offset < stop:
            position, left = self._locate(offset)
            parts.append(_stored(self.spool, position, min(left, stop - offset)))
            offset += len(parts[-1])
        signal = np.concatenate(parts)
        signal -= np.float32(self.mean)
        signal /= np.float32(self.deviation)
        return signal

    def blocks(self, size: int = _BLOCK) -> Iterator[Array]:
        for offset in range(0, self.samples, size):
            yield self.read(offset, min(size, self.samples - offset))

    def times(self, offset: int, samples: int) -> tuple[float, float]:
        """Return when a span of samples starts and ends in the recording, in seconds."""
        return self.seconds_at(offset), self.seconds_at(offset + samples - 1) + 1 / SAMPLE_RATE

    def piece_count(self, seconds: float) -> int:
        return max(1, round(self.samples / (seconds * SAMPLE_RATE)))

    def pieces(self, seconds: float) -> Iterator[tuple[float, float, Array]]:
        """Yield the start, end and samples of each equal part, which lasts about `seconds`."""
        length = self.samples // self.piece_count(seconds)
        for offset in range(0, length * self.piece_count(seconds), length):
            yield *self.times(offset, length), self.read(offset, length)

    def clips(self, seconds: float) -> Iterator["Audio"]:
        """Yield the same parts as `pieces`, each at zero mean and unit variance."""
        length = self.samples // self.piece_count(seconds)
        for offset in range(0, length * self.piece_count(seconds), length):
            clip = replace(self, start=self.start + offset, samples=length, mean=0, deviation=1)
            yield _standardised(clip)


def _standardised(raw: Audio) -> Audio:
    total = squares = 0.0
    for block in raw.blocks(_LONG_BLOCK):
        block = block.astype(float)
        total, squares = total + block.sum(), squares + block @ block
    mean = total / raw.samples
    return replace(raw, mean=mean, deviation=math.sqrt(max(0, squares / raw.samples - mean**2)))


def _spool(blocks: Iterable[Array], spool: IO[bytes], rate: int = SAMPLE_RATE) -> str:
    """Store the signal, since its silences and variance must be known before it is analysed.

    Return a warning, or "" if there is none.
    """
    spool.truncate(spool.seek(0))
    room, warning = MAX_SECONDS * rate, ""
    for block in blocks:
        if not np.isfinite(block).all():
            block = np.nan_to_num(block, posinf=0, neginf=0)
            warning = "holds NaN or infinite samples, which are read as zeros"
        spool.write(block[:room].tobytes())
        if (room := room - len(block)) < 0:
            return f"is longer than the limit of {MAX_SECONDS // 3600} hours, and is cut there"
    return warning


def _measure(spool: IO[bytes], floor: float, excerpt_seconds: float | None, warning: str) -> Audio:
    """Return the spool's sound, standardised. Raise AudioError if there is not enough of it."""
    samples, fewest = spool.tell() // 4, (MIN_SECONDS - 0.01) * SAMPLE_RATE
    spans = sounding_spans(partial(_stored, spool), samples, floor)
    sound = int(np.sum(spans[:, 1] - spans[:, 0]))
    if sound < fewest:
        need = f"a track needs {MIN_SECONDS} s or more"
        if not samples:
            cause = "holds no audio (zero samples can be decoded); replace the file"
        elif samples < fewest:
            cause = f"is too short ({samples / SAMPLE_RATE:.2f} s); {need}"
        elif sound:
            cause = f"is silent but for {sound / SAMPLE_RATE:.2f} s; {need}"
        else:
            cause = "is silent (digital silence); replace the file or leave it out"
        raise NoSoundError(f"{warning}; what can be read {cause}" if warning else cause)
    kept = min(sound, round(excerpt_seconds * SAMPLE_RATE)) if excerpt_seconds else sound
    return _standardised(Audio(spool, spans, (sound - kept) // 2, kept, warning=warning))


@contextmanager
def _new_spool() -> Iterator[IO[bytes]]:
    # PyAV's filter graphs are reference cycles that each hold a megabyte which Python does not
    # count. Free the previous recording's now, while they are young and cheap to find.
    gc.collect(1)
    # Once it has freed a block this large, glibc keeps smaller ones for use again. Getting each
    # array's pages from the system anew would be a third of the analysis.
    np.empty(30 * 2**20, np.uint8)
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        yield spool


def _spool_file(
    path: Path,
    spool: IO[bytes],
    opening_seconds: float,
    parts: list[range],
    rate: int = SAMPLE_RATE,
) -> tuple[str, float]:
    """Decode a file into the spool, and return any warning and the gain of its mono mix."""
    for invert in (False, True):
        decoder, polarity = Decoder(path, opening_seconds), Polarity()
        if parts:
            blocks = sought(decoder, parts, polarity, invert)
        else:
            blocks = resampled(decoder.frames(), polarity, invert, rate)
        try:
            warning = _spool(blocks, spool, rate)
        except (av.FFmpegError, ValueError):  # Frames that the resampler cannot take.
            raise AudioError(why_undecodable(path)) from None
        if not polarity.opposed:
            break
    # FFmpeg's standard downmix adds the left and the right channel at -3 dB each.
    return warning or decoder.warning, math.sqrt(2) if polarity.is_stereo and not invert else 1


def _first_usable(heard: Callable[[list[range]], Audio], parts: list[range]) -> Audio:
    """Load the parts, or the whole recording if they are silent or cannot be reached."""
    if parts:
        with suppress(AudioError, MissingPartError):
            return replace(heard(parts), parts=parts)
    return heard([])


@contextmanager
def open_audio(
    path: str | Path,
    excerpt_seconds: float | None = None,
    opening_seconds: float = math.inf,
    listen_seconds: float | None = None,
) -> Iterator[Audio]:
    """Open a file, decoding at most `opening_seconds`. An AudioError gives only the cause."""

    def heard(parts: list[range]) -> Audio:
        warning, gain = _spool_file(Path(path), spool, opening_seconds, parts)
        return replace(_measure(spool, _FILE_FLOOR, excerpt_seconds, warning), gain=gain)

    seconds = Decoder(Path(path)).seconds() if listen_seconds else 0
    with _new_spool() as spool:
        yield _first_usable(heard, parts_of(seconds, listen_seconds))


def plain_samples(path: str | Path, rate: int) -> Array:
    """Return the mean of a file's channels at its own level, with any silence left in."""
    with _new_spool() as spool:
        _, gain = _spool_file(Path(path), spool, math.inf, [], rate)
        samples = _stored(spool, 0, spool.tell() // 4) / np.float32(gain)
    if len(samples) < (MIN_SECONDS - 0.01) * rate or np.abs(samples).max() < _FILE_FLOOR:
        raise AudioError(f"is silent or too short; a track needs {MIN_SECONDS} s of sound or more")
    return samples


def _mono(samples: Array) -> Array:
    if samples.ndim == 1 or not samples.size:
        return samples.ravel()
    channels, polarity = np.moveaxis(samples, int(np.argmin(samples.shape)), 0), Polarity()
    if len(channels) == 2:
        polarity.add(channels)
    return (channels[0] - channels[1]) / 2 if polarity.opposed else channels.mean(axis=0)


@contextmanager
def open_array(
    samples: Array,
    sample_rate: int,
    excerpt_seconds: float | None = None,
    listen_seconds: float | None = None,
) -> Iterator[Audio]:
    """Open an array that is mono, or has two axes of which the shorter is the channels."""
    kind = np.asarray(samples).dtype
    full_scale = 2.0 ** (8 * min(kind.itemsize, 4) - 1) if kind.kind in "iu" else 1
    samples = np.asarray(samples, np.float32)
    if samples.ndim not in (1, 2) or not 1000 <= sample_rate <= 768_000:
        raise AudioError("must have one or two axes, and a sample rate in Hz such as 44100")
    if not np.isfinite(samples).all():
        raise AudioError("holds NaN or infinite samples; replace them")
    mono = _mono(samples)

    def frames() -> Iterator[av.AudioFrame]:
        for start in range(0, len(mono), _BLOCK):
            block = np.ascontiguousarray(mono[None, start : start + _BLOCK])
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate = int(sample_rate)
            yield frame

    def heard(parts: list[range]) -> Audio:
        blocks = resampled(frames(), Polarity())
        warning = _spool(cut(blocks, 0, parts) if parts else blocks, spool)
        return replace(_measure(spool, _ARRAY_FLOOR, excerpt_seconds, warning), gain=full_scale)

    with _new_spool() as spool:
        yield _first_usable(heard, parts_of(len(mono) / sample_rate, listen_seconds))
