"""The fields of an audio file that hold tags, and the field in which guesses are marked."""

import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from mediafile import (
    ASFStorageStyle,
    ListMediaField,
    ListStorageStyle,
    MediaFile,
    MP3ListDescStorageStyle,
    MP3ListStorageStyle,
    MP4ListStorageStyle,
)

from smlentf.core.errors import AudioError
from smlentf.core.names import tidy

_MARKS = "SMLENTF_GUESSED"
_ITUNES = "----:com.apple.iTunes:"


def _field(id3: Any, mp4: str, plain: str, asf: str) -> ListMediaField:
    """With all its values; most of mediafile's own fields give only the first."""
    return ListMediaField(
        id3, MP4ListStorageStyle(mp4), ListStorageStyle(plain), ASFStorageStyle(asf)
    )


_FIELDS = {
    "genre": _field(MP3ListStorageStyle("TCON"), "©gen", "GENRE", "WM/Genre"),
    "mood": _field(MP3ListStorageStyle("TMOO"), f"{_ITUNES}MOOD", "MOOD", "WM/Mood"),
    "grouping": _field(
        MP3ListStorageStyle("TIT1"), "©grp", "GROUPING", "WM/ContentGroupDescription"
    ),
    "comment": _field(
        MP3ListDescStorageStyle("", "COMM", id3_lang="eng"), "©cmt", "COMMENT", "WM/Comments"
    ),
}
# Where some programs put them. These are read, and never written.
_ELSEWHERE = {
    "mood": ListMediaField(MP3ListDescStorageStyle("MOOD"), MP4ListStorageStyle(f"{_ITUNES}mood")),
    "grouping": ListMediaField(MP3ListStorageStyle("GRP1"), MP3ListDescStorageStyle("GROUPING")),
    "comment": ListMediaField(MP3ListDescStorageStyle("comment"), ListStorageStyle("DESCRIPTION")),
}
_GUESSED = _field(MP3ListDescStorageStyle(_MARKS), _ITUNES + _MARKS, _MARKS, _MARKS)
_BETWEEN = re.compile(r";| / |\\\\|[\0\r\n]")
FIELDS = tuple(_FIELDS)


class Content(NamedTuple):
    """Of one field."""

    values: list[str] = []  # noqa: RUF012
    guess: str = ""  # What smlentf wrote there, by its mark.

    @property
    def is_open(self) -> bool:
        """Whether no person has written in it, or changed or removed a guess."""
        return [each for each in self.values if each.strip()] == (
            [self.guess] if self.guess else []
        )


class FileTags(NamedTuple):
    artist: str
    album: str
    title: str
    fields: dict[str, Content]


def split(values: list[str], separator: str = "auto") -> list[str]:
    """`Pop/Rock` and `Folk, World & Country` are single tags."""
    between = _BETWEEN if separator == "auto" else re.compile(f"{re.escape(separator)}|[\0\r\n]")
    return [tag for value in values for part in between.split(value) if (tag := tidy(part))]


def _marks(media: Any) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        marks = json.loads("".join(_GUESSED.__get__(media) or ["{}"]))
        return {name: guess for name, guess in marks.items() if isinstance(guess, str)}
    return {}


def open_media(path: str | Path, name: str | None = None) -> MediaFile:
    """`name` is that of the original, for a copy. Raises AudioError."""
    try:
        with io.FileIO(path) as file:
            file.name = name or str(path)  # Its suffix helps to tell the format.
            return MediaFile(io.BufferedReader(file))
    except OSError as error:
        raise AudioError(f"cannot be read ({error.strerror}); check the path") from None
    except Exception:  # Each format's parser has errors of its own.
        raise AudioError("is damaged, or in a format whose tags are not supported") from None


def tags_of(media: MediaFile) -> FileTags:
    marks, fields = _marks(media), {}
    for name, field in _FIELDS.items():
        others = _ELSEWHERE[name].__get__(media) if name in _ELSEWHERE else None
        values = [*(field.__get__(media) or ()), *filter(str.strip, others or ())]
        fields[name] = Content(values, marks.get(name, ""))
    names = media.artist or media.albumartist, media.album, media.title
    artist, album, title = (tidy(name or "") for name in names)
    return FileTags(artist, album, title, fields)


def read_tags(path: str | Path) -> FileTags:
    """Raises AudioError."""
    return tags_of(open_media(path))


def set_fields(audio: Any, fields: Mapping[str, Content]) -> None:
    """In a file that mutagen has opened."""
    media = SimpleNamespace(mgfile=audio)
    marks = _marks(media) | {name: content.guess for name, content in fields.items()}
    marks = {name: guess for name, guess in sorted(marks.items()) if guess}
    for name, content in fields.items():
        _FIELDS[name].__set__(media, content.values or None)
    _GUESSED.__set__(media, [json.dumps(marks, ensure_ascii=False)] if marks else None)
