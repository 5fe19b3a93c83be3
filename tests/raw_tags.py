"""Build tagged files byte by byte, and take them apart again, without smlentf's parsers."""

import functools
import io
import struct
import tempfile
from pathlib import Path

from mutagen.ogg import OggPage

from smlentf.core.settings import Settings
from smlentf.tagfile.file import open_tags
from smlentf.tagfile.journal import Change
from smlentf.tagfile.words import Held, split_guesses
from smlentf.tagging.writing.files import editor_of
from smlentf.tagging.writing.planned import edited
from smlentf.tagging.writing.rewrite import write
from smlentf.tagging.writing.undo import Undoing
from sounds import melody, write_audio

CODECS = {"wv": "wavpack", "wma": "wmav2", "oga": "flac", "tta": "tta"}


@functools.cache
def sound(suffix, seed=0, seconds=0.3):
    """Return a short file as FFmpeg writes it, but without an ID3 or APE tag or an INFO list."""
    rate = 48_000 if suffix == "opus" else 16_000
    with tempfile.TemporaryDirectory() as folder:
        path, signal = Path(folder, f"a.{suffix}"), melody(seconds, rate, seed)
        data = write_audio(path, signal, rate, "stereo", CODECS.get(suffix), bit_rate=48_000)
        data = data.read_bytes()
    if suffix == "mp3":
        return data[10 + data[9] :]
    if suffix == "wav":
        return riff(data[12:36], data[data.index(b"data") :])
    return data.partition(b"APETAGEX")[0]


def syncsafe(number):
    return bytes(number >> shift & 127 for shift in (21, 14, 7, 0))


def frame(version, name, body, flags=0):
    name = name.encode("latin-1")
    if version == 2:
        return name[:3] + len(body).to_bytes(3, "big") + body
    size = syncsafe(len(body)) if version == 4 else len(body).to_bytes(4, "big")
    return name + size + flags.to_bytes(2, "big") + body


def id3(version, *frames, flags=0, **texts):
    named = [frame(version, name, b"\0" + text.encode("latin-1")) for name, text in texts.items()]
    body = b"".join([*named, *frames])
    head = bytes([version, 0, flags]) + syncsafe(len(body))
    return b"ID3" + head + body + (b"3DI" + head if flags & 0x10 else b"")


def id3v1(title=b"Song", genre=255, comment=b""):
    fields = (title, 30), (b"Band", 30), (b"Record", 30), (b"1999", 4), (comment, 30)
    return b"TAG" + b"".join(text.ljust(size, b"\0") for text, size in fields) + bytes([genre])


def item(key, value, flags=0):
    return struct.pack("<II", len(value), flags) + key + b"\0" + value


def ape(*items, header=True, **texts):
    items = [*(item(key.encode(), text.encode()) for key, text in texts.items()), *items]
    body = b"".join(items)

    def edge(flags):
        return b"APETAGEX" + struct.pack("<4I8x", 2000, len(body) + 32, len(items), flags)

    return (edge(0xA0000000) if header else b"") + body + edge(header << 31)


def counted(text):
    return struct.pack("<I", len(text)) + text


def comments(*texts):
    return counted(b"vend\xf6r") + struct.pack("<I", len(texts)) + b"".join(map(counted, texts))


def flac(*texts, blocks=(), seed=0, has_comments=True):
    data, at, is_last = sound("flac", seed), 4, False
    while not is_last:
        is_last, at = data[at] & 128, at + 4 + int.from_bytes(data[at + 1 : at + 4], "big")
    parts = [(0, data[8:42]), *[(4, comments(*texts))] * has_comments, *blocks]
    parts[-1] = parts[-1][0] | 128, parts[-1][1]
    listed = b"".join(bytes([kind]) + len(body).to_bytes(3, "big") + body for kind, body in parts)
    return b"fLaC" + listed + data[at:]


def ogg_pages(data):
    file = io.BytesIO(data)
    return list(iter(lambda: OggPage(file) if file.tell() < len(data) else None, None))


def ogg_packets(data):
    """Return the packets, if the pages are in order and their checksums are right."""
    pages = ogg_pages(data)
    assert b"".join(page.write() for page in pages) == data
    return OggPage.to_packets(pages, strict=True)


def ogg(suffix, *texts, page_size=4096):
    first, second, *rest = ogg_pages(sound(suffix))
    packet, *others = second.packets
    packet = {
        "ogg": b"\3vorbis" + comments(*texts) + b"\1",
        "opus": b"OpusTags" + comments(*texts) + b"\1 binary data that must be kept",
        "oga": packet[:1] + len(comments(*texts)).to_bytes(3, "big") + comments(*texts),
    }[suffix]
    pages = [first, *OggPage.from_packets([packet, *others], 1, page_size, 0), *rest]
    for number, page in enumerate(pages):
        page.sequence, page.serial = number, first.serial
    return b"".join(page.write() for page in pages)


