"""Edit the comments of Vorbis, Opus, Speex or FLAC in an Ogg file, whose pages cut them up."""

import zlib
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from smlentf.core.errors import AudioError
from smlentf.tagfile.formats.block import Entries, Number, pack, unpack
from smlentf.tagfile.formats.vorbis import Comments
from smlentf.tagfile.pieces import Data, Splice, blocks, spliced

# How each codec's first packet starts, and how many bytes come before its comments in the second.
_CODECS = {b"\x01vorbis": 7, b"OpusHead": 8, b"Speex   ": 0, b"\x7fFLAC": 4}
_CONTINUED, _FIRST, _LAST = 1, 2, 4
_FULL = 255  # The most bytes in a segment, and the most segments in a page.
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class _Page(NamedTuple):
    start: int
    header: bytes  # Its 27 fixed bytes, and then the length of each segment.
    body: range

    @property
    def serial(self) -> bytes:
        return self.header[14:18]


def _pages(data: Data, at: int) -> Iterator[_Page]:
    while len(fixed := data[at : at + 27]) == 27 and fixed.startswith(b"OggS"):
        header = data[at : at + 27 + fixed[26]]
        body = range(at + len(header), at + len(header) + sum(header[27:]))
        if body.stop > len(data):
            return
        yield _Page(at, header, body)
        at = body.stop


def _sealed(header: bytes, sequence: int, body: bytes) -> bytes:
    """Return a page's header with a new number, and with the checksum that the page then has."""
    start = header[:18] + pack(sequence, 4, "little")
    # Ogg's checksum is zlib's with the bits in the other order, and without its inversions.
    page = (start + bytes(4) + header[26:] + body).translate(_MIRRORED)
    crc = zlib.crc32(page, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return start + pack(crc, 4).translate(_MIRRORED) + header[26:]


class OggComments(Comments):
    """Edits the comments of the first audio stream. Its entries' positions are in their packet."""

    def __init__(self, data: Data, start: int) -> None:
        self._file, self._pages = data, list[_Page]()
        serial, prefix = b"", 0
        for page in _pages(data, start):
            if not serial and not page.header[5] & _FIRST:
                break
            if not serial:
                head = data[page.body.start : page.body.start + 8]
                for magic in filter(head.startswith, _CODECS):
                    serial, prefix = page.serial, _CODECS[magic]
            elif page.serial == serial:
                self._pages.append(page)
                if min(page.header[27:], default=_FULL) < _FULL:
                    break
        segments = b"".join(page.header[27:] for page in self._pages)
        count = len(segments) - len(segments.lstrip(b"\xff")) + 1
        if count > len(segments):
            raise AudioError("is an Ogg file with no comment header to hold tags; replace the file")
        self._later_segments = segments[count:]  # Further packets may share the last page.
        packet = b"".join(blocks(data, (page.body for page in self._pages)))[
            : sum(segments[:count])
        ]
        super().__init__(packet, prefix, len(packet), ())
        self.sizes = [Number(1, 3)] if prefix == _CODECS[b"\x7fFLAC"] else []
        if any(one.body.stop != other.start for one, other in pairwise(self._pages)):
            self.damage = "has another Ogg stream in the middle of its comments"

    def splices(self, edits: Mapping[str, Entries]) -> list[Splice]:
        """Cut the changed packet into pages again: as many as before, if it fits in them."""
        if not (changes := super().splices(edits)):
            return []
        first, last = self._pages[0], self._pages[-1]
        body = spliced([page.body for page in self._pages], changes)
        joined = b"".join(blocks(self._file, body))
        full, rest = divmod(len(self.data) + sum(each.growth for each in changes), _FULL)
        segments = b"\xff" * full + bytes([rest]) + self._later_segments
        count = min(max(len(self._pages), -(-len(segments) // _FULL)), len(segments))
        cuts = [len(segments) * page // count for page in range(count + 1)]
        headers, at, sequence = [], 0, unpack(first.header[18:22], "little")
        for number, (start, stop) in enumerate(pairwise(cuts)):
            own, is_last = segments[start:stop], stop == len(segments)
            flags = _CONTINUED * (start > 0 and segments[start - 1] == _FULL)
            flags |= last.header[5] & _LAST if is_last else 0
            # A page on which no packet ends has no position in time.
            time = last.header[6:14] if is_last else bytes(8) if min(own) < _FULL else b"\xff" * 8
            header = b"OggS\0" + bytes([flags]) + time + first.serial + bytes(8) + bytes([len(own)])
            header = _sealed(header + own, sequence + number, joined[at : at + sum(own)])
            headers.append(Splice(at, at, [header]))
            at += sum(own)
        pages = Splice(first.start, last.body.stop, spliced(body, headers))
        return [pages, *self._renumbered(count - len(self._pages))]

    def _renumbered(self, shift: int) -> Iterator[Splice]:
        """Yield the splices that give the stream's later pages their new numbers."""
        last = self._pages[-1]
        for page in _pages(self._file, last.body.stop) if shift else ():
            if page.serial == last.serial:
                if page.header[5] & _FIRST:  # A chained stream may use the serial number again.
                    return
                body = self._file[page.body.start : page.body.stop]
                header = _sealed(page.header, unpack(page.header[18:22], "little") + shift, body)
                yield Splice(page.start + 18, page.start + 26, [header[18:26]])
