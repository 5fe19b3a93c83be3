"""Define what every kind of tag has in common: a block of entries, and the sizes around it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import ClassVar, Literal, NamedTuple

from smlentf.tagfile.pieces import Data, Splice

MARKS = "SMLENTF_GUESSED"
Order = Literal["big", "little", "syncsafe"]
Entries = list[list[str]]
"""Holds the values of each entry that has a certain key."""


def decode(text: bytes) -> str:
    """Decode UTF-8 so that `encode` gives the same bytes back, even if they are not valid."""
    return text.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """Encode as UTF-8, and give back the invalid bytes that `decode` kept."""
    return text.encode("utf-8", "surrogateescape")


def decode_utf16(text: bytes, codec: str) -> str:
    """Decode UTF-16, passing over a stray last byte and keeping a lone surrogate."""
    return text[: len(text) & ~1].decode(codec, "surrogatepass")


def unpack(raw: bytes, order: Order = "big") -> int:
    """Read an unsigned number. A syncsafe one, as in ID3, has seven bits in each byte."""
    if order == "syncsafe":
        return sum((byte & 127) << 7 * at for at, byte in enumerate(reversed(raw)))
    return int.from_bytes(raw, order)


def pack(number: int, width: int, order: Order = "big") -> bytes:
    """Write an unsigned number, or raise OverflowError if it does not fit."""
    if order == "syncsafe":
        number = sum((number >> 7 * at & 127) << 8 * at for at in range(width + 1))
    return number.to_bytes(width, "little" if order == "little" else "big")


class Number(NamedTuple):
    """Says where a size, a count or an offset is stored."""

    at: int
    width: int = 4
    order: Order = "big"

    def read(self, data: Data) -> int:
        """Return its value."""
        return unpack(data[self.at : self.at + self.width], self.order)

    def add(self, data: Data, amount: int) -> Splice:
        """Return the splice that raises it by an amount."""
        new = pack(self.read(data) + amount, self.width, self.order)
        return Splice(self.at, self.at + self.width, [new])


class Entry(NamedTuple):
    """Locates one frame, comment, item, atom or chunk. Only those that we know have values."""

    key: str
    start: int
    end: int
    values: list[str]


class Block:
    """Represents one tag in a file, or the place where a new one would go."""

    kind: ClassVar[str]
    # What each known key holds, such as genre or title. The first key of a name is the usual one.
    names: dict[str, str]
    is_general: ClassVar[bool] = True  # Whether it can hold any field, and the marks on guesses.
    is_mirror: ClassVar[bool] = False  # Whether some players read it in place of the general one.
    has_lists = False  # Whether a field can have separate values.

    def __init__(self, data: Data, insert_at: int, outer_sizes: Iterable[Number] = ()) -> None:
        self.data, self.insert_at, self.outer_sizes = data, insert_at, list(outer_sizes)
        self.entries: list[Entry] = []
        self.sizes: list[Number] = []  # Its own, which follow its length in bytes.
        self.counts: list[Number] = []  # These follow the number of its entries.
        self.is_new = False
        self.span = range(0)  # All its bytes, if it can be taken out of the file again.
        self.damage = ""  # Why it cannot be changed safely, if that is so.

    def keys_for(self, name: str) -> list[str]:
        """Return the keys under which a blank field is written."""
        return [key for key, own in self.names.items() if own == name][:1]

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        """Encode the values as one entry or several, in the manner of the one they replace."""
        raise NotImplementedError

    def create(self, entries: list[bytes]) -> list[Splice]:
        """Return the splices that put a new block with these entries into the file."""
        raise NotImplementedError

    def entry_splices(self, edits: Mapping[str, Entries]) -> list[Splice]:
        """Return a splice for each entry that differs. An entry with no values is removed."""
        splices = []
        for key, new in edits.items():
            old = [entry for entry in self.entries if entry.key == key]
            end = old[-1].end if old else self.insert_at
            for entry, values in zip_longest(old, new):
                if values != (entry.values if entry else []):
                    made = self.render(key, values, entry) if values else []
                    start, stop = (entry.start, entry.end) if entry else (end, end)
                    splices.append(Splice(start, stop, made))
        return splices

    def repairs(self, splices: list[Splice]) -> list[Splice]:
        """Return any further splices that the format needs beside those of the entries."""
        return []

    def splices(self, edits: Mapping[str, Entries]) -> list[Splice]:
        """Return the splices that give these keys their values, with its own sizes put right."""
        if not (splices := self.entry_splices(edits)):
            return []
        if self.is_new:
            return self.create([new for each in splices for new in each.new if type(new) is bytes])
        added = sum(len(each.new) - (each.end > each.start) for each in splices)
        splices += self.repairs(splices)
        growth = sum(each.growth for each in splices)
        splices += [size.add(self.data, growth) for size in self.sizes]
        return splices + [count.add(self.data, added) for count in self.counts]

    def offsets(self) -> Iterable[Number]:
        """Yield the numbers outside it that follow its length: outer sizes, and later offsets."""
        return self.outer_sizes
