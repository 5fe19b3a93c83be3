"""Find the tags in a field's text, and take one out or put one in without touching the rest."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from smlentf.core import lists
from smlentf.core.names import name_key, tidy
from smlentf.tagfile.content import JOINER, Content, Mark, readable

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
        self.guesses = frozenset(map(tidy, mark.tags))
        self._whole = frozenset(map(name_key, (*mark.tags, *known)))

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
        """Cut a word in which another program has joined our guesses, as in `calm/sad`."""
        if len(self.guesses) > 1 and between is not _REJOINED:
            parts = list(self._listed(value, word.start, word.end, _REJOINED))
            if len(self.guesses.intersection(part.tag for part in parts)) > 1:
                parts[0] = parts[0]._replace(before=word.before)
                return [*parts[:-1], parts[-1]._replace(after=word.after)]
        return [word]

    def words(self, value: str) -> list[Word]:
        """List the tags in a value. Beside Rekordbox's list, only our guesses are tags."""
        if not (marked := list(_MY_TAGS.finditer(value))):
            return list(self._listed(value, 0, len(value), self._between))
        inside = (self._listed(value, *each.span(1), (" / ",)) for each in marked)
        after = self._listed(value, marked[-1].end(), len(value), self._between)
        guesses = [word for word in after if word.tag in self.guesses]
        return [*(word for words in inside for word in words), *guesses]

    def tags(self, values: Sequence[str]) -> list[str]:
        """List each spelling of each tag of some values once."""
        found: list[str] = []
        for value in values:
            if self._whole or "/*" in value:
                found += [word.tag for word in self.words(value)]
            else:  # Most values are plain lists, and a large library has many of them.
                found += filter(None, map(tidy, lists.split(readable(value), self._between)))
        return list(dict.fromkeys(found))

    def without(self, value: str, tags: Collection[str]) -> str:
        """Return the value with some tags taken out, wherever they occur in just that spelling."""
        while found := [word for word in self.words(value) if word.tag in tags]:
            value = _cut(value, found[-1])
        return value

    def joiner_in(self, value: str) -> str:
        """Return the text between a value's last two tags, or nothing if it has only one."""
        words = self.words(value)
        if len(words) < 2 or _MY_TAGS.search(value):
            return ""
        head, tail = value[: words[-2].end].rstrip(), value[words[-1].start :].lstrip()
        return value[len(head) : len(value) - len(tail)]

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


class Held(NamedTuple):
    """Says what a field holds, word by word. A word is a guess only if the mark lists it."""

    words: tuple[str, ...] = ()
    mark: Mark = Mark()
    values: tuple[str, ...] = ()  # The text that the words were read from.

    @classmethod
    def of(
        cls, values: Sequence[str], mark: Mark, separator: str, known: Collection[str] = ()
    ) -> "Held":
        """Cut some values into words. Neither a guess nor an answer nor a `known` tag is cut."""
        whole = [*known, *(each.tag for each in mark.answers)]
        return cls(tuple(Syntax(separator, mark, whole).tags(values)), mark, tuple(values))

    @property
    def guesses(self) -> tuple[str, ...]:
        """Return the words that are guesses."""
        return tuple(word for word in self.words if word in self.mark.tags)

    @property
    def own(self) -> tuple[str, ...]:
        """Return the words that are the owner's."""
        return tuple(word for word in self.words if word not in self.mark.tags)

    @property
    def owners_text(self) -> str:
        """Return the text that it was read from, without the guesses."""
        syntax = Syntax("auto", self.mark)
        return JOINER.join(filter(None, (syntax.without(v, self.mark.tags) for v in self.values)))

    @property
    def has_all_guesses(self) -> bool:
        """Tell whether the owner has left every guess in its place."""
        return all(tag in self.words for tag in self.mark.tags)


def hides_the_owners(content: Content) -> bool:
    """Tell whether one place holds only guesses, while another holds only the owner's tags."""
    if not content.mark.tags:
        return False
    places = (at for at in content.places if content.values_in(at) and not at.startswith("id3v1"))
    held = [Held.of(content.values_in(at), content.mark, "auto") for at in places]
    return any(not each.own for each in held) and any(not each.guesses for each in held)


def split_guesses(
    name: str, values: Sequence[str], mark: Mark, separator: str = "auto"
) -> tuple[list[str], list[str]]:
    """Return the tags that a person put into a field, and those that are smlentf's guesses."""
    held = Held.of(values, mark, separator)
    if name == "grouping":
        without_works = [";".join(filterfalse(WORK.search, each.split(";"))) for each in values]
        return list(Held.of(without_works, mark, separator).own), list(held.guesses)
    return list(held.own), list(held.guesses)
