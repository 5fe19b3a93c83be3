"""Describe what one field of a file holds, and which of its tags smlentf guessed."""

import json
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from smlentf.core import migrations

JOINER = "; "
WORK_MARK = "work"  # Beside the fields' marks, this one keeps the name of a classical work.
# Text that is not valid UTF-8 is nearly always Latin-1, as a player would also show it.
_READABLE = {code: 0xFFFD for code in range(0xD800, 0xE000)} | {
    0xDC00 + byte: byte for byte in range(128, 256)
}


def readable(value: str) -> str:
    """Return a value as it is shown, with any bytes that could not be decoded read as Latin-1."""
    return value if value.isascii() else value.translate(_READABLE)


class Applied(msgspec.Struct, frozen=True, omit_defaults=True):
    """Records that an answer has been written, so that it is not written twice."""

    tag: str
    is_yes: bool
    number: int = 1  # Its place among the yeses and noes on this tag and recording.
    source: str = ""  # It stands for the file of answers, which alone can take it back.


class BeforeAnswers(msgspec.Struct, frozen=True):
    """Keeps a field as it was before the last few answers changed it."""

    values: tuple[str, ...]
    guesses: tuple[str, ...]
    answers: int  # How many have been written since.
    left: str | None = None  # The owner's text as they left it, once they have been written.


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """Records what smlentf put into a field."""

    tags: tuple[str, ...] = ()  # The guesses, letter for letter.
    separator: str = ""  # What joins the tags that smlentf added, if they share a value.
    earlier: tuple[str, ...] = ()  # The guesses that stood here when others took over or joined.
    of_album: bool = False  # Whether the guesses repeat the owner's genres elsewhere on the album.
    answers: tuple[Applied, ...] = ()  # The oldest first.
    before: BeforeAnswers | None = None


class Content(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds a field's text in every place where the file has it, and the mark on its guesses.

    A place is a tag and a key in it, such as `id3/TCON`. It has a list of values for each entry.
    """

    places: dict[str, list[list[str]]] = {}
    mark: Mark = Mark()

    def values_in(self, place: str) -> list[str]:
        """Return the values in one place that are not blank."""
        return [value for entry in self.places.get(place, ()) for value in entry if value.strip()]

    @property
    def values(self) -> list[str]:
        """Return each value once. ID3v1 counts only if nothing else has one, as in players."""
        held = [place for place in self.places if self.values_in(place)]
        shown = [place for place in held if not place.startswith("id3v1")] or held
        return list(dict.fromkeys(readable(each) for at in shown for each in self.values_in(at)))

    def is_like(self, other: "Content") -> bool:
        """Tell whether both have the same mark, and the same values in each place."""
        places = self.places.keys() | other.places.keys()
        is_same = all(self.values_in(place) == other.values_in(place) for place in places)
        return is_same and self.mark == other.mark


def read_marks(text: str) -> dict[str, Mark]:
    """Read the field in which guesses are marked. docs/formats.md describes its JSON."""
    marks = {}
    with suppress(ValueError, AttributeError, RecursionError):
        stored = json.loads(text)
        listed = {name: own for name, own in stored.items() if isinstance(own, str) and own}
        marks = {name: Mark(tuple(own.split(JOINER))) for name, own in listed.items()}
        details = stored.get("details", {})
        for name in dict.fromkeys([*marks, *details.keys()]):
            with suppress(msgspec.ValidationError, TypeError):
                migrated = migrations.work_details if name == WORK_MARK else migrations.mark_details
                tags = marks.get(name, Mark()).tags
                marks[name] = msgspec.convert({"tags": tags, **migrated(details.get(name))}, Mark)
    return marks


def marks_text(marks: Mapping[str, Mark]) -> str:
    """Return the JSON for the field in which guesses are marked, or nothing if there are none."""
    stored: dict[str, object] = {}
    details = {}
    for name, mark in sorted(marks.items()):
        if mark.tags:
            stored[name] = JOINER.join(mark.tags)
        if mark != Mark():
            details[name] = msgspec.to_builtins(mark)
            if not any(JOINER in tag for tag in mark.tags):
                details[name].pop("tags", None)
    return json.dumps(stored | {"details": details}, ensure_ascii=False) if details else ""
