"""Understand the facts that people keep beside their tags: tempo, key, length and year."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

Facts = tuple[tuple[str, str], ...]
"""Holds names and values as text. The usual facts are named bpm, key, seconds and year."""

NUMERIC = ("bpm", "seconds", "year")
_NAMES = {
    **dict.fromkeys(("bpm", "tempo", "beats per minute", "average bpm"), "bpm"),
    **dict.fromkeys(("key", "initial key", "initialkey", "tonality", "musical key"), "key"),
    **dict.fromkeys(("seconds", "length", "duration", "time", "total time"), "seconds"),
    **dict.fromkeys(("year", "date", "release date"), "year"),
}
_NUMBER = re.compile(r"(-?(?:\d+(?:[.,]\d*)?|\.\d+))\s*(?:bpm|s)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?:\d{4})?(?!\d)")
_WHEEL = re.compile(r"0?([1-9]|1[0-2])\s*([abmd])")
_NOTE = re.compile(r"([a-g])[ -]?(#|♯|sharp|b|♭|flat)?[ -]?(m|min|minor|maj|major)?")
_PITCHES = dict(zip("cdefgab", (0, 2, 4, 5, 7, 9, 11)))
_SPELT = "C Db D Eb E F F# G Ab A Bb B".split()


def usual_name(name: str) -> str:
    """Return the fact that a column's key stands for, as `tempo` does for bpm, or else the key."""
    return _NAMES.get(name, name)


def facts_of(values: Mapping[str, str]) -> Facts:
    """Return the values that are not blank. Players write 0 for a number that they lack."""
    return tuple(
        (name, text)
        for name, value in values.items()
        if (text := value.strip()) and not (name in NUMERIC and number(name, text) == 0)
    )


@lru_cache(2**14)
def number(name: str, text: str) -> float | None:
    """Return a fact as a number, if it is one. A length may be 2:30, and a year may be a date."""
    if name == "year" and (year := _YEAR.search(text)):
        return float(year[1])
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return 3600 * hours + 60 * minutes + seconds
    found = _NUMBER.fullmatch(text)
    return value if found and math.isfinite(value := float(found[1].replace(",", "."))) else None


def key_name(pitch: int, is_minor: bool) -> str:
    """Return the name of a key, given its tonic in semitones above C."""
    return _SPELT[pitch % 12] + "m" * is_minor


@lru_cache(2**10)
def musical_key(text: str) -> str | None:
    """Return one name for a key in any notation, such as Am for A minor, 8A or 1m."""
    # Some programs write two notations, as in "8A - Am".
    text = re.split(r"\s+-\s+|\s*[/(]", text.strip().lower())[0]
    if wheel := _WHEEL.fullmatch(text):
        # Both wheels go up in fifths. C major is 8B on Camelot's, and 1d on Open Key's.
        fifths, is_minor = int(wheel[1]) - (8 if wheel[2] in "ab" else 1), wheel[2] in "am"
        return key_name(7 * fifths - 3 * is_minor, is_minor)
    if note := _NOTE.fullmatch(text):
        shift = 0 if not note[2] else 1 if note[2] in ("#", "♯", "sharp") else -1
        return key_name(_PITCHES[note[1]] + shift, note[3] in ("m", "min", "minor"))
    return None


def is_readable(name: str, text: str) -> bool:
    """Tell whether some text can be a fact's value, which a Tempo of Medium cannot be for bpm."""
    if name == "key":
        return musical_key(text) is not None
    return name not in NUMERIC or number(name, text) is not None


def format_time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
    )
