"""Describe what one field of a file holds, and which of its tags smlentf guessed."""

import json
from collections.abc import Mapping
from contextlib import suppress

import msgspec

JOINER = "; "
# Text that is not valid UTF-8 is nearly always Latin-1, as a player would also show it.
_READABLE = {code: 0xFFFD for code in range(0xD800, 0xE000)} | {
    0xDC00 + byte: byte for byte in range(128, 256)
}


def readable(value: str) -> str:
    """Return a value as it is shown, with any bytes that could not be decoded read as Latin-1."""
    return value if value.isascii() else value.translate(_READABLE)


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """Records what smlentf put into a field."""

    tags: tuple[str, ...] = ()  # The guesses.
    separator: str = ""  # What joins the tags that smlentf added, if they share a value.
    version: int = 2
    model: str = ""  # The signature of the model that made the guesses.
    known: tuple[str, ...] = ()  # The guesses that the owner had given in some other source.

    @classmethod
    def from_text(cls, text: str) -> "Mark":
        """Read a mark of version 1, which is the guesses as one string."""
        return cls(tuple(text.split(JOINER)), JOINER, version=1) if text else cls()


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
    """Read the field in which guesses are marked. docs/writing.md describes its JSON."""
    marks = {}
    with suppress(ValueError, AttributeError, RecursionError):
        stored = json.loads(text)
        marks = {name: Mark.from_text(own) for name, own in stored.items() if isinstance(own, str)}
        for name, details in stored.get("details", {}).items():
            with suppress(msgspec.ValidationError, TypeError):
                tags = marks.get(name, Mark()).tags
                marks[name] = msgspec.convert({"tags": tags, **details}, Mark)
    return marks


def marks_text(marks: Mapping[str, Mark]) -> str:
    """Return the JSON for the field in which guesses are marked, or nothing if there are none."""
    stored: dict[str, object] = {}
    details = {}
    for name, mark in sorted(marks.items()):
        if text := JOINER.join(mark.tags):
            stored[name] = text
        if mark != Mark.from_text(text):
            details[name] = msgspec.to_builtins(mark)
            if mark.tags == Mark.from_text(text).tags:
                details[name].pop("tags", None)
    stored |= {"details": details} if details else {}
    return json.dumps(stored, ensure_ascii=False) if stored else ""
