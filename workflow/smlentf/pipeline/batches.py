"""Decide which tracks share a job.

Tracks share a batch if the hashes of their ids start alike. A batch is halved when it grows too
large, so a new track changes its own batch and no other. A batch is named BITS-PREFIX, and a job
for one track has that track's name.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from smlentf.core.tracks import Track

BATCH_SIZE = 100
_BITS = 64
# A job a track goes by quarters of the collection, for the same reason. That is about 200.
_QUARTER_BITS, _LARGEST_QUARTER = 2, 50
_LONGEST_NAME = 40

Batches = dict[str, list[Track]]
_Numbered = list[tuple[int, Track]]


def safe_name(path: str) -> str:
    """Return a file's name without its suffix, and without anything that a shell would read."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", Path(path).stem))
    return "-".join(words)[:_LONGEST_NAME] or "track"


def _numbered(tracks: Sequence[Track]) -> _Numbered:
    hashes = (hashlib.sha256(os.fsencode(track.id)).digest()[: _BITS // 8] for track in tracks)
    return sorted(zip(map(int.from_bytes, hashes), tracks), key=lambda pair: pair[0])


def _starting(tracks: _Numbered, bits: int, prefix: int) -> _Numbered:
    return [(number, track) for number, track in tracks if number >> (_BITS - bits) == prefix]


def _split(tracks: _Numbered, most: int, bits: int = 0, prefix: int = 0) -> Batches:
    if most == 1:
        return {f"{safe_name(track.id)}-{number >> 16:012x}": [track] for number, track in tracks}
    if len(tracks) <= most:
        return {f"{bits}-{prefix:x}": [track for _, track in tracks]} if tracks else {}
    batches: Batches = {}
    for half in (2 * prefix, 2 * prefix + 1):
        batches |= _split(_starting(tracks, bits + 1, half), most, bits + 1, half)
    return batches


def of_size(tracks: Sequence[Track], most: int) -> Batches:
    return _split(_numbered(tracks), most)


def single_while_few(tracks: Sequence[Track]) -> Batches:
    numbered = _numbered(tracks)
    batches: Batches = {}
    for prefix in range(2**_QUARTER_BITS):
        quarter = _starting(numbered, _QUARTER_BITS, prefix)
        most = 1 if len(quarter) <= _LARGEST_QUARTER else BATCH_SIZE
        batches |= _split(quarter, most, _QUARTER_BITS, prefix)
    return batches
