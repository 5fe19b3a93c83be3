"""Decode any audio file to frames and report its defects, or say why it has no frames."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer

from smlentf.audio.container import PROTECTED, examine, is_protected_wma, why_undecodable
from smlentf.core.errors import AudioError

Item = TypeVar("Item")
# Formats that hold sound themselves. FFmpeg would also follow playlists to other files and hosts.
_FORMATS = (
    "aac ac3 aiff amr ape asf au avi caf dsf dts dtshd eac3 flac flv iff ircam loas matroska mlp "
    "mov mp3 mpc mpc8 mpeg mpegts nistsphere ogg oma osq qoa rm shn sox tak truehd tta voc vqf "
    "w64 wav wv xwma"
).split()
_OPEN: dict[str, Any] = {
    "options": {"format_whitelist": ",".join(_FORMATS), "protocol_whitelist": "file,subfile"}
}
if int(av.__version__.partition(".")[0]) < 19:  # These refuse tags that are not UTF-8.
    _OPEN["metadata_errors"] = "ignore"
# For the others, FFmpeg's length may be a guess from the size of the file, cover picture and all.
_STATE_LENGTH = "aiff ape caf flac matroska mov mp3 mpc mpc8 ogg tak tta w64 wav wv".split()
_ENCRYPTED = ("drms", "aavd", "enca")
_ERRORS_IN_A_ROW = 20
_DTS_SYNC = re.compile(rb"\xff\x1f\x00\xe8[\xf0-\xff]\x07|\xfe\x7f\x01\x80[\x00-\xff][\xfc-\xff]")
_FRAMES_INSPECTED = 4
_RUN_BYTES, _OPENING_BYTES, _ENDING_BYTES = 2**18, 2**16, 2**16


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """Return the length in seconds that the header states, or 0 if it states none."""
    kind = container.format.name.partition(",")[0]
    if kind not in _STATE_LENGTH or (kind == "mp3" and not stream.start_time):
        return 0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    alone = kind == "matroska" and len(container.streams) == 1
    return (container.duration or 0) / av.time_base if alone else 0


def _packets(container: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet]:
    """Yield the stream's packets, reading on past damage as players do."""
    errors = 0
    while errors < _ERRORS_IN_A_ROW:
        try:
            for packet in container.demux(stream):
                errors = 0
                yield packet
            return
        except (av.InvalidDataError, av.PatchWelcomeError):
            errors += 1


def _indexed_bytes(path: Path, stream: av.AudioStream) -> Iterator[bytes]:
    """Yield the packets of an MP4 file in long runs, which is three times as fast as one by one."""
    with path.open("rb") as file:
        start = end = 0
        for entry in stream.index_entries:
            if (position := entry.pos) != end or end - start > _RUN_BYTES:
                yield file.read(end - start)
                start = file.seek(position)
            end = position + entry.size
        yield file.read(end - start)


