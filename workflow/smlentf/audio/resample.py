"""Convert frames of any rate and number of channels to mono blocks, usually at 16 kHz."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby

import av
import numpy as np

from smlentf.core.arrays import SAMPLE_RATE, Array

_GATHERED = 2**16
_STEP = 31  # Polarity shows in a small sample. A prime step is in time with few tones.
_OPPOSED = -0.3  # Wide stereo mixes reach a correlation of about -0.15.


class Polarity:
    """Measures whether two channels cancel when they are added, as they do if one is inverted."""

    def __init__(self) -> None:
        self._products = np.zeros((2, 2))

    def add(self, channels: Array) -> None:
        """Add a block of shape (2, samples) to the measurement."""
        sample = channels[:, ::_STEP].astype(float)
        if np.isfinite(sample).all():
            sample -= sample.mean(axis=1, keepdims=True)
            self._products += sample @ sample.T

    @property
    def is_stereo(self) -> bool:
        """Tell whether any sound in two channels has been measured."""
        return bool(self._products.any())

    @property
    def opposed(self) -> bool:
        return bool(2 * self._products[0, 1] < _OPPOSED * self._products.trace())


def _gathered(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Join frames into fewer and longer ones, since each call into FFmpeg has a fixed cost."""
    waiting, samples = av.AudioFifo(), 0
    for frame in frames:
        frame.pts = None
        try:
            waiting.write(frame)
        except ValueError:  # The rate, the layout or the format has changed.
            yield from filter(None, [waiting.read()])
            waiting, samples = av.AudioFifo(), 0
            waiting.write(frame)
        if (samples := samples + frame.samples) >= _GATHERED:
            yield from filter(None, [waiting.read()])
            samples = 0
    yield from filter(None, [waiting.read()])


def _own_mix(layout: av.AudioLayout, invert: bool) -> str | None:
    """Return the formula for a mono mix, or None where FFmpeg's standard downmix will do."""
    channels = layout.nb_channels
    if layout.name.startswith("ambisonic"):
        return "c0=c0"  # The first channel hears all directions alike.
    if channels > 8:
        return "c0<" + "+".join(f"c{channel}" for channel in range(channels))
    return "c0<c0-c1" if invert and channels == 2 else None


def _converted(frames: Iterator[av.AudioFrame], invert: bool, rate: int) -> Iterator[Array]:
    """Yield mono blocks from frames that share one rate, layout and format."""
    if (first := next(frames, None)) is None:
        return
    graph = av.filter.Graph()
    graph.threads = 1
    mix = _own_mix(first.layout, invert)
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=first.sample_rate, format=first.format.name, layout=first.layout.name
        ),
        *([graph.add("pan", f"mono|{mix}")] if mix else []),
        graph.add("aformat", f"flt:{rate}:mono"),
        graph.add("abuffersink"),
    ).configure()
    for frame in chain([first], frames, [None]):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.pull().to_ndarray()[0]


def _measured(frames: Iterable[av.AudioFrame], polarity: Polarity) -> Iterator[av.AudioFrame]:
    for frame in frames:
        if frame.layout.nb_channels == 2:
            samples = frame.to_ndarray()
            polarity.add(samples if frame.format.is_planar else samples.reshape(-1, 2).T)
        yield frame


def resampled(
    frames: Iterable[av.AudioFrame],
    polarity: Polarity,
    invert: bool = False,
    rate: int = SAMPLE_RATE,
) -> Iterator[Array]:
    """Yield mono blocks, adding stereo frames to `polarity`. `invert` subtracts channel two."""

    def kind(frame: av.AudioFrame) -> tuple[int, str, str]:
        return frame.sample_rate, frame.layout.name, frame.format.name

    for _, alike in groupby(_gathered(frames), kind):
        yield from _converted(_measured(alike, polarity), invert, rate)
