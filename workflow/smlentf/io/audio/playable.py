"""Make a copy of a recording that any browser can play and seek in."""

from pathlib import Path

import av

from smlentf.io.audio.decode import Decoder

PLAYABLE = {
    ".mp3": "audio/mpeg",
    ".flac": "audio/flac",
    ".wav": "audio/wav",
    **dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg"),
    **dict.fromkeys((".m4a", ".mp4"), "audio/mp4"),
}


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
