"""Describe a new file as ranges of an old one, with new bytes between them.

An edit in this form cannot touch the bytes that it does not name. Its reverse, which gives the old
file back from the new one, has the same form and is small enough to keep in the journal.
"""

import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

Piece = range | bytes
_BLOCK = 2**20


class FileBytes:
    """Lets an open file be sliced like bytes, without reading the rest of it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, file.seek(0, os.SEEK_END)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        self._file.seek(start)
        return self._file.read(max(0, stop - start))


Data = bytes | FileBytes


class Splice(NamedTuple):
    """Replaces the bytes from `start` up to `end` with some pieces."""

    start: int
    end: int
    new: Sequence[Piece] = ()

    @property
    def growth(self) -> int:
        """Return how many bytes longer this makes the file."""
        return sum(map(len, self.new)) - (self.end - self.start)


def spliced(pieces: Sequence[Piece], splices: Iterable[Splice]) -> list[Piece]:
    """Return the pieces with the splices made. Their positions count along the joined pieces."""
    rest, position = deque(pieces), 0

    def take(length: int) -> list[Piece]:
        if length < 0:
            raise ValueError("its tags overlap")
        taken: list[Piece] = []
        while length and rest:
            piece = rest.popleft()
            if len(piece) > length:
                rest.appendleft(piece[length:])
            taken.append(piece[:length])
            length -= len(taken[-1])
        return taken

    result: list[Piece] = []
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        result += [*take(start - position), *new]
        take(end - start)
        position = end
    return [piece for piece in (*result, *rest) if piece]


def blocks(data: Data, pieces: Iterable[Piece]) -> Iterator[bytes]:
    """Yield the bytes of the pieces, a block at a time. Their ranges refer to `data`."""
    for piece in pieces:
        if isinstance(piece, bytes):
            yield piece
        else:
            for start in piece[::_BLOCK]:
                yield data[start : min(start + _BLOCK, piece.stop)]


def checksum(data: Data, pieces: Iterable[Piece] | None = None) -> str:
    """Return a hash of the bytes of the pieces, or of all the data."""
    hashed = hashlib.sha256()
    for block in blocks(data, [range(len(data))] if pieces is None else pieces):
        hashed.update(block)
    return hashed.hexdigest()[:32]


def reverse(data: Data, pieces: Iterable[Piece]) -> list[Piece]:
    """Return the pieces that make `data` again from the file that these pieces make."""
    back: list[Piece] = []
    old = new = 0
    for piece in pieces:
        if isinstance(piece, range):
            back += [data[old : piece.start], range(new, new + len(piece))]
            old = piece.stop
        new += len(piece)
    return [piece for piece in (*back, data[old:]) if piece]
