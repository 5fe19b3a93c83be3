"""Read evenly spaced parts of a recording instead of all of it, for `listen_seconds`."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

import av

from smlentf.audio.decode import Decoder
from smlentf.audio.resample import Polarity, resampled
from smlentf.core.arrays import SAMPLE_RATE, Array
from smlentf.core.limits import MAX_SECONDS

_PART_SECONDS = 15
_WORTH_IT = 1.1  # A track that is hardly longer than its parts is heard whole.
# Decoded on either side and thrown away: a codec needs some frames to settle after a seek.
_BEFORE, _AFTER = 0.3, 0.05


class MissingPartError(Exception):
    """Reports that a part is not where the file's header puts it, or that seeking fails."""


def parts_of(seconds: float, listen_seconds: float | None) -> list[range]:
    """Return sample ranges, each centred in an equal share of the track, or [] to use it all."""
    seconds = min(seconds, MAX_SECONDS)
    if listen_seconds is None or seconds <= _WORTH_IT * listen_seconds:
        return []
    count = round(listen_seconds / _PART_SECONDS)
    # Whole seconds, so that copies in formats that pad differently are heard at the same places.
    length, share = listen_seconds / count, round(seconds) / count
    starts = (round(((number + 0.5) * share - length / 2) * SAMPLE_RATE) for number in range(count))
    return [range(start, start + round(length * SAMPLE_RATE)) for start in starts]


def cut(blocks: Iterable[Array], position: int, parts: list[range]) -> Iterator[Array]:
    """Yield the samples that lie in the parts, from a signal that starts at sample `position`."""
    missing = sum(map(len, parts))
    for block in blocks:
        for part in parts:
            inside = block[max(0, part.start - position) : max(0, part.stop - position)]
            missing -= len(inside)
            yield inside
        position += len(block)
    if missing:
        raise MissingPartError


def sought(
    decoder: Decoder, parts: list[range], polarity: Polarity, invert: bool
) -> Iterator[Array]:
    """Yield the parts one after another, seeking so that nothing between them is decoded."""
    stretches = [
        (part.start / SAMPLE_RATE - _BEFORE, part.stop / SAMPLE_RATE + _AFTER) for part in parts
    ]
    found = groupby(decoder.frames_in(stretches), itemgetter(0))
    for number, part in enumerate(parts):
        own, timed = next(found, (None, iter(())))
        if own != number:
            raise MissingPartError
        _, start, first = next(timed)
        frames: Iterable[av.AudioFrame] = chain([first], map(itemgetter(2), timed))
        yield from cut(resampled(frames, polarity, invert), round(start * SAMPLE_RATE), [part])
    if next(found, None):  # A chain of streams, each with its own clock.
        raise MissingPartError
