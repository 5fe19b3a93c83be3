"""Read and edit Vorbis comments, and find them among the metadata of a FLAC file."""

from collections.abc import Iterable, Sequence

from smlentf.core.errors import AudioError
from smlentf.tagfile.formats.block import MARKS, Block, Entry, Number, decode, encode, pack, unpack
from smlentf.tagfile.pieces import Data, Splice

NAMES = {
    **{name.upper(): name for name in "genre mood grouping comment title artist album".split()},
    **{"ALBUMARTIST": "albumartist", "ALBUM ARTIST": "albumartist", "DESCRIPTION": "comment"},
    **{"CONTENTGROUP": "grouping", "DATE": "date", "TRACKNUMBER": "track", MARKS: "marks"},
    **{"BPM": "tempo", "TEMPO": "tempo", "INITIALKEY": "key", "KEY": "key", "YEAR": "year"},
}
_LONGEST_KEY, _COMMENTS, _LAST = 256, 4, 0x80


class Comments(Block):
    """Edits a list of Vorbis comments, in which each value is an entry of its own."""

    kind = "vorbis"
    names = NAMES
    has_lists = True

    def __init__(self, data: Data, start: int, end: int, outer_sizes: Iterable[Number]) -> None:
        super().__init__(data, start, outer_sizes)
        at = start + 4 + unpack(data[start : start + 4], "little") + 4  # Past the vendor's name.
        self.counts = [Number(at - 4, 4, "little")]
        for _ in range(self.counts[0].read(data) if at <= end else 1):
            if (stop := at + 4 + unpack(data[at : at + 4], "little")) > end:
                self.damage = "has a damaged list of Vorbis comments"
                break
            name, equals, _ = data[at + 4 : min(stop, at + _LONGEST_KEY)].partition(b"=")
            key = decode(name.upper()) if equals else ""
            values = [decode(data[at + 5 + len(name) : stop])] if key in NAMES else []
            self.entries.append(Entry(key, at, stop, values))
            at = stop
        self.insert_at = at

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        name = self.data[old.start + 4 : old.start + 4 + len(key)] if old else encode(key)
        comments = [name + b"=" + encode(value) for value in values]
        return [pack(len(comment), 4, "little") + comment for comment in comments]


class _NewFlacComments(Comments):
    """Adds a block of comments after the first block of a FLAC file."""

    def __init__(self, data: Data, header: int) -> None:
        Block.__init__(self, data, header + 4 + Number(header + 1, 3).read(data))
        self.is_new, self._header = True, header

    def create(self, entries: list[bytes]) -> list[Splice]:
        flags = Number(self._header, 1)
        last = flags.read(self.data) & _LAST
        body = bytes(4) + pack(len(entries), 4, "little") + b"".join(entries)
        block = bytes([_COMMENTS | last]) + pack(len(body), 3) + body
        return [flags.add(self.data, -last), Splice(self.insert_at, self.insert_at, [block])]


def flac_blocks(data: Data, start: int) -> list[Block]:
    """Return the comments of the FLAC stream that starts here."""
    found: list[Block] = []
    at, kind = start + 4, 0
    while not kind & _LAST:
        kind, size = Number(at, 1).read(data), Number(at + 1, 3)
        if (end := at + 4 + size.read(data)) > len(data):
            raise AudioError("has FLAC metadata that runs past its end; replace the file")
        if kind & ~_LAST == _COMMENTS:
            found.append(Comments(data, at + 4, end, [size]))
        at = end
    return found or [_NewFlacComments(data, start + 4)]
