"""Read and edit the tags of WAV, AIFF and DSF files: their text chunks, and an ID3 tag inside."""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from smlentf.tagfile.formats.block import Block, Entry, Number, Order, decode, encode, pack, unpack
from smlentf.tagfile.formats.id3 import Id3v2, id3_length
from smlentf.tagfile.pieces import Data, Splice

_CHUNK_ID = re.compile(rb"[ -~]{4}")
_SOUND = ("data", "SSND")
_UNKNOWN_SIZE = 0x7FFF0000  # A program that writes to a pipe leaves a size of 0, or of about this.


class _Chunk(NamedTuple):
    name: str
    start: int
    body: range
    end: int  # After its padding.


def _chunks(data: Data, at: int, end: int, order: Order, sound_size: int = 0) -> Iterator[_Chunk]:
    """Yield chunks up to `end` or to any rubbish. The last may claim to run past it."""
    while at + 8 <= end and _CHUNK_ID.fullmatch(name := data[at : at + 4]):
        size = unpack(data[at + 4 : at + 8], order)
        stop = at + 8 + (sound_size if sound_size and name == b"data" else size)
        # A chunk of odd length should be padded, but some programs forget it.
        is_padded = (
            (stop - at) % 2 and stop < end and not _CHUNK_ID.fullmatch(data[stop : stop + 4])
        )
        yield _Chunk(name.decode(), at, range(at + 8, stop), stop + bool(is_padded))
        at = stop + bool(is_padded)


class _Texts(Block):
    """Edits chunks that each hold one text."""

    is_general = False
    order: ClassVar[Order]
    ending: ClassVar[bytes]

    def __init__(self, data: Data, chunks: Sequence[_Chunk], at: int, sizes: list[Number]) -> None:
        super().__init__(data, at, sizes)
        for name, start, body, end in chunks:
            values = []
            if name in self.names:
                values = [decode(data[body.start : body.stop].partition(b"\0")[0])]
            self.entries.append(Entry(name, start, end, values))

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        texts = [encode(value) + self.ending for value in values]
        return [
            key.encode() + pack(len(text), 4, self.order) + text + bytes(len(text) % 2)
            for text in texts
        ]


class _Info(_Texts):
    """Edits a WAV file's INFO list. FFmpeg ignores the ID3 tag of a file that has one."""

    kind, order, ending = "info", "little", b"\0"
    is_mirror = True
    names = {
        **{"IGNR": "genre", "ICMT": "comment", "INAM": "title", "IART": "artist", "IPRD": "album"},
        **{"ICRD": "date", "IPRT": "track", "ITRK": "track", "IMUS": "composer", "IBPM": "bpm"},
        **{"IWRI": "lyricist", "ICOP": "copyright", "ITCH": "encodedby", "ISFT": "encoder"},
        **{"ISRC": "isrc", "IPUB": "label", "ILNG": "language", "IMED": "media"},
        **{"IEDT": "remixer", "IENG": "arranger", "IBSU": "artistwebpage", "IKEY": "keywords"},
        **{"PRT1": "discsubtitle", "IDIT": "encodingtime", "ISTR": "performer"},
        **{"ICNT": "releasecountry", "ISBJ": "subject"},
    }


class _NewInfo(_Info):
    """Adds an INFO list before the sound. Rekordbox is said to read no other tag of a WAV file."""

    def __init__(self, data: Data, at: int, sizes: list[Number]) -> None:
        super().__init__(data, [], at, sizes)
        self.is_new = True

    def create(self, entries: list[bytes]) -> list[Splice]:
        body = b"INFO" + b"".join(entries)
        chunk = [b"LIST", pack(len(body), 4, self.order), body]
        return [Splice(self.insert_at, self.insert_at, chunk)]


class _AiffTexts(_Texts):
    kind, order, ending = "aiff", "big", b""
    names = {"NAME": "title", "AUTH": "artist", "ANNO": "comment", "(c) ": "copyright"}


class _Id3Chunk(Id3v2):
    """Edits the ID3 tag in a chunk."""

    def __init__(self, data: Data, chunk: _Chunk, order: Order, sizes: list[Number]) -> None:
        super().__init__(data, chunk.body.start, sizes)
        if self.span.stop > chunk.body.stop or chunk.body.stop > len(data):
            self.damage = "has an ID3 tag that runs past the end of its chunk"
        self.sizes.append(Number(chunk.start + 4, 4, order))
        self.span = range(chunk.start, chunk.end)

    def repairs(self, splices: list[Splice]) -> list[Splice]:
        """Pad the tag so that the later chunks stay at even positions."""
        repairs = super().repairs(splices)
        is_odd = sum(each.growth for each in (*splices, *repairs)) % 2
        return [*repairs, Splice(self._end, self._end, [bytes(is_odd)])]


