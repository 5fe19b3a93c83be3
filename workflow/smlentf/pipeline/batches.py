"""Which tracks share a feature job.

Tracks share a batch if the hashes of their ids start alike. A batch is halved when it grows too
large, so a new track changes its own batch and no other. A batch is named BITS-PREFIX.
"""

import hashlib
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from smlentf.core.tracks import Track

WHOLE = "0-0"
BATCH_SIZE = 100
_BITS = 64
# A job a track goes by quarters of the collection, for the same reason. That is about 200.
_PART_BITS, _LARGEST_PART = 2, 50


def _number(track: Track) -> int:
    return int.from_bytes(hashlib.sha256(os.fsencode(track.id)).digest()[: _BITS // 8])


class Batches:
    def __init__(self, tracks: Sequence[Track]) -> None:
        numbered = sorted((_number(track), row) for row, track in enumerate(tracks))
        self._numbers = [number for number, _ in numbered]
        self._tracks = [tracks[row] for _, row in numbered]

    def _rows(self, bits: int, prefix: int) -> range:
        ends = (start << (_BITS - bits) for start in (prefix, prefix + 1))
        return range(*(bisect_left(self._numbers, end) for end in ends))

    def tracks(self, batch: str) -> list[Track]:
        bits, prefix = batch.split("-")
        return [self._tracks[row] for row in self._rows(int(bits), int(prefix, 16))]

    def of_size(self, most: int, bits: int = 0, prefix: int = 0) -> Iterator[str]:
        rows = self._rows(bits, prefix)
        if most == 1:
            yield from (f"{_BITS}-{self._numbers[row]:x}" for row in rows)
        elif len(rows) > most:
            for half in (0, 1):
                yield from self.of_size(most, bits + 1, 2 * prefix + half)
        elif rows:
            yield f"{bits}-{prefix:x}"

    def single_while_few(self) -> Iterator[str]:
        for prefix in range(2**_PART_BITS):
            few = len(self._rows(_PART_BITS, prefix)) <= _LARGEST_PART
            yield from self.of_size(1 if few else BATCH_SIZE, _PART_BITS, prefix)
