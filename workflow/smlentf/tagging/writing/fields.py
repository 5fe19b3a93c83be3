"""Turn a planned change to a field's words into its new text, in each place that holds it."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.tagfile.content import JOINER, Content, Mark, readable
from smlentf.tagfile.formats.id3 import GENRES
from smlentf.tagfile.words import Held, Syntax, appended


class FieldEditor(NamedTuple):
    """Changes the text of one field, and leaves every word that stays just as it is written."""

    name: str
    homes: Sequence[str]  # The places that the field is written to when it is blank.
    has_lists: Callable[[str], bool]  # Whether a place can hold separate values.
    settings: Settings

    def _syntax(self, mark: Mark, known: Collection[str] = ()) -> Syntax:
        return Syntax(self.settings.tag_separator, mark, known)

    def changed(
        self, content: Content, before: Held, after: Held, renamed: Mapping[str, str] | None = None
    ) -> Content:
        """Return the content of a field that holds the words `before`, with the words `after`."""
        known = [*before.words, *after.words, *(each.tag for each in before.mark.answers)]
        syntax = self._syntax(before.mark, known)
        if after.values != before.values:  # An answer has been taken back.
            content = self.with_values(content, after.values)
        if renamed:
            content = self._renamed(content, renamed, syntax)
        separator = after.mark.separator
        leaving = {*syntax.tags(content.values)} - {*after.words}
        if separator != before.mark.separator:
            leaving.update(after.guesses)  # They are written again, with the new separator.
        content = Content(_edited(content, lambda value: syntax.without(value, leaving)))
        for words, are_guesses in ((after.own, False), (after.guesses, True)):
            present = syntax.tags(content.values)
            if new := [word for word in words if word not in present]:
                content, separator = self._added(content, new, are_guesses, separator, syntax)
        # The separator is remembered for as long as the words need it to be read.
        mark = replace(after.mark, separator="")
        with_it = replace(mark, separator=separator)
        plain, joined = (self._syntax(each).tags(content.values) for each in (mark, with_it))
        is_needed = bool(after.guesses) or (plain != joined and self.name != "comment")
        mark = with_it if is_needed else mark
        if mark.before and mark.before.left is None:
            left = Held(mark=mark, values=tuple(content.values)).owners_text
            mark = replace(mark, before=replace(mark.before, left=left))
        return Content(content.places, mark)

    def with_values(self, content: Content, values: Sequence[str]) -> Content:
        """Return the content with other values, in the places that hold it now."""
        places = {at: own for at, own in content.places.items() if _is_old(at) and values}
        for place in (_held_places(content) or self.homes) if values else ():
            places[place] = [list(values) if self.has_lists(place) else [JOINER.join(values)]]
        return Content(places, content.mark)

    def _renamed(self, content: Content, names: Mapping[str, str], syntax: Syntax) -> Content:
        """Give some words their new names. No tag is then repeated."""
        places = _edited(content, lambda text: syntax.renamed(text, lambda t: names.get(t) or t))
        for place, entries in places.items():
            if _is_old(place):  # It can hold only its own list of genres.
                fits = self.name == "genre" and all(
                    text in GENRES for own in entries for text in own
                )
                places[place] = entries if fits else content.places[place]
                continue
            seen: set[str] = set()
            for entry in entries:
                for at, value in enumerate(entry):
                    entry[at] = syntax.without_repeats(value, seen)
                    seen.update(map(name_key, syntax.tags([value])))
                entry[:] = filter(str.strip, entry)
        return Content(places, content.mark)

    def _added(
        self, content: Content, tags: list[str], are_guesses: bool, separator: str, syntax: Syntax
    ) -> tuple[Content, str]:
        """Return the content with more words, and the separator by which any were joined."""
        settings, places = self.settings, dict(content.places)
        usual = JOINER if settings.tag_separator == "auto" else settings.tag_separator
        held = {at: syntax.tags(content.values_in(at)) for at in _held_places(content)}
        # The words go into the first place that holds any, and into those that mirror it.
        mirrors = [at for at, words in held.items() if words == next(iter(held.values()))]
        asked = settings.value_separator or separator
        for place in mirrors or self.homes:
            entries = [list(entry) for entry in places.get(place, ())] or [[]]
            entry = next((each for each in entries[::-1] if "".join(each).strip()), entries[0])
            # What only ID3v1 holds is repeated, since players would stop showing it.
            entry[:] = [each for each in entry if each.strip()] or map(readable, content.values)
            last = "".join(entry[-1:])
            joiner = (self.name != "comment" and syntax.joiner_in(last)) or asked
            if self.has_lists(place) and self.name != "comment" and not joiner:
                entry += tags
            else:
                entry[-1:] = [appended(last, tags, joiner or usual, are_guesses)]
                separator = joiner or usual
            places[place] = entries
        return Content(places), separator


def _is_old(place: str) -> bool:
    return place.startswith("id3v1")


def _held_places(content: Content) -> list[str]:
    return [at for at in content.places if content.values_in(at) and not _is_old(at)]


def _edited(content: Content, edit: Callable[[str], str]) -> dict[str, list[list[str]]]:
    """Apply an edit to each value. One that it leaves blank is dropped."""

    def edited(place: str, value: str) -> str:
        # Many taggers copy the start of a field into ID3v1, where it may end in half a guess.
        wholes = (each for each in content.values if each.startswith(value) and each != value)
        if _is_old(place) and (whole := next(wholes, "")):
            return os.path.commonprefix([edit(whole), value]).rstrip()  # noqa: RUF071
        # ID3v1 has one spelling of each genre, so its copy of a word may differ in letter case.
        copied = (each for each in content.values if name_key(each) == name_key(value))
        if _is_old(place) and not edit(next(copied, value)):
            return ""
        return edit(value)

    return {
        place: [
            [new for value in entry if (new := edited(place, value)) == value or new.strip()]
            for entry in entries
        ]
        for place, entries in content.places.items()
    }
