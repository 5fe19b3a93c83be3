"""Test signals, and files that hold them."""

import av
import numpy as np

CODECS = {
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "flac": "flac",
    "mp3": "libmp3lame",
    "ogg": "vorbis",
    "opus": "libopus",
    "m4a": "aac",
}


def tone(frequency, seconds=4.0, rate=16_000, tremolo=0.0):
    time = np.arange(round(seconds * rate)) / rate
    envelope = 1 + 0.9 * np.sin(2 * np.pi * tremolo * time)
    return 0.3 * envelope * np.sin(2 * np.pi * frequency * time)


def melody(seconds=6.0, rate=16_000, seed=0):
    """Plucked notes: the same music at any sample rate."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    notes = (time * 4).astype(int)
    pitch = (110 * 2 ** (random.integers(0, 30, notes[-1] + 1) / 12))[notes]
    age = time - notes / 4
    partials = sum(np.sin(2 * np.pi * h * pitch * age) / h for h in range(1, 7))
    return 0.25 * partials * np.exp(-8 * age) * np.minimum(age * 200, 1)


def write_audio(
    path, signal, rate=16_000, layout="mono", codec=None, repeat=1, start=0, bit_rate=None
):
    """Encode a mono signal, the same in every channel, in the format that the suffix names."""
    codec = codec or CODECS[path.suffix[1:].lower()]
    channels = av.AudioLayout(layout).nb_channels
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout, options={"strict": "-2"})
        stream.bit_rate = bit_rate or stream.bit_rate or 0
        planes = np.tile(np.asarray(signal, np.float32), (channels, 1))
        for turn in range(repeat):
            frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, start * rate + turn * len(signal)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
