"""Read and edit the tags of MP4 files: iTunes' list, QuickTime's keys and its older text atoms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mutagen.id3 import TCON

from smlentf.core.errors import AudioError
from smlentf.tagfile.formats.block import (
    MARKS,
    Block,
    Entry,
    Number,
    decode,
    decode_utf16,
    encode,
    pack,
    unpack,
)
from smlentf.tagfile.formats.vorbis import NAMES as PLAIN_NAMES
from smlentf.tagfile.pieces import Data, Splice

_NAMES = {
    **{"©gen": "genre", "©grp": "grouping", "©cmt": "comment", f"----:{MARKS}": "marks"},
    **{f"----:{name.upper()}": name for name in ("mood", "genre", "grouping", "comment")},
    **{"©nam": "title", "©ART": "artist", "aART": "albumartist", "©alb": "album"},
    **{"tmpo": "tempo", "----:BPM": "tempo", "----:INITIALKEY": "key", "----:KEY": "key"},
    "©day": "year",
}
_UTF8, _UTF16 = 1, 2


class _Atom(NamedTuple):
    name: str
    start: int
    body: int
    end: int
    sizes: tuple[Number, ...]  # Its own, and those of the atoms around it.


def _children(data: Data, parent: _Atom, *names: str, skip: int = 0) -> list[_Atom]:
    """List the atoms inside another, or those of some names, after `skip` bytes."""
    found, at = [], parent.body + skip
    while at + 8 <= parent.end:
        header = data[at : at + 8]
        size, body = Number(at), at + 8
        if unpack(header[:4]) == 1:
            size, body = Number(at + 8, 8), at + 16
        length = size.read(data)
        if not body <= (end := at + length if length else parent.end) <= parent.end:
            break
        sizes = (*parent.sizes, size) if length else parent.sizes
        found.append(_Atom(header[4:].decode("latin-1"), at, body, end, sizes))
        at = end
    return [atom for atom in found if not names or atom.name in names]


def _descendants(data: Data, parent: _Atom, path: str) -> list[_Atom]:
    atoms = [parent]
    for name in path.split("/"):
        atoms = [child for atom in atoms for child in _children(data, atom, name)]
    return atoms


def _atom(name: str, *parts: bytes) -> bytes:
    return pack(8 + sum(map(len, parts)), 4) + name.encode("latin-1") + b"".join(parts)


def _stored_offsets(data: Data, file: _Atom) -> Iterator[Number]:
    """Yield every number that gives a position in the file, of a chunk or of a fragment."""
    for table in _descendants(data, file, "moov/trak/mdia/minf/stbl"):
        for atom in _children(data, table, "stco", "co64"):
            width = 4 if atom.name == "stco" else 8
            places = range(atom.body + 8, atom.end - width + 1, width)
            yield from (Number(at, width) for at in places[: Number(atom.body + 4).read(data)])
    for atom in _descendants(data, file, "moof/traf/tfhd"):
        if Number(atom.body).read(data) & 1:
            yield Number(atom.body + 8, 8)
    for atom in _descendants(data, file, "mfra/tfra"):
        width = 8 if Number(atom.body, 1).read(data) else 4
        lengths = Number(atom.body + 8).read(data)
        step = 2 * width + sum(1 + (lengths >> shift & 3) for shift in (0, 2, 4))
        places = range(atom.body + 16 + width, atom.end - width + 1, step)
        yield from (Number(at, width) for at in places[: Number(atom.body + 12).read(data)])


class _InMovie(Block):
    """Edits atoms inside `moov`, whose growth moves any sound that is stored after it."""

    def __init__(self, data: Data, file: _Atom, parent: _Atom, insert_at: int) -> None:
        super().__init__(data, insert_at, parent.sizes)
        self._file = file

    def offsets(self) -> Iterator[Number]:
        yield from self.outer_sizes
        for offset in _stored_offsets(self.data, self._file):
            if self._file.body + offset.read(self.data) >= self.insert_at:
                yield offset


class _Items(_InMovie):
    """Edits iTunes' list of items, each of which holds its values in `data` atoms."""

    kind = "mp4"
    names = _NAMES
    has_lists = True

    def __init__(self, data: Data, file: _Atom, items: _Atom) -> None:
        super().__init__(data, file, items, items.body)
        self._atoms = {atom.start: atom for atom in _children(data, items)}
        for atom in self._atoms.values():
            key = self._key(atom)
            values = self._values(atom) if key in self.names else []
            self.entries.append(Entry(key if values else f"{key} ", atom.start, atom.end, values))
            self.insert_at = atom.end

    def _key(self, atom: _Atom) -> str:
        if atom.name == "----":
            for name in _children(self.data, atom, "name"):
                return f"----:{decode(self.data[name.body + 4 : name.end]).upper()}"
        return "©gen" if atom.name == "gnre" else atom.name

    def _values(self, atom: _Atom) -> list[str]:
        values = []
        for child in _children(self.data, atom, "data"):
            kind, raw = (
                Number(child.body + 1, 3).read(self.data),
                self.data[child.body + 8 : child.end],
            )
            if atom.name == "gnre":  # It holds ID3v1's number for the genre, plus one.
                values.append("".join(TCON.GENRES[max(0, unpack(raw) - 1) : unpack(raw)]))
            elif atom.name == "tmpo" and kind not in (_UTF8, _UTF16):
                values.append(str(unpack(raw[:8])))
            elif kind <= _UTF16:
                values.append(decode_utf16(raw, "utf-16-be") if kind == _UTF16 else decode(raw))
        return values

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        name, _, detail = key.partition(":")
        parts = [
            _atom("mean", b"\0\0\0\0com.apple.iTunes"),
            _atom("name", bytes(4), encode(detail)),
        ]
        if old:
            others = (each for each in _children(self.data, self._atoms[old.start]))
            parts = [self.data[each.start : each.end] for each in others if each.name != "data"]
        texts = [_atom("data", pack(_UTF8, 4), bytes(4), encode(value)) for value in values]
        return [_atom(self._atom_name(key), *(parts if old or name == "----" else ()), *texts)]

    def _atom_name(self, key: str) -> str:
        return key[:4]


