"""Any audio file to mono blocks at 16 kHz, or the reason why not."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import av

from smlentf.arrays import Array
from smlentf.errors import AudioError
from smlentf.limits import MAX_SECONDS

SAMPLE_RATE = 16_000
TOO_LONG = f"is longer than the limit of {MAX_SECONDS // 3600} hours; split it into tracks"
_TRUNCATED = "is truncated or damaged{}; copy or download it again"
_GATHERED = 2**15
# Formats that hold sound themselves. FFmpeg would also follow playlists to other files and hosts.
_OPTIONS = {"format_whitelist": "aac,aiff,ape,asf,au,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv"}


def resampled(frames: Iterable[av.AudioFrame]) -> Iterator[Array]:
    """Mono at 16 kHz. Frames are gathered first, since each call into FFmpeg has a fixed cost."""
    for _, alike in groupby(frames, lambda frame: (frame.sample_rate, frame.layout.nb_channels)):
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        gathered = av.AudioFifo()
        for frame in alike:
            frame.pts = None
            gathered.write(frame)
            if gathered.samples >= _GATHERED:
                yield from (out.to_ndarray()[0] for out in resampler.resample(gathered.read()))
        for rest in [gathered.read(), None] if gathered.samples else [None]:
            yield from (out.to_ndarray()[0] for out in resampler.resample(rest))


def _stated_seconds(stream: av.AudioStream) -> float:
    """The length that the header promises, or 0 where FFmpeg only guesses it from the bit rate."""
    kind = stream.container.format.name
    guessed = kind == "aac" or (kind == "mp3" and not stream.start_time)
    if guessed or not stream.duration or not stream.time_base:
        return 0
    return float(stream.duration * stream.time_base)


def _cut_short(path: Path, kind: str) -> bool:
    """WAV and Ogg files that end too early decode without complaint, so ask their own sizes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if kind == "wav" and file.read(4) == b"RIFF":
            stated = int.from_bytes(file.read(4), "little")
            return size + 1024 < stated < 0x7FFF0000  # Larger values mean "length unknown".
        if kind == "ogg":
            file.seek(max(0, size - 2**16))
            _, found, page = file.read().rpartition(b"OggS\0")
            lacing = page[22 : 22 + page[21]] if len(page) > 21 else b""
            return bool(found) and len(page) < 22 + len(lacing) + sum(lacing)
    return False


def _frames(path: Path, container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        raise AudioError("holds no audio that can be decoded; replace the file")
    if _cut_short(path, container.format.name):
        raise AudioError(_TRUNCATED.format(" (it ends before its stated size)"))
    stream = container.streams.audio[0]
    stream.codec_context.thread_count = 1
    stated, heard, broken = _stated_seconds(stream), 0.0, 0
    if stated > MAX_SECONDS:
        raise AudioError(TOO_LONG)
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:  # Players skip a bad frame too; often it is a stray text tag.
            broken += 1
            continue
        for frame in frames:
            heard += frame.samples / frame.sample_rate
            yield frame
    if heard < stated - 0.25 - 0.005 * stated:
        raise AudioError(_TRUNCATED.format(f" ({heard:.1f} s of {stated:.1f} s can be read)"))
    if heard and broken > 3 + heard / 5:
        raise AudioError(_TRUNCATED.format(f" ({broken} frames cannot be decoded)"))


def decode(path: Path) -> Iterator[Array]:
    try:
        if not path.is_file():
            cause = "is not a file" if path.exists() else "is missing (no such file)"
            raise AudioError(f"{cause}; correct the path")
        if not path.stat().st_size:
            raise AudioError("is an empty file with no audio in it; copy or download it again")
        with av.open(f"file:{path}", options=_OPTIONS, metadata_errors="ignore") as container:
            yield from resampled(_frames(path, container))
    except OSError as error:
        raise AudioError(
            f"cannot be read ({error.strerror}); check the path and its permissions"
        ) from None
    except (av.FFmpegError, ValueError):
        raise AudioError(
            "cannot be decoded: it holds no audio, or is truncated or damaged; replace the file"
        ) from None
