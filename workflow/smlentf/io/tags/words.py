"""Find the tags in a field's text, and take one out or put one in without touching the rest."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from smlentf.core import lists
from smlentf.core.names import name_key, tidy
from smlentf.io.tags.content import Mark, readable

_USUAL = (";", " / ", "\\\\")
# Rekordbox keeps its tags inside a comment, as /* A / B */.
_MY_TAGS = re.compile(r"/\*\s*([^\s*].*?)\s*\*/", re.DOTALL)
# Taggers have long kept the name of a classical work in the grouping, and it is no tag.
WORK = re.compile(
    r"\b(?:[Oo]p(?:us|\.)? ?|(?:BWV|HWV|RV|KV|WoO|TWV) ?|[KD]\. ?)\d|\bHob\. ?[IVX]"
    r"|\bin [A-G](?:[- ]?(?:flat|sharp)|[b#♭♯])? (?i:major|minor)\b"
    r"|(?i:symphon|sinfoni|concerto|konzert|sonat|quartet|quintet|trio|suite|partita|cantata)"
    r"[^;]{0,30}(?:\b(?i:n[or]\.?|n°) ?\d|#\d|\bin [A-G]\b)"
)
_REJOINED = ("/", ",", ";", "|", "\\", "\\\\")
_MOST_PARTS = 8  # How many separators a single known tag may hold, such as "AC / DC covers".


class Word(NamedTuple):
    """Locates one tag in a value. Its span includes any spaces beside it."""

    tag: str
    start: int
    end: int
    before: int | None  # Where the previous word of its list ends.
    after: int | None  # Where the next one starts.


class Syntax:
    """Knows how the text of one field is cut into tags.

    `separator` is the setting `tag_separator`. The guesses and the `known` tags are never cut.
    """

    def __init__(self, separator: str, mark: Mark, known: Collection[str] = ()) -> None:
        self._between = (*(_USUAL if separator == "auto" else (separator,)), mark.separator)
        self.guesses = frozenset(map(name_key, mark.tags))
        self._whole = self.guesses.union(map(name_key, known))

    def _listed(self, value: str, start: int, end: int, between: tuple[str, ...]) -> Iterator[Word]:
        """Yield the words of a list that lies between two positions."""
        cuts = lists.cuts(value, between, start, end)
        starts, ends = [start, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), end]
        first = 0
        while first < len(starts):
            longer = (
                range(min(first + _MOST_PARTS, len(ends) - 1), first, -1) if self._whole else ()
            )
            keys = ((name_key(readable(value[starts[first] : ends[at]])), at) for at in longer)
            last = next((at for key, at in keys if key in self._whole), first)
            if tag := tidy(readable(value[starts[first] : ends[last]])):
                before = ends[first - 1] if first else None
                after = starts[last + 1] if last + 1 < len(starts) else None
                yield from self._rejoined(
                    value, Word(tag, starts[first], ends[last], before, after), between
                )
            first = last + 1

    def _rejoined(self, value: str, word: Word, between: tuple[str, ...]) -> list[Word]:
        """Cut a word in which another program has joined all our guesses, as in `calm/sad`."""
        if len(self.guesses) > 1 and between is not _REJOINED:
            parts = list(self._listed(value, word.start, word.end, _REJOINED))
            if self.guesses <= {name_key(part.tag) for part in parts}:
                parts[0] = parts[0]._replace(before=word.before)
                return [*parts[:-1], parts[-1]._replace(after=word.after)]
        return [word]

    def words(self, value: str) -> list[Word]:
        """List the tags in a value. Beside Rekordbox's list, only our guesses are tags."""
        if not (marked := list(_MY_TAGS.finditer(value))):
            return list(self._listed(value, 0, len(value), self._between))
        inside = (self._listed(value, *each.span(1), (" / ",)) for each in marked)
        after = self._listed(value, marked[-1].end(), len(value), self._between)
        guesses = [word for word in after if name_key(word.tag) in self.guesses]
        return [*(word for words in inside for word in words), *guesses]

    def tags(self, values: Sequence[str]) -> list[str]:
        """List each tag of some values once."""
        found: dict[str, str] = {}
        for value in values:
            if self._whole or "/*" in value:
                tags = [word.tag for word in self.words(value)]
            else:  # Most values are plain lists, and a large library has many of them.
                tags = list(filter(None, map(tidy, lists.split(readable(value), self._between))))
            for tag in tags:
                found.setdefault(name_key(tag), tag)
        return list(found.values())

    def without(self, value: str, keys: Collection[str]) -> str:
        """Return the value with some tags taken out, wherever they occur."""
        while found := [word for word in self.words(value) if name_key(word.tag) in keys]:
            value = _cut(value, found[-1])
        return value

    def renamed(self, value: str, name_of: Callable[[str], str]) -> str:
        """Return the value with each tag under its new name, and all else as it is."""
        for tag, start, end, _, _ in self.words(value)[::-1]:
            if (new := name_of(tag)) != tag:
                old = value[start:end]
                value = value[:start] + old.replace(old.strip(), new) + value[end:]
        return value

    def without_repeats(self, value: str, earlier: Collection[str]) -> str:
        """Return the value with each tag once, and without those whose keys came `earlier`."""
        while True:
            words = self.words(value)
            keys = [name_key(word.tag) for word in words]
            repeats = [w for at, w in enumerate(words) if keys[at] in (*earlier, *keys[:at])]
            if not repeats:
                return value
            value = _cut(value, repeats[-1])

    def without_guesses(self, value: str) -> str:
        """Return the value without our guesses. If a word occurs twice, the first is a person's."""
        left = set(self.guesses)
        while left and (
            found := [word for word in self.words(value) if name_key(word.tag) in left]
        ):
            value = _cut(value, found[-1])
            left.remove(name_key(found[-1].tag))
        return value


def _cut(value: str, word: Word) -> str:
    """Take a word out with one separator, or with Rekordbox's list if it is the only one there."""
    for marks in _MY_TAGS.finditer(value):
        if marks.span(1) == (word.start, word.end):
            head, tail = value[: marks.start()], value[marks.end() :]
            return head.removesuffix(" ") + tail if head else tail.removeprefix(" ")
    if word.before is not None:
        return value[: word.before] + value[word.end :]
    rest = value[word.end :] if word.after is None else value[word.after :].lstrip(" ")
    return value[: word.start] + rest


def appended(value: str, tags: Sequence[str], joiner: str, are_guesses: bool) -> str:
    """Return the value with tags after it. A person's tags join Rekordbox's list, if it has one."""
    if not are_guesses and (marked := list(_MY_TAGS.finditer(value))):
        end = marked[-1].end(1)
        return " / ".join([value[:end], *tags]) + value[end:]
    return joiner.join([value, *tags] if value.strip() else tags)


def split_guesses(
    name: str, values: Sequence[str], mark: Mark, separator: str = "auto"
) -> tuple[list[str], list[str]]:
    """Return the tags that a person put into a field, and those that are smlentf's guesses."""
    syntax = Syntax(separator, mark)
    own = list(map(syntax.without_guesses, values))
    if name == "grouping":
        own = [";".join(filterfalse(WORK.search, each.split(";"))) for each in own]
    tags = syntax.tags(own)
    guessed = syntax.tags(values) if syntax.guesses else ()
    return tags, [tag for tag in guessed if name_key(tag) in syntax.guesses]
