"""Read and edit ID3v2.2, 2.3 and 2.4 tags, and ID3v1."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence

from mutagen.id3 import TCON

from smlentf.tagfile.formats.block import (
    MARKS,
    Block,
    Entries,
    Entry,
    Number,
    Order,
    decode,
    decode_utf16,
    encode,
    pack,
    unpack,
)
from smlentf.tagfile.pieces import Data, Splice

_UNSYNCHRONISED, _EXTENDED, _FOOTER = 0x80, 0x40, 0x10
_LONGEST_TEXT = 2**24
_FRAME_ID = re.compile(rb"[A-Z][A-Z0-9]{2}[A-Z0-9 \0]?")
_GENRE_NUMBERS = re.compile(r"(?:\((?:\d+|RX|CR)\))*")
_IN_VERSION_2 = {
    **{"TCON": "TCO", "TIT1": "TT1", "GRP1": "GP1", "COMM": "COM", "TXXX": "TXX", "TIT2": "TT2"},
    **{"TPE1": "TP1", "TPE2": "TP2", "TALB": "TAL", "TYER": "TYE", "TRCK": "TRK", "MVNM": "MVN"},
    **{"MVIN": "MVI", "TSSE": "TSS", "TBPM": "TBP", "TKEY": "TKE"},
}
_FROM_VERSION_2 = {old: new for new, old in _IN_VERSION_2.items()}
_NAMES = {
    **{"TCON": "genre", "TMOO": "mood", "GRP1": "grouping", "TIT1": "grouping"},
    **{f"TXXX:{name.upper()}": name for name in ("genre", "mood", "grouping")},
    **{"COMM:eng": "comment", "TXXX:COMMENT": "comment", f"TXXX:{MARKS}": "marks"},
    **{"TIT2": "title", "TPE1": "artist", "TPE2": "albumartist", "TALB": "album"},
    **dict.fromkeys(("MVNM", "MVIN", "TXXX:SHOWMOVEMENT"), "movement"),
    **{"TKEY": "key", "TXXX:INITIALKEY": "key", "TXXX:KEY": "key", "TXXX:BPM": "tempo"},
    # These are known so that a new tag can repeat what an INFO list or an ID3v1 tag holds.
    **{"TYER": "date", "TDRC": "date", "TRCK": "track", "TCOM": "composer", "TEXT": "lyricist"},
    **{"TCOP": "copyright", "TBPM": "bpm", "TENC": "encodedby", "TSSE": "encoder"},
    **{"TSRC": "isrc", "TPUB": "label", "TLAN": "language", "TMED": "media", "TPE4": "remixer"},
    **{
        f"TXXX:{name.upper()}": name
        for name in "arranger artistwebpage discsubtitle encodingtime keywords performer "
        "releasecountry subject".split()
    },
}


def id3_length(data: Data, start: int) -> int:
    """Return the length of the ID3v2 tag that starts here, or 0 if none does."""
    header = data[start : start + 10]
    if len(header) < 10 or header[:3] != b"ID3":
        return 0
    has_footer = header[3] == 4 and bool(header[5] & _FOOTER)
    return 10 + unpack(header[6:], "syncsafe") + 10 * has_footer


def appended_id3_length(data: Data, end: int) -> int:
    """Return the length of the ID3v2.4 tag whose footer ends here, or 0 if none does."""
    footer = data[max(0, end - 10) : end]
    if not footer.startswith(b"3DI\4") or (length := 20 + unpack(footer[6:], "syncsafe")) > end:
        return 0
    return length if id3_length(data, end - length) == length else 0


def _texts(encoding: int, raw: bytes) -> list[str]:
    """Return the strings in a frame. An unknown encoding is read as the first letter of Latin-1."""
    if encoding in (1, 2):
        is_big = raw.startswith(b"\xfe\xff") or (encoding == 2 and raw[:2] != b"\xff\xfe")
        text = decode_utf16(raw, "utf-16-be" if is_big else "utf-16-le").replace("\ufeff", "")
    elif encoding == 3:
        text = decode(raw)
    else:
        text = (bytes([encoding]) + raw if encoding else raw).decode("latin-1")
    return text.split("\0")


GENRES: list[str] = TCON.GENRES  # Those that ID3v1 can hold.


def _genres(values: list[str]) -> list[str]:
    """Spell out ID3v1's numbers, as in `(9)(138)Viking Metal`. Other text stays as it is."""
    found: list[str] = []
    for value in values:
        has_numbers = re.fullmatch(r"[0-9]{1,3}|RX|CR|\((\(|([0-9]{1,3}|RX|CR)\)).*", value)
        found += TCON(encoding=3, text=[value]).genres if has_numbers else [value]
    return found


