"""Read and edit the tags of WMA files, which are objects in an ASF header."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from uuid import UUID

from smlentf.core.errors import AudioError
from smlentf.tagfile.formats.block import MARKS, Block, Entry, Number, decode_utf16, pack
from smlentf.tagfile.pieces import Data, Splice

ASF_HEADER = UUID("75b22630-668e-11cf-a6d9-00aa0062ce6c").bytes_le
_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_DESCRIPTION = UUID("75b22633-668e-11cf-a6d9-00aa0062ce6c").bytes_le
_ATTRIBUTES = UUID("d2d0a440-e307-11d2-97f0-00a0c95ea850").bytes_le
_EXTENSION = UUID("5fbf03b5-a92e-11cf-8ee3-00c00c205365").bytes_le
_LIBRARIES = (
    UUID("c5f8cbea-5baf-4877-8467-aa8c44fa4cca").bytes_le,
    UUID("44231c94-9498-49d1-a141-1d134e457054").bytes_le,
)
_DAMAGED = "has a damaged list of WMA attributes"


def _number(at: int, width: int) -> Number:
    return Number(at, width, "little")


def _text(raw: bytes) -> str:
    return decode_utf16(raw, "utf-16-le").rstrip("\0")


def _encoded(text: str) -> bytes:
    return f"{text}\0".encode("utf-16-le", "surrogatepass")


def _objects(data: Data, at: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Yield the kind, start and end of each object."""
    while at + 24 <= (stop := at + _number(at + 16, 8).read(data)) <= end:
        yield data[at : at + 16], at, stop
        at = stop


class _Attributes(Block):
    """Edits the Extended Content Description, a list of named values."""

    kind = "wma"
    names = {
        **{"WM/Genre": "genre", "WM/Mood": "mood", "WM/ContentGroupDescription": "grouping"},
        **{"WM/Comments": "comment", "WM/AlbumTitle": "album", "WM/AlbumArtist": "albumartist"},
        **{"WM/BeatsPerMinute": "tempo", "WM/InitialKey": "key", "WM/Year": "year"},
        **{"INITIALKEY": "key", MARKS: "marks"},
    }

    def __init__(self, data: Data, start: int, end: int, sizes: list[Number]) -> None:
        super().__init__(data, start + 26, sizes)
        self.sizes, self.counts = [_number(start + 16, 8)], [_number(start + 24, 2)]
        for _ in range(self.counts[0].read(data)):
            name, kind, value = self._layout(self.insert_at)
            if value.stop > end:
                self.damage = _DAMAGED
                break
            key = _text(data[name]) + (" (not text)" if kind else "")
            values = [_text(data[value])] if key in self.names else []
            self.entries.append(Entry(key, self.insert_at, value.stop, values))
            self.insert_at = value.stop

    def _layout(self, at: int) -> tuple[slice, int, slice]:
        """Return where an attribute's name is, its type, and where its value is."""
        name = slice(at + 2, at + 2 + _number(at, 2).read(self.data))
        kind, length = (_number(name.stop + each, 2).read(self.data) for each in (0, 2))
        return name, kind, slice(name.stop + 4, name.stop + 4 + length)

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        head = pack(len(_encoded(key)), 2, "little") + _encoded(key) + bytes(2)
        return [head + pack(len(text), 2, "little") + text for text in map(_encoded, values)]


class _NewAttributes(_Attributes):
    def __init__(self, data: Data, at: int, sizes: list[Number], objects: Number) -> None:
        Block.__init__(self, data, at, sizes)
        self.is_new, self._objects = True, objects

    def create(self, entries: list[bytes]) -> list[Splice]:
        body = pack(len(entries), 2, "little") + b"".join(entries)
        new = [_ATTRIBUTES, pack(24 + len(body), 8, "little"), body]
        return [Splice(self.insert_at, self.insert_at, new), self._objects.add(self.data, 1)]


class _Library(_Attributes):
    """Edits a Metadata or Metadata Library object, where Windows keeps a field's further values."""

    kind = "wma-library"
    is_general = False

    def _layout(self, at: int) -> tuple[slice, int, slice]:
        name = slice(at + 12, at + 12 + _number(at + 4, 2).read(self.data))
        value = slice(name.stop, name.stop + _number(at + 8, 4).read(self.data))
        return name, _number(at + 6, 2).read(self.data), value

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        head = self.data[old.start : old.start + 4] if old else bytes(4)
        head += pack(len(_encoded(key)), 2, "little") + bytes(2)
        texts = map(_encoded, values)
        return [head + pack(len(text), 4, "little") + _encoded(key) + text for text in texts]


class _Description(Block):
    """Edits the Content Description, whose fourth text is what most players show as the comment."""

    kind = "wma-description"
    names = {"Title": "title", "Author": "artist", "Description": "comment"}
    is_general, is_mirror = False, True

    def __init__(self, data: Data, start: int, end: int, sizes: list[Number]) -> None:
        lengths = [_number(start + 24 + 2 * at, 2) for at in range(4)]
        edges = list(accumulate((each.read(data) for each in lengths), initial=start + 34))
        super().__init__(data, edges[3], sizes)
        self.sizes = [_number(start + 16, 8), lengths[3]]
        self.damage = _DAMAGED if edges[-1] > end else ""
        for key, (first, stop) in zip(("Title", "Author", "", "Description"), pairwise(edges)):
            if first < stop <= end:
                self.entries.append(
                    Entry(key, first, stop, [_text(data[first:stop])] if key else [])
                )

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        return [_encoded("; ".join(values))]


def asf_blocks(data: Data, start: int) -> list[Block]:
    """Return the tags of the ASF file that starts here."""
    sizes = [_number(start + 16, 8)]
    if not (
        objects := list(_objects(data, start + 30, min(len(data), start + sizes[0].read(data))))
    ):
        raise AudioError("has a damaged WMA header; replace the file")
    totals = (_number(at + 40, 8) for kind, at, _ in objects if kind == _FILE_PROPERTIES)
    sizes += [total for total in totals if total.read(data)]  # A stream's total is left at 0.
    lists: list[Block] = []
    others: list[Block] = []
    for kind, at, end in objects:
        if kind == _ATTRIBUTES:
            lists.append(_Attributes(data, at, end, sizes))
        elif kind == _DESCRIPTION:
            others.append(_Description(data, at, end, sizes))
        elif kind == _EXTENSION:
            outer = [*sizes, _number(at + 16, 8), _number(at + 42, 4)]
            inside = (each for each in _objects(data, at + 46, end) if each[0] in _LIBRARIES)
            others += [_Library(data, first, stop, outer) for _, first, stop in inside]
    return (lists or [_NewAttributes(data, objects[-1][2], sizes, _number(start + 24, 4))]) + others