def chunk(name, body, order="<"):
    return name + struct.pack(f"{order}I", len(body)) + body + bytes(len(body) % 2)


def riff(*chunks):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks))


def info(*items, **texts):
    named = [chunk(name.encode(), text.encode() + b"\0") for name, text in texts.items()]
    return chunk(b"LIST", b"INFO" + b"".join([*named, *items]))


def wav(*before, after=()):
    return riff(sound("wav")[12:36], *before, sound("wav")[36:], *after)


def aiff(*chunks):
    return chunk(b"FORM", sound("aiff")[8:] + b"".join(chunks), ">")


def dsf(tag=b""):
    samples = b"\x69" * 8192
    form = struct.pack("<4sQ6IQII", b"fmt ", 52, 1, 0, 2, 2, 2822400, 1, 32768, 4096, 0)
    body = form + struct.pack("<4sQ", b"data", 12 + len(samples)) + samples
    end = 28 + len(body)
    return struct.pack("<4s3Q", b"DSD ", 28, end + len(tag), end * bool(tag)) + body + tag


def atom(name, *parts):
    return struct.pack(">I", 8 + sum(map(len, parts))) + name.encode("latin-1") + b"".join(parts)


def data_atom(value, kind=1):
    return atom("data", struct.pack(">II", kind, 0), value)


def itunes(*items):
    handler = atom("hdlr", bytes(8), b"mdirappl", bytes(9))
    return atom("udta", atom("meta", bytes(4), handler, atom("ilst", *items)))


def quicktime_keys(**texts):
    names = [atom("mdta", f"com.apple.quicktime.{name}".encode()) for name in texts]
    items = [
        atom(f"\0\0\0{number:c}", data_atom(text.encode()))
        for number, text in enumerate(texts.values(), 1)
    ]
    keys = atom("keys", struct.pack(">II", 0, len(names)), *names)
    return atom("meta", atom("hdlr", bytes(8), b"mdta", bytes(13)), keys, atom("ilst", *items))


def mp4(*atoms, is_index_first=True):
    data = sound("m4a")
    start = data.rindex(b"moov") - 4
    movie = atom("moov", data[start + 8 : data.rindex(b"udta") - 4], *atoms)
    if not is_index_first:
        return data[:start] + movie
    at, kind = movie.index(b"stco") + 12, int.from_bytes(data[:4], "big")
    assert movie[at - 4 : at] == b"\0\0\0\1"
    moved = (int.from_bytes(movie[at : at + 4], "big") + len(movie)).to_bytes(4, "big")
    return data[:kind] + movie[:at] + moved + movie[at + 4 :] + data[kind:start]


def attribute(name, value, kind=0):
    name = f"{name}\0".encode("utf-16-le")
    return struct.pack("<H", len(name)) + name + struct.pack("<HH", kind, len(value)) + value


def wma(*attributes):
    data, kind = sound("wma"), bytes.fromhex("40a4d0d207e3d21197f000a0c95ea850")
    start = data.index(kind)
    end = start + struct.unpack_from("<Q", data, start + 16)[0]
    body = struct.pack("<H", len(attributes)) + b"".join(attributes)
    new = kind + struct.pack("<Q", 24 + len(body)) + body if attributes else b""
    size, count = struct.unpack_from("<QI", data, 16)
    header = struct.pack("<QI", size + len(new) - (end - start), count - (not attributes))
    return data[:16] + header + data[28:start] + new + data[end:]


def owned_and_guessed(content, name):
    return split_guesses(name, content.values, content.mark)


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def change_of(path, yes=None, no=None, settings=None, **guesses):
    """Plan guesses, and answers, each given as lists of tags by field."""
    with open_tags(path) as file:
        old, new = file.tags.fields, {}
        for name, content in old.items():
            given, denied = ((each or {}).get(name, []) for each in (yes, no))
            before = Held.of(content.values, content.mark, "auto", [*given, *denied])
            gone = [word for word in before.words if word.lower() in map(str.lower, denied)]
            after = edited(before, gone, given)
            if name in guesses:
                fresh = [tag for tag in guesses[name] if tag not in map(str.lower, after.own)]
                after = edited(after, {*after.guesses} - {*fresh}, guesses=fresh)
            editor = editor_of(file, name, Settings(**settings or {}))
            new[name] = editor.changed(content, before, after)
    return Change.between(str(path), old, new)


def edit(*paths, keep_time=False, **what):
    """Write the same change to some files in one run, and return the causes of any failures."""
    failures = []
    list(write([change_of(path, **what) for path in paths], "m", failures, keep_time))
    return [cause for _, cause in failures]


def undo(number=None, folders=(), failures=0, force=False):
    undoing = Undoing(number, folders, force)
    list(undoing.changes())
    assert len(undoing.failures + undoing.missing) == failures, undoing.failures
    return undoing