def _unsynchronised(raw: bytes) -> bytes:
    return re.sub(rb"\xff(?=[\0\xe0-\xff]|\Z)", b"\xff\0", raw)


class Id3v2(Block):
    """Edits an ID3v2 tag in its own version. A new one has version 2.3, which all players read."""

    kind = "id3"

    def __init__(
        self, data: Data, start: int, outer_sizes: Iterable[Number] = (), is_new: bool = False
    ) -> None:
        # New frames go first, since some readers give up at a frame that they cannot parse.
        super().__init__(data, start + 10, outer_sizes)
        self.names = dict(_NAMES)  # A comment's key has its language, which may be any.
        self.is_new, self._start, self._version, self._flags = is_new, start, 3, 0
        self._order: Order = "big"
        self._bodies: dict[int, bytes] = {}  # Those of the known frames, by where they start.
        if not is_new:
            self._read()

    def _read(self) -> None:
        data, start = self.data, self._start
        self._version, _, self._flags = data[start + 3 : start + 6]
        self.span = range(start, start + id3_length(data, start))
        self.sizes = [Number(start + 6, 4, "syncsafe")]
        self._end = start + 10 + self.sizes[0].read(data)
        self.has_lists = self._version == 4
        if self._end < self.span.stop:
            self.sizes.append(Number(self._end + 6, 4, "syncsafe"))
        if self._version not in (2, 3, 4) or (self._version == 2 and self._flags & _EXTENDED):
            self.damage = "has an ID3 tag of an unknown kind"
            return
        if self.span.stop > len(data):
            self.damage = "has an ID3 tag that runs past its end"
        # Before version 4, unsynchronisation puts a zero after 0xFF anywhere in the tag.
        first, end, zeros = start + 10, min(self._end, len(data)), []
        if self._flags & _UNSYNCHRONISED and self._version < 4:
            raw = data[first:end]
            pairs = re.finditer(b"\xff\0", raw)
            zeros = [pair.start() - count for count, pair in enumerate(pairs)]
            data = raw.replace(b"\xff\0", b"\xff")
            first, end = 0, len(data)

        def in_file(at: int) -> int:
            return at if data is self.data else start + 10 + at + bisect_left(zeros, at)

        if self._flags & _EXTENDED and not _FRAME_ID.fullmatch(size := data[first : first + 4]):
            first += unpack(size, "syncsafe") if self._version == 4 else 4 + unpack(size)
            self.insert_at = in_file(min(first, end))
        frames = self._walk(data, first, end, "big")
        if self._version == 4:
            # iTunes once wrote plain sizes in version 4. The reading that finds more frames wins.
            proper = self._walk(data, first, end, "syncsafe")
            if self._plausible(data, proper) >= self._plausible(data, frames):
                frames, self._order = proper, "syncsafe"
        for name, at, stop in frames:
            key, values = self._parse(name, data, at, stop, in_file(at))
            self.entries.append(Entry(key, in_file(at), in_file(stop), values))

    def _walk(self, data: Data, at: int, end: int, order: Order) -> list[tuple[bytes, int, int]]:
        """List the name, start and end of each frame, up to the padding or to any rubbish."""
        width, length = (3, 6) if self._version == 2 else (4, 10)
        frames = []
        while at + length <= end and (header := data[at : at + length])[0]:
            if (stop := at + length + unpack(header[width : 2 * width], order)) > end:
                break
            frames.append((header[:width], at, stop))
            at = stop
        return frames

    def _plausible(self, data: Data, frames: list[tuple[bytes, int, int]]) -> int:
        """Count the frames that have a valid name, and one more if only padding follows them."""
        is_whole = bool(frames) and not any(data[frames[-1][2] : self._end][:1024])
        return sum(bool(_FRAME_ID.fullmatch(name)) for name, _, _ in frames) + is_whole

    def _body(self, data: Data, at: int, stop: int) -> bytes | None:
        """Return what a frame holds, or None if it is encrypted or cannot be unpacked."""
        if self._version == 2:
            return data[at + 6 : stop]
        flags, body = unpack(data[at + 9 : at + 10]), data[at + 10 : stop]
        if self._version == 3:
            is_packed, is_secret = flags & 0x80, flags & 0x40
            extra = 4 * bool(is_packed) + bool(flags & 0x20)
        else:
            is_packed, is_secret = flags & 0x08, flags & 0x04
            extra = 4 * (flags & 0x01) + bool(flags & 0x40)
            if flags & 0x02 or self._flags & _UNSYNCHRONISED:
                body = body.replace(b"\xff\0", b"\xff")
        body = body[extra:]
        try:
            body = zlib.decompressobj().decompress(body, _LONGEST_TEXT) if is_packed else body
        except zlib.error:
            return None
        return None if is_secret else body

    def _parse(
        self, name: bytes, data: Data, at: int, stop: int, start: int
    ) -> tuple[str, list[str]]:
        """Return a frame's key, which includes any description or language, and its values."""
        key = name.decode("latin-1")
        key = _FROM_VERSION_2.get(key.rstrip("\0 "), key)
        if key not in _NAMES and key not in ("COMM", "TXXX"):
            return key, []
        if not (body := self._body(data, at, stop)):
            return f"{key} (unreadable)", []
        if key == "COMM":
            description, *values = _texts(body[0], body[4:])
            key = f"COMM:{body[1:4].decode('latin-1')}{description and f':{description}'}"
            if description in ("", "ID3v1 Comment"):
                self.names[key] = "comment"
        elif key == "TXXX":
            description, *values = _texts(body[0], body[1:])
            key = f"TXXX:{description.upper()}"
        else:
            values = _texts(body[0], body[1:])
        if key not in self.names:
            return key, []
        self._bodies[start] = body
        values = list(filter(None, _genres(values) if key == "TCON" else values))
        return key, values or [""]

    def keys_for(self, name: str) -> list[str]:
        """Return the usual key. Grouping has two, since players differ in what they read."""
        if name == "grouping":
            return ["GRP1", "TIT1"]
        if name == "mood" and self._version < 4:  # Taggers drop TMOO, a frame of version 4, there.
            return ["TXXX:MOOD"]
        if name == "comment":  # Players show the first comment, even if it is blank.
            held = [each.key for each in self.entries if each.values and each.key[:4] == "COMM"]
            return held[:1] or ["COMM:eng"]
        if name == "date" and self._version == 4:
            return ["TDRC"]
        keys = super().keys_for(name)
        if self._version == 2 and keys and keys[0][:4] not in _IN_VERSION_2:
            return []
        return keys

    def _with_numbers(self, values: Sequence[str], old: bytes) -> list[str]:
        """Write the genres that the old frame gave as numbers in that way again."""
        numbers = _GENRE_NUMBERS.match(_texts(old[0], old[1:])[0]) if old else None
        tokens = re.findall(r"\(\w{1,3}\)", numbers[0]) if numbers else []
        token_of = {genre: token for token in tokens for genre in _genres([token])}
        prefix, rest = "", [f"({each}" if each.startswith("((") else each for each in values]
        while rest and rest[0] in token_of:
            prefix += token_of[rest.pop(0)]
        return [prefix + "".join(rest[:1]), *rest[1:]]

    def _encoded(self, texts: list[str], old: bytes) -> tuple[int, bytes]:
        """Choose an encoding that this version has and that can hold the text, and apply it."""
        text, encoding = "\0".join(texts), old[0] if old else 3 if self._version == 4 else 0
        if encoding == 3:
            return 3, encode(text)
        if encoding not in (1, 2) and max(text) < "\u0100":
            return 0, text.encode("latin-1")
        marked = "\0".join(f"\ufeff{each}" for each in texts)
        return 1, marked.encode("utf-16-le", "surrogatepass")

    def render(self, key: str, values: Sequence[str], old: Entry | None) -> list[bytes]:
        name, _, detail = key.partition(":")
        before, texts, language = self._bodies[old.start] if old else b"", list(values), b""
        if name == "TCON":
            texts = self._with_numbers(values, before)
        elif name == "COMM":
            texts, language = [detail[4:], *values], detail[:3].encode("latin-1").ljust(3)
        elif name == "TXXX":
            texts = [_texts(before[0], before[1:])[0] if before else detail, *values]
        encoding, text = self._encoded([*texts, ""] if texts == [""] else texts, before)
        body, flags = bytes([encoding]) + language + text, 0
        if self._flags & _UNSYNCHRONISED and self._version == 4:
            body, flags = _unsynchronised(body), 0x02
        if self._version == 2:
            frame = _IN_VERSION_2[name].encode() + pack(len(body), 3) + body
        else:
            frame = name.encode() + pack(len(body), 4, self._order) + pack(flags, 2) + body
        is_escaped = self._flags & _UNSYNCHRONISED and self._version < 4
        return [_unsynchronised(frame) if is_escaped else frame]

    def repairs(self, splices: list[Splice]) -> list[Splice]:
        """Drop an extended header, since it holds little but a checksum that is now wrong."""
        if not self._flags & _EXTENDED:
            return []
        flags = Splice(self._start + 5, self._start + 6, [bytes([self._flags ^ _EXTENDED])])
        return [flags, Splice(self._start + 10, self.insert_at)]

    def whole(self, entries: list[bytes]) -> bytes:
        """Return a new tag with these frames. Its length is even, so it can fill a chunk."""
        frames = b"".join(entries)
        frames += bytes(len(frames) % 2)
        return b"ID3\3\0\0" + pack(len(frames), 4, "syncsafe") + frames

    def create(self, entries: list[bytes]) -> list[Splice]:
        return [Splice(self._start, self._start, [self.whole(entries)])]


