"""Read from a file's bytes what FFmpeg does not tell: its parts, a cut end and its real type."""

import os
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO
from uuid import UUID

PROTECTED = (
    "is copy-protected (DRM), so only its shop's own program can play it; use an unprotected copy"
)
_HEAD = 2**16
_WMA_ENCRYPTION = (
    UUID("2211b3fb-bd23-11d2-b4b7-00a0c955fc6e").bytes_le,
    UUID("298ae614-2622-4c17-b935-dae07ee9289c").bytes_le,
)
_PLAYLIST = "a playlist, not audio; name the files that it lists"
_NOT_SOUND = "not audio; leave it out, or download the track again"
_CONVERT = "a format that is not supported; convert it to FLAC"
# The first pattern that matches the start of a file names it.
_KINDS = {
    rb"(?i)#EXTM3U|\[playlist\]|ffconcat|<\?wpl|<asx|.{0,200}<playlist|.{0,500}FILE \"": _PLAYLIST,
    rb"(?i)(<\?xml.{0,200})?<(!doctype )?html": f"a web page, {_NOT_SOUND}",
    rb"<\?xml": f"an XML file, {_NOT_SOUND}",
    rb"\xff\xd8\xff|\x89PNG|GIF8": f"a picture, {_NOT_SOUND}",
    rb"%PDF": f"a PDF file, {_NOT_SOUND}",
    rb"PK\x03\x04|Rar!|7z\xbc\xaf|\x1f\x8b": "an archive, not audio; unpack it",
    rb"MThd|RIFF....RMID": f"MIDI, {_CONVERT}",
    rb"Extended Module|IMPM|.{44}SCRM|.{1080}M\.K\.": f"a tracker module, {_CONVERT}",
    rb"OFR ": f"OptimFROG, {_CONVERT}",
    rb"CTENFDAM|....\x57\x90\x75\x36": "copy-protected (DRM); use an unprotected copy",
    rb"\0+\Z": "filled with zeros, like an unfinished download; download it again",
    rb"[^\0-\x08\x0e-\x1f]+\Z": f"a text file, {_NOT_SOUND}",
}


@dataclass(frozen=True)
class Container:
    urls: list[str]  # For FFmpeg: the parts to decode, one after another.
    cut_short: bool = False


def _skip_id3(file: IO[bytes]) -> int:
    """Move past an ID3v2 tag at the start, if there is one, and return the position."""
    header = file.read(10)
    if len(header) < 10 or not header.startswith(b"ID3"):
        return file.seek(0)
    return file.seek(10 + sum(byte << shift for byte, shift in zip(header[6:], (21, 14, 7, 0))))


def _before_trailing_tags(file: IO[bytes], end: int) -> int:
    """Find where a final ID3v1, APE or Lyrics3 tag starts. FFmpeg mistakes some for sound."""
    file.seek(max(0, end - 128))
    tail, length = file.read(min(end, 128)), 0
    if tail[-32:-24] == b"APETAGEX":
        has_header = tail[-9] >> 7
        length = int.from_bytes(tail[-20:-16], "little") + 32 * has_header
    elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
        length = int(tail[-15:-9]) + 15
    elif tail.startswith(b"TAG"):
        length = 128
    return end - length if 0 < length < end else end


def _ogg_links(file: IO[bytes], start: int) -> tuple[list[int], int]:
    """Return where each link of an Ogg chain starts, and where the last page says it ends."""
    starts: list[int] = []
    position, in_headers = start, False
    while True:
        file.seek(position)
        header = file.read(27)
        if not header.startswith(b"OggS"):
            return starts, position
        if len(header) < 27:
            return starts, position + 27
        begins_stream = bool(header[5] & 2)
        if begins_stream and not in_headers:
            starts.append(position)
        in_headers = begins_stream
        position += 27 + header[26] + sum(file.read(header[26]))


def examine(path: Path) -> Container:
    """Find the parts to decode: FFmpeg garbles chained Ogg, and misses WAV or MP4 behind ID3."""

    def part(start: int, end: int) -> str:
        return f"subfile,,start,{start},end,{end},,:file:{path}"

    whole = [f"file:{path}"]
    with path.open("rb") as file:
        size, start = os.fstat(file.fileno()).st_size, _skip_id3(file)
        head = file.read(8)
        if head.startswith(b"OggS"):
            starts, end = _ogg_links(file, start)
            links = [part(*span) for span in pairwise([*starts, size])]
            return Container(links if len(links) > 1 else whole, cut_short=end > size)
        end = size
        while (earlier := _before_trailing_tags(file, end)) < end:
            end = earlier
    if head.startswith(b"RIFF"):
        stated = int.from_bytes(head[4:], "little")
        cut_short = size + 1024 < stated < 0x7FFF0000  # Larger values mean "length unknown".
        return Container([part(start, size)] if start else whole, cut_short)
    if head[4:] == b"ftyp":
        return Container([part(start, size)] if start else whole)
    return Container([part(0, end)] if end < size else whole)


def is_protected_wma(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(16 * _HEAD)  # A cover picture may come first.
    return any(guid in head for guid in _WMA_ENCRYPTION)


def why_undecodable(path: Path) -> str:
    """Return the cause and the remedy for a file from which FFmpeg gets no sound."""
    with path.open("rb") as file:
        _skip_id3(file)
        head = file.read(_HEAD)
    if head[4:8] == b"ftyp" and re.search(rb"sinf....frma", head, re.DOTALL):
        return PROTECTED
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head[2:].replace(b"\0", b"")  # UTF-16 text.
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    for pattern, kind in _KINDS.items():
        if re.match(pattern, head, re.DOTALL):
            return f"cannot be decoded: it is {kind}"
    return (
        "cannot be decoded: it holds no audio, is truncated or damaged, or is in a format that is "
        "not supported; replace the file"
    )
