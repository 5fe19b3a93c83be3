"""Make a worse copy of a recording, by FFmpeg's noise, low-pass filter or MP3 coder."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from smlentf.audio.sound import plain_samples
from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError

_RATE = 44_100  # One rate for all, so that every file and every system gets the same treatment.
_BLOCK = 2**16
_LOW_BIT_RATES = (8, 16, 24)  # MP3 has these only at lower sample rates.
_BIT_RATES = (*_LOW_BIT_RATES, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_AMOUNTS = {"noise": range(-20, 101), "lowpass": range(50, 20_001), "mp3": _BIT_RATES}
_BUTTERWORTH = (0.5412, 1.3066)  # The Q of each half of a filter of the fourth order.


def parsed(degradation: str) -> tuple[str, int]:
    """Return the kind and the amount of a degradation such as `noise_10`."""
    match = re.fullmatch(r"([a-z3]+)_(-?\d+)", degradation)
    if not match or int(match[2]) not in _AMOUNTS.get(match[1], ()):
        raise SmlentfError(
            f"Bad setting degradation={degradation}: write noise_10, for a ratio of signal to "
            "noise from -20 to 100 dB; lowpass_2000, for 50 to 20000 Hz; or mp3_32, for one of "
            "MP3's bit rates from 8 to 320 kbit/s."
        )
    return match[1], int(match[2])


def _filters(kind: str, amount: int, samples: Array) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1
    nodes = [graph.add_abuffer(sample_rate=_RATE, format="flt", layout="mono")]
    if kind == "lowpass":
        nodes += [graph.add("lowpass", f"f={amount}:t=q:w={q}") for q in _BUTTERWORTH]
    if kind == "noise":
        # FFmpeg's white noise is uniform from -1 to 1, so its deviation is the root of a third.
        gain = math.sqrt(3) * float(samples.std(dtype=float)) * 10 ** (-amount / 20)
        nodes.append(graph.add("amix", "inputs=2:duration=first:normalize=0"))
        noise = graph.add("anoisesrc", f"color=white:seed=1:sample_rate={_RATE}")
        noise.link_to(volume := graph.add("volume", f"{gain:.9f}"))
        volume.link_to(nodes[-1], 0, 1)
    graph.link_nodes(*nodes, graph.add("abuffersink")).configure()
    return graph


def _filtered(samples: Array, graph: av.filter.Graph) -> Iterator[av.AudioFrame]:
    for start in [*range(0, len(samples), _BLOCK), None]:
        frame = None
        if start is not None:
            block = samples[None, start : start + _BLOCK]
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate, frame.pts = _RATE, start
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while isinstance(pulled := graph.pull(), av.AudioFrame):
                pulled.pts = None
                yield pulled


@contextmanager
def degraded(path: str | Path, degradation: str | None) -> Iterator[str | Path]:
    """Yield the path of a temporary mono copy, or the file's own if there is no degradation."""
    if not degradation:
        yield path
        return
    (kind, amount), samples = parsed(degradation), plain_samples(path, _RATE)
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy.mp3" if kind == "mp3" else "copy.wav")
        with av.open(str(copy), "w") as file:
            if kind == "mp3":
                rate = _RATE // 2 if amount in _LOW_BIT_RATES else _RATE
                stream = file.add_stream("libmp3lame", rate, layout="mono", bit_rate=1000 * amount)
            else:
                stream = file.add_stream("pcm_f32le", _RATE, layout="mono")
            assert isinstance(stream, av.AudioStream)
            for frame in _filtered(samples, _filters(kind, amount, samples)):
                file.mux(stream.encode(frame))
            file.mux(stream.encode(None))
        del samples
        yield copy