class AppendedId3(Id3v2):
    """Reads an ID3v2.4 tag at the end of a file. Few players look there, so it gets no field."""

    is_general = False


class Id3v1(Block):
    """Edits the fixed fields of ID3v1, which have room only for what they held."""

    kind = "id3v1"
    names = {name: name for name in "title artist album date comment track genre".split()}
    is_general = False

    def __init__(self, data: Data, start: int, end: int) -> None:
        super().__init__(data, start)
        raw = data[start:end]
        has_track = raw[-3] == 0 and raw[-2] != 0
        # Some taggers wrote a short year, so the later fields are counted from the end.
        self._spans = {
            **{"title": (3, 33), "artist": (33, 63), "album": (63, 93)},
            **{
                "date": (93, len(raw) - 31),
                "comment": (len(raw) - 31, len(raw) - 1 - 2 * has_track),
            },
            **{"track": (len(raw) - 2, len(raw) - 1), "genre": (len(raw) - 1, len(raw))},
        }
        for key, (first, stop) in self._spans.items():
            text = raw[first:stop].partition(b"\0")[0].decode("latin-1").rstrip()
            if key == "track":
                text = str(raw[-2]) if has_track else ""
            elif key == "genre":
                text = "" if raw[-1] == 255 else _genres([str(raw[-1])])[0]
            if text:
                self.entries.append(Entry(key, start + first, start + stop, [text]))

    def entry_splices(self, edits: Mapping[str, Entries]) -> list[Splice]:
        splices = []
        for key, new in edits.items():
            first, stop = self._spans[key]
            text = "".join(value for values in new for value in values)
            raw = text.encode("latin-1")[: stop - first].ljust(stop - first, b"\0")
            if key == "genre":
                raw = bytes([GENRES.index(text) if text in GENRES else 255])
            splices.append(Splice(self.insert_at + first, self.insert_at + stop, [raw]))
        return splices
