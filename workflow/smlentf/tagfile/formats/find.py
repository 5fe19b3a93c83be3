"""Tell a file's format from its bytes, and list all the tags that it has."""

import re
from typing import IO

from mutagen.mp3 import HeaderNotFoundError, MPEGInfo

from smlentf.core.errors import AudioError
from smlentf.tagfile.formats.ape import Ape, ape_length
from smlentf.tagfile.formats.asf import ASF_HEADER, asf_blocks
from smlentf.tagfile.formats.block import Block
from smlentf.tagfile.formats.chunks import DsfTag, chunk_blocks
from smlentf.tagfile.formats.id3 import AppendedId3, Id3v1, Id3v2, appended_id3_length, id3_length
from smlentf.tagfile.formats.mp4 import mp4_blocks
from smlentf.tagfile.formats.ogg import OggComments
from smlentf.tagfile.formats.vorbis import flac_blocks
from smlentf.tagfile.pieces import Data, FileBytes

_ID3_HEADER = re.compile(rb"ID3[\2-\4]\0.[\0-\x7f]{4}", re.DOTALL)
_MPEG_HEADER = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]")
_WITH_APE = (b"wvpk", b"MAC ", b"MPCK", b"MP+", b"tBaK")
# These can hold MPEG frames, but an ID3 tag in front of them would make them unreadable.
_OTHER_CONTAINERS = (b"\x1aE\xdf\xa3", b"RIF", b"riff", b"caff", b"FLV", b"\0\0\1\xba", b"G@")


def _trailing(data: Data, start: int) -> tuple[list[Block], int]:
    """Return the tags at the end of a file, and where the sound before them ends."""
    newer: list[Block] = []
    old: list[Block] = []
    end = len(data)
    while True:
        tail = data[max(start, end - 128) : end]
        if 0 < (length := ape_length(data, end)) <= end - start:
            newer.append(Ape(data, end))
        elif 0 < (length := appended_id3_length(data, end)) <= end - start:
            newer.append(AppendedId3(data, end - length))
        elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
            length = min(int(tail[-15:-9]) + 15, end - start)
        elif len(tail) == 128 and b"TAG" in tail[:7]:
            length = 128 - tail.index(b"TAG")
            old.append(Id3v1(data, end - length, end))
        else:
            return newer + old, end
        end -= length


def _is_mpeg(file: IO[bytes], head: bytes, start: int) -> bool:
    """Tell whether MPEG audio starts here, perhaps after some padding or rubbish."""
    try:
        return not head.startswith(_OTHER_CONTAINERS) and not MPEGInfo(file, start).sketchy
    except HeaderNotFoundError:
        return False


def _after_rubbish(data: Data) -> list[Block]:
    """Return an ID3 tag near the start of an MP3 file, where TagLib still finds it."""
    starts = (each.start() for each in _ID3_HEADER.finditer(data[: 2**14]))
    found: list[Block] = [Id3v2(data, start) for start in starts]
    return [block for block in found if any(entry.values for entry in block.entries)][:1]


def find_blocks(file: IO[bytes]) -> list[Block]:
    """List a file's tags in the order that players prefer them. Raise AudioError if it has no kind.

    The first is of the format's own kind. If the file has none of that kind, it is a new one.
    """
    data, start, leading = FileBytes(file), 0, list[Block]()
    while length := id3_length(data, start):
        leading.append(Id3v2(data, start))
        start += length
    head, (trailing, end) = data[start : start + 16], _trailing(data, min(start, len(data)))
    own: list[Block]
    if head.startswith(b"fLaC"):
        own = flac_blocks(data, start)
    elif head.startswith(b"OggS"):
        return [OggComments(data, start), *leading, *trailing]
    elif head[8:12] in (b"WAVE", b"AIFF", b"AIFC") and head[:4] in (b"RIFF", b"RF64", b"FORM"):
        own = chunk_blocks(data, start, end)
    elif head[4:8] in (b"ftyp", b"moov"):
        own = mp4_blocks(data, start)
    elif head == ASF_HEADER:
        own = asf_blocks(data, start)
    elif head.startswith(b"DSD "):
        own = [DsfTag(data, start)]
    elif head.startswith(_WITH_APE):
        has_one = trailing and isinstance(trailing[0], Ape)
        own = [trailing.pop(0) if has_one else Ape(data, end, is_new=True)]
    elif leading:
        own = []
    elif head.startswith(b"TTA1") or _MPEG_HEADER.match(head):
        own = [Id3v2(data, 0, is_new=True)]
    elif _is_mpeg(file, head, start):
        own = _after_rubbish(data) or [Id3v2(data, 0, is_new=True)]
    else:
        raise AudioError("is in a format whose tags are not supported; convert it to FLAC")
    # A WAV or DSF file may end with a tag of its own that happens to look like one of these.
    taken = max((entry.end for block in own for entry in block.entries), default=0)
    return [
        *own,
        *leading,
        *(block for block in trailing if block.insert_at >= taken or head.startswith(_WITH_APE)),
    ]
