"""Read and edit APE tags, which WavPack, Monkey's Audio, Musepack and some MP3 files have."""

from collections.abc import Sequence

from smlentf.tagfile.formats.block import Block, Entry, Number, decode, encode, pack, unpack
from smlentf.tagfile.formats.vorbis import NAMES
from smlentf.tagfile.pieces import Data, Splice

_MAGIC, _EDGE = b"APETAGEX", 32
_OWN_NAMES = {"YEAR": "date", "TRACK": "track"}  # These come first, and win.
_HAS_HEADER, _IS_HEADER, _NOT_TEXT = 1 << 31, 1 << 29, 0b110


def ape_length(data: Data, end: int) -> int:
    """Return the length of the APE tag that ends here, or 0 if none does."""
    footer = data[max(0, end - _EDGE) : end]
    if (
        not footer.startswith(_MAGIC)
        or not _EDGE <= (size := unpack(footer[12:16], "little")) <= end
    ):
        return 0
    header = max(0, end - size - _EDGE)
    return size + _EDGE * (data[header : header + 8] == _MAGIC)


class Ape(Block):
    """Edits the APE tag that ends at a position, or makes a new one there."""

    kind = "ape"
    names = _OWN_NAMES | NAMES | _OWN_NAMES
    has_lists = True

    def __init__(self, data: Data, end: int, is_new: bool = False) -> None:
        super().__init__(data, end)
        self.is_new = is_new
        if is_new:
            return
        self.span, footer = range(end - ape_length(data, end), end), end - _EDGE
        at = end - Number(footer + 12, 4, "little").read(data)
        edges = [footer] if at == self.span.start else [footer, self.span.start]
        self.sizes = [Number(edge + 12, 4, "little") for edge in edges]
        self.counts = [Number(edge + 16, 4, "little") for edge in edges]
        for _ in range(self.counts[0].read(data)):
            head = data[at : at + 8 + 256]
            name = head[8:].partition(b"\0")[0]
            value = at + 8 + len(name) + 1
            if (stop := value + unpack(head[:4], "little")) > footer:
                self.damage = "has a damaged APE tag"
                break
            key = decode(name).upper() + (" (binary)" if head[4] & _NOT_TEXT else "")
            values = decode(data[value:stop]).rstrip("\0").split("\0") if key in self.names else []
            self.entries.append(Entry(key, at, stop, values))
            at = stop
        self.insert_at = at

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        text, flags_and_key = encode("\0".join(values)), bytes(4) + encode(key)
        if old:
            flags_and_key = self.data[old.start + 4 : old.start + 4 + len(flags_and_key)]
        return [pack(len(text), 4, "little") + flags_and_key + b"\0" + text]

    def create(self, entries: list[bytes]) -> list[Splice]:
        items = b"".join(entries)

        def edge(flags: int) -> bytes:
            numbers = 2000, len(items) + _EDGE, len(entries), _HAS_HEADER | flags, 0, 0
            return _MAGIC + b"".join(pack(number, 4, "little") for number in numbers)

        return [Splice(self.insert_at, self.insert_at, [edge(_IS_HEADER), items, edge(0)])]