class _NewId3Chunk(Id3v2):
    """Adds a chunk with an ID3 tag."""

    def __init__(
        self, data: Data, at: int, is_odd: bool, order: Order, sizes: list[Number]
    ) -> None:
        super().__init__(data, at, sizes, is_new=True)
        self._padding, self._chunk_order = bytes(is_odd), order

    def create(self, entries: list[bytes]) -> list[Splice]:
        tag, name = self.whole(entries), b"id3 " if self._chunk_order == "little" else b"ID3 "
        chunk = [self._padding, name, pack(len(tag), 4, self._chunk_order), tag]
        return [Splice(self._start, self._start, chunk)]


def chunk_blocks(data: Data, start: int, end: int) -> list[Block]:
    """Return the tags of the WAV, RF64 or AIFF file that lies between two positions."""
    magic = data[start : start + 4]
    order: Order = "big" if magic == b"FORM" else "little"
    total, sound_size = Number(start + 4, 4, order), 0
    if data[start + 12 : start + 16] == b"ds64":
        total, sound_size = Number(start + 20, 8, order), Number(start + 28, 8, order).read(data)
    stated_end = start + 8 + total.read(data)
    is_stated = total.read(data) > 0 and (stated_end <= len(data) or stated_end < _UNKNOWN_SIZE)
    chunks = list(_chunks(data, start + 12, len(data), order, sound_size))

    def sizes(at: int) -> list[Number]:
        return [total] if is_stated and at < stated_end else []

    tags: list[Block] = []
    lists: list[Block] = []
    for chunk in chunks:
        if chunk.name.lower() == "id3 " and id3_length(data, chunk.body.start):
            tags.append(_Id3Chunk(data, chunk, order, sizes(chunk.start)))
        elif chunk.name == "LIST" and data[chunk.body.start : chunk.body.start + 4] == b"INFO":
            first, stop = chunk.body.start + 4, min(chunk.body.stop, len(data))
            items = [each for each in _chunks(data, first, stop, order) if each.end <= stop]
            own = [*sizes(chunk.start), Number(chunk.start + 4, 4, order)]
            lists.append(_Info(data, items, first, own))
    sound = next((each for each in chunks if each.name in _SOUND), None)
    # Beside an ID3 tag that is there already, a new list would hide that tag from FFmpeg.
    if magic != b"FORM" and sound and not (tags or lists):
        lists.append(_NewInfo(data, sound.start, sizes(start)))
    if magic == b"FORM":
        texts = [each for each in chunks if each.name in _AiffTexts.names and each.end <= end]
        lists.append(_AiffTexts(data, texts, start + 12, sizes(start)))
    if not tags:
        known_end = min(stated_end, end) if is_stated else 0
        tags.append(_new_chunk(data, chunks, sound, known_end, order, sizes(start)))
    return tags + lists


def _new_chunk(
    data: Data,
    chunks: list[_Chunk],
    sound: _Chunk | None,
    end: int,
    order: Order,
    sizes: list[Number],
) -> Block:
    """Place a new tag last, or before the sound if it is not known where that ends."""
    inside = [each for each in chunks if each.body.stop <= end]
    if sound and sound.body and sound in inside:
        is_odd = bool((inside[-1].end - inside[-1].start) % 2)
        return _NewId3Chunk(data, inside[-1].end, is_odd, order, sizes)
    block = _NewId3Chunk(data, sound.start if sound else 0, False, order, sizes)
    block.damage = "" if sound else "has no chunk of sound"
    return block


class DsfTag(Id3v2):
    """Edits the ID3 tag at the end of a DSF file, whose header says where the tag starts."""

    def __init__(self, data: Data, start: int) -> None:
        self._pointer, self._origin = Number(start + 20, 8, "little"), start
        at = start + self._pointer.read(data)
        is_new = not id3_length(data, at)
        super().__init__(
            data, len(data) if is_new else at, [Number(start + 12, 8, "little")], is_new
        )
        self.span = range(0)

    def create(self, entries: list[bytes]) -> list[Splice]:
        shift = self._start - self._origin - self._pointer.read(self.data)
        return [*super().create(entries), self._pointer.add(self.data, shift)]
