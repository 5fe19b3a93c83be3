"""Make a copy of a recording that any browser can play and seek in."""

from pathlib import Path

import av

from smlentf.io.audio.decode import Decoder

_TYPES = {
    ".mp3": "audio/mpeg",
    ".flac": "audio/flac",
    ".wav": "audio/wav",
    **dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg"),
    **dict.fromkeys((".m4a", ".mp4"), "audio/mp4"),
}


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