class _NewItems(_Items):
    """Adds iTunes' list, inside whichever of the atoms around it the file does not have yet."""

    def __init__(self, data: Data, file: _Atom, parent: _Atom) -> None:
        # TagLib reads only the first `meta`, so a new one goes before any that holds keys.
        inside = _children(data, parent, skip=_version_bytes(data, parent))
        at = parent.body if parent.name == "udta" or not inside else inside[-1].end
        _InMovie.__init__(self, data, file, parent, at)
        self.is_new, self._parent = True, parent.name

    def create(self, entries: list[bytes]) -> list[Splice]:
        new = _atom("ilst", *entries)
        if self._parent != "meta":
            new = _atom("meta", bytes(4), _atom("hdlr", bytes(8), b"mdirappl", bytes(9)), new)
        new = _atom("udta", new) if self._parent == "moov" else new
        return [Splice(self.insert_at, self.insert_at, [new])]


class _KeyedItems(_Items):
    """Edits QuickTime's list, whose items are named by their number in a table of keys."""

    kind = "keys"
    names = PLAIN_NAMES | {"ALBUM_ARTIST": "albumartist"}
    is_general = has_lists = False

    def __init__(self, data: Data, file: _Atom, items: _Atom, table: _Atom) -> None:
        self._keys = {
            pack(number, 4).decode("latin-1"): decode(data[key.body : key.end])
            .upper()
            .removeprefix("COM.APPLE.QUICKTIME.")
            for number, key in enumerate(_children(data, table, skip=8), 1)
        }
        super().__init__(data, file, items)

    def _key(self, atom: _Atom) -> str:
        return self._keys.get(atom.name, atom.name)

    def _atom_name(self, key: str) -> str:
        return list(self._keys)[list(self._keys.values()).index(key)]


class _TextAtoms(_InMovie):
    """Edits QuickTime's older text atoms, which start with a length and a language."""

    kind = "quicktime"
    names = {key: name for key, name in _NAMES.items() if key[0] == "©"}
    is_general = False

    def __init__(self, data: Data, file: _Atom, parent: _Atom) -> None:
        super().__init__(data, file, parent, parent.body)
        for atom in _children(data, parent, *self.names):
            if atom.body + 4 + Number(atom.body, 2).read(data) == atom.end:
                text = decode(data[atom.body + 4 : atom.end])
                self.entries.append(Entry(atom.name, atom.start, atom.end, [text]))

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        language = self.data[old.start + 10 : old.start + 12] if old else b"\x55\xc4"  # "und"
        return [_atom(key, pack(len(text), 2), language, text) for text in map(encode, values)]


def _version_bytes(data: Data, atom: _Atom) -> int:
    """Count the bytes before an atom's children. MP4's `meta` has four, and QuickTime's none."""
    return 4 * (atom.name == "meta" and data[atom.body + 4 : atom.body + 8] != b"hdlr")


def mp4_blocks(data: Data, start: int) -> list[Block]:
    """Return the tags of the MP4 file that starts here."""
    file = _Atom("", start, start, len(data), ())
    if not (movies := _children(data, file, "moov")):
        raise AudioError("is an MP4 file with no whole index (moov); copy or download it again")
    holders = _children(data, movies[0], "udta")
    lists: list[Block] = []
    others: list[Block] = [_TextAtoms(data, file, holder) for holder in holders]
    parent = holders[0] if holders else movies[0]
    for holder in (*holders, movies[0]):
        for meta in _children(data, holder, "meta"):
            inside = {
                each.name: each for each in _children(data, meta, skip=_version_bytes(data, meta))
            }
            if "ilst" in inside and "keys" in inside:
                others.append(_KeyedItems(data, file, inside["ilst"], inside["keys"]))
            elif "ilst" in inside:
                lists.append(_Items(data, file, inside["ilst"]))
            elif holder.name == "udta" and "hdlr" in inside and set(inside) <= {"hdlr", "free"}:
                parent = meta
    return (lists or [_NewItems(data, file, parent)]) + others
