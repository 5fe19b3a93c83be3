"""Make a track's sound and its cover fit for any browser."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from PIL import Image

from smlentf.audio.decode import Decoder
from smlentf.core.errors import AudioError

_TYPES = {
    ".mp3": "audio/mpeg",
    ".flac": "audio/flac",
    ".wav": "audio/wav",
    **dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg"),
    **dict.fromkeys((".m4a", ".mp4"), "audio/mp4"),
}
_PIXELS = 128
_NAMES = {f"{a}.{b}" for a in ("cover", "folder", "front") for b in ("jpg", "jpeg", "png")}


def browser_type(path: str) -> str | None:
    """Return a file's media type, or None if browsers may not play it. Raise AudioError."""
    kind = _TYPES.get(Path(path).suffix.lower())
    # A browser that lacks an MP4's audio codec plays its picture in silence, with no error.
    return None if kind == "audio/mp4" and Decoder(Path(path)).codec() != "aac" else kind


def write_flac(source: str, target: Path) -> None:
    """Write a recording as 44.1 kHz stereo FLAC. Raise AudioError if it cannot be decoded."""
    with av.open(f"file:{target}", "w", format="flac") as container:
        stream = container.add_stream("flac", 44_100, {"compression_level": "0"}, layout="stereo")
        kind, resampler = None, None
        for frame in Decoder(Path(source)).frames():
            if (
                own := (frame.format.name, frame.layout.name, frame.sample_rate)
            ) != kind or not resampler:
                kind, resampler = own, av.AudioResampler("s16", "stereo", 44_100)
            frame.pts = None
            for each in resampler.resample(frame):
                each.pts = None
                container.mux(stream.encode(each))
        container.mux(stream.encode(None))


def _pictures(path: Path) -> Iterator[io.BytesIO | Path]:
    """Yield the picture inside a file, and then the usual ones beside it."""
    with suppress(AudioError):
        yield io.BytesIO(Decoder(path).picture())
    with suppress(OSError):
        beside = (each for each in path.parent.iterdir() if each.name.lower() in _NAMES)
        yield from sorted(filter(Path.is_file, beside))


def thumbnail(path: str) -> bytes:
    """Return the cover as a JPEG, or nothing if there is none that can be read."""
    for picture in _pictures(Path(path)):
        with (
            suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError),
            Image.open(picture, formats=["JPEG", "PNG", "GIF", "BMP", "WEBP"]) as image,
        ):
            image.thumbnail((_PIXELS, _PIXELS))
            image.convert("RGB").save(made := io.BytesIO(), "JPEG", quality=85)
            return made.getvalue()
    return b""