def _bytes_between(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        for position in range(file.seek(start), end, _RUN_BYTES):
            yield file.read(min(_RUN_BYTES, end - position))


def _is_all_packets(path: Path, container: InputContainer) -> bool:
    """Tell whether a file's packets fill it from the first one on, and need no telling apart."""
    if not (end := container.size):
        return False
    if container.format.name != "mp3":
        return container.format.name == "flac"
    # FFmpeg drops what follows the last frame if it starts like an ID3v1 or an APE tag.
    return b"TAG" not in b"".join(_bytes_between(path, max(0, end - _ENDING_BYTES), end))


class Decoder:
    """Decodes a file in one pass. Once `frames` has ended, `warning` says if any was missing.

    With `opening_seconds`, the rest of the file is measured but not decoded.
    """

    def __init__(self, path: Path, opening_seconds: float = float("inf")) -> None:
        self.path, self.opening_seconds = path, opening_seconds
        self._seconds = self._missing = 0.0
        self._good = self._broken = 0
        self._to_inspect = _FRAMES_INSPECTED
        self._cut_short = False

    @property
    def warning(self) -> str:
        stated = self._seconds + self._missing
        if self._missing > 0.25 + 0.005 * stated:
            return f"may be truncated: it holds {self._seconds:.1f} s of a stated {stated:.1f} s"
        if self._cut_short:
            return "is truncated: it ends before its stated size"
        if self._broken > 3 + self._seconds / 5:  # A stray tag counts as a frame or two.
            return f"may be damaged: {self._broken} frames cannot be decoded"
        return ""

    def _stream(self, container: InputContainer) -> av.AudioStream:
        if not container.streams.audio:
            raise AudioError("holds no audio (it may be a video with no sound); leave it out")
        readable = [stream for stream in container.streams.audio if stream.codec_context]
        if not readable:
            raise AudioError("holds audio in a format that is not supported; convert it to FLAC")
        codec = readable[0].codec_context
        if codec.name in ("aac", "alac") and codec.codec_tag in _ENCRYPTED:
            raise AudioError(PROTECTED)
        if container.format.name == "asf" and is_protected_wma(self.path):
            raise AudioError(PROTECTED)
        codec.thread_count = 1
        return readable[0]

    def _decode(self, packet: av.Packet) -> list[av.AudioFrame]:
        try:
            frames: list[Any] = packet.decode()
        except av.FFmpegError:  # Players skip a bad frame too.
            self._broken += 1
            return []
        self._good += 1
        if self._to_inspect:
            self._refuse_dts(frames)
        return frames

    def _refuse_dts(self, frames: list[av.AudioFrame]) -> None:
        """Refuse a DTS CD's track that was ripped as sound, and would be heard as noise."""
        for frame in frames:
            if frame.format.packed.name != "s16" or frame.layout.nb_channels != 2:
                self._to_inspect = 0
                return
            samples = frame.to_ndarray().T.astype("<i2").tobytes()
            if _DTS_SYNC.search(samples):
                raise AudioError(
                    "holds a DTS CD's surround stream, packed as if it were stereo sound; convert "
                    "it to WAV, in which that stream can be decoded"
                )
            if self._to_inspect and samples.strip(b"\0"):  # A track may begin with silence.
                self._to_inspect -= 1

    def _decoded(self, container: InputContainer) -> Iterator[av.AudioFrame]:
        stream = self._stream(container)
        tick, stated = float(stream.time_base or 0), _stated_seconds(container, stream)
        start, seconds = (stream.start_time or 0) * tick, 0.0
        for packet in _packets(container, stream):
            if self._seconds + seconds > self.opening_seconds:
                if packet.pts is not None:
                    seconds = max(seconds, (packet.pts + (packet.duration or 0)) * tick - start)
                continue
            for frame in self._decode(packet):
                seconds += frame.samples / frame.sample_rate
                yield frame
        codec = stream.codec_context
        pre_skip = codec.delay / 48_000 if "opus" in codec.name else 0
        self._seconds += seconds
        self._missing += max(0, stated - start - pre_skip - seconds)

    def _content(
        self, container: InputContainer, by_packets: bool = False
    ) -> Iterator[bytes | av.Packet]:
        """Yield all that determines the decoded sound and its warnings, but none of the tags."""
        stream = self._stream(container)
        codec, stated = stream.codec_context, round(_stated_seconds(container, stream), 1)
        kind = container.format.name, codec.name, codec.sample_rate, codec.layout.name
        yield repr((*kind, stream.start_time, stated, self._cut_short)).encode()
        packets = _packets(container, stream)
        is_mp4 = container.format.name.startswith("mov") and container.name.startswith("file:")
        if is_mp4 and codec.name == "aac" and 0 < stream.frames == len(stream.index_entries):
            yield from _indexed_bytes(self.path, stream)
        elif not by_packets and _is_all_packets(self.path, container):
            first = next(packets, None)
            if first is not None and first.size:
                yield from _bytes_between(self.path, first.pos or 0, container.size or 0)
        else:
            yield from packets

    def frames(self) -> Iterator[av.AudioFrame]:
        return self._each_part(self._decoded)

    def frames_in(
        self, stretches: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, float, av.AudioFrame]]:
        """Yield each frame with the number of its stretch and its time. Times are in seconds."""

        def read(container: InputContainer) -> Iterator[tuple[int, float, av.AudioFrame]]:
            stream = self._stream(container)
            tick, origin = float(stream.time_base or 1), stream.start_time or 0
            for number, (start, stop) in enumerate(stretches):
                container.seek(origin + int(max(0, start) / tick), stream=stream)
                self._seconds += stop - start
                frames = chain.from_iterable(map(self._decode, _packets(container, stream)))
                for frame in frames:
                    if frame.pts is None or (time := (frame.pts - origin) * tick) > stop:
                        break
                    yield number, time, frame

        return self._each_part(read)

    def seconds(self) -> float:
        """Return the length that a player would show, without decoding."""
        return sum(self._each_part(lambda part: iter([(part.duration or 0) / av.time_base])))

    def codec(self) -> str:
        """Return FFmpeg's name for the encoding of the sound."""
        return next(self._each_part(lambda part: iter([self._stream(part).codec_context.name])))

    def picture(self) -> bytes:
        """Return the bytes of the first attached picture, or none."""

        def read(container: InputContainer) -> Iterator[bytes]:
            for stream in container.streams.video:
                if stream.disposition & av.stream.Disposition.attached_pic:
                    yield bytes(next(container.demux(stream)))

        return next(self._each_part(read), b"")

    def digest(self, by_packets: bool = False) -> str:
        """Return a hash of the audio stream, which editing the tags does not change.

        `by_packets` is slower, and differs only where FFmpeg drops or repeats damaged FLAC frames.
        """
        hashed = hashlib.sha256()
        for content in self._each_part(partial(self._content, by_packets=by_packets)):
            hashed.update(content)
        return hashed.hexdigest()[:32]

    def opening(self) -> int:
        """Return a checksum of the first of what `digest` reads. It tells most recordings apart."""
        start = bytearray()
        for content in self._each_part(self._content):
            start += content
            if len(start) >= _OPENING_BYTES:
                break
        return zlib.crc32(start[:_OPENING_BYTES])

    def _each_part(self, read: Callable[[InputContainer], Iterator[Item]]) -> Iterator[Item]:
        path, started = self.path, False
        try:
            if not path.is_file():
                cause = "is not a file" if path.exists() else "is missing (no such file)"
                raise AudioError(f"{cause}; correct the path")
            if not path.stat().st_size:
                raise AudioError("is an empty file with no audio in it; copy or download it again")
            found = examine(path)
            self._cut_short = found.cut_short
            for url in found.urls:
                try:
                    with av.open(url, **_OPEN) as container:
                        yield from read(container)
                    started = True
                except (av.FFmpegError, ValueError):
                    if not started:
                        raise AudioError(why_undecodable(path)) from None
                    self._cut_short = True
            # A few frames of noise or of encrypted sound decode by chance.
            if self._broken > self._good:
                raise AudioError(why_undecodable(path))
        except OSError as error:
            raise AudioError(
                f"cannot be read ({error.strerror}); check the path and its permissions"
            ) from None
