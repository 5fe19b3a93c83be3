"""Cut a list of tags at its separators, but not inside one tag that holds such a mark."""

import re
from functools import lru_cache

# These are single genres in the shops that DJs buy from.
_SHOP_GENRES = (
    *("140 / Deep Dubstep / Grime", "Ambient / Experimental", "Bass / Club"),
    *("Breaks / Breakbeat / UK Bass", "Dance / Electro Pop", "Electronica / Downtempo"),
    *("Funky / Groove / Jackin' House", "Garage / Bassline / Grime"),
    *("Hard Dance / Hardcore / Neo Rave", "Hard Dance / Hardcore", "Hardcore / Hard Techno"),
    *("Indie Dance / Nu Disco", "Minimal / Deep Tech", "Nu Disco / Disco"),
    *("Organic House / Downtempo", "Reggae / Dancehall / Dub", "Trap / Future Bass"),
    *("Trap / Wave", "UK Garage / Bassline"),
)
_BRACKETS = r"\([^();\\\0\r\n]{1,80}\)"  # As in `Techno (Peak Time / Driving)`.


@lru_cache(64)
def _plain_pattern(separators: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, separators), key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, longest_first), "[\0\r\n]"]))


@lru_cache(64)
def _pattern(separators: tuple[str, ...]) -> re.Pattern[str]:
    marks, shops = _plain_pattern(separators).pattern, "|".join(map(re.escape, _SHOP_GENRES))
    return re.compile(rf"(?P<cut>{marks})|{_BRACKETS}|(?i:\b(?:{shops})\b)")


def cuts(
    text: str, separators: tuple[str, ...], start: int = 0, end: int | None = None
) -> list[tuple[int, int]]:
    """Return the span of each separator between two tags. Line breaks and NUL always separate."""
    found = _pattern(separators).finditer(text, start, len(text) if end is None else end)
    return [each.span() for each in found if each["cut"]]


def split(text: str, separators: tuple[str, ...]) -> list[str]:
    """Return the parts of a list."""
    if "(" not in text and "/" not in text:  # Nearly every value is so, and there may be millions.
        return _plain_pattern(separators).split(text)
    edges = [0, *(edge for span in cuts(text, separators) for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2])]
