"""Work out a field's new content from a person's answers and a model's guesses."""

import os
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.io.tags.content import JOINER, Content, Mark, readable
from smlentf.io.tags.file import TaggedFile
from smlentf.io.tags.formats.id3 import GENRES
from smlentf.io.tags.words import Syntax, appended

_NO_MARK = Mark()


class FieldEditor(NamedTuple):
    """Changes the content of one field of one file, a tag at a time."""

    file: TaggedFile
    name: str
    settings: Settings

    def syntax(self, content: Content, known: Collection[str] = ()) -> Syntax:
        """Return the rules by which this content is cut into tags."""
        return Syntax(self.settings.tag_separator, content.mark, known)

    @property
    def joiner(self) -> str:
        """Return what stands between tags that have to share a value."""
        separator = self.settings.tag_separator
        return self.settings.value_separator or (JOINER if separator == "auto" else separator)

    def takes_guesses(self, content: Content, after_text: bool = False) -> bool:
        """Tell whether a field is blank, or holds only guesses that nobody has edited.

        With `after_text`, it may also hold a person's text, which the guesses then follow.
        """
        syntax = self.syntax(content)
        if not syntax.guesses <= set(map(name_key, syntax.tags(content.values))):
            return False
        return after_text or not self.without_guesses(content).values

    def has_lost_guesses(self, content: Content) -> bool:
        """Tell whether all of a field's guesses are gone, and nothing has taken their place."""
        syntax = self.syntax(content)
        is_gone = syntax.guesses.isdisjoint(map(name_key, syntax.tags(content.values)))
        return (
            bool(content.mark.tags) and is_gone and (self.name == "comment" or not content.values)
        )

    def without_guesses(self, content: Content) -> Content:
        """Return what a person has put into a field."""
        syntax = self.syntax(content)
        places = _edited(content, syntax.without_guesses)
        if content.mark.version == 1:  # It wrote to one place, so the others are the owner's.
            others = [at for at in content.places if content.values_in(at)][1:]
            places |= {at: content.places[at] for at in others if not at.startswith("id3v1")}
        return self._unmarked(Content(places, content.mark), syntax.guesses)

    def hides_the_owners(self, content: Content) -> bool:
        """Tell whether one place holds only guesses, while another holds only the owner's tags."""
        bare = self.without_guesses(content)
        held = [at for at in content.places if content.values_in(at) and not at.startswith("id3v1")]
        is_theirs = any(bare.values_in(at) == content.values_in(at) for at in held)
        return self.name != "comment" and is_theirs and not all(map(bare.values_in, held))

    def without(self, content: Content, tags: Collection[str]) -> Content:
        """Take some tags out of every place that holds them."""
        syntax, keys = self.syntax(content, tags), set(map(name_key, tags))
        places = _edited(content, lambda value: syntax.without(value, keys))
        held = keys.intersection(map(name_key, syntax.tags(content.values)))
        return self._unmarked(Content(places, content.mark), held)

    def tidied(self, content: Content, name_of: Callable[[str], str]) -> Content:
        """Give each tag its new name, or take it out if that is empty. None is then repeated."""
        tags = self.syntax(content).tags(content.values)
        content = self.without(content, [tag for tag in tags if not name_of(tag)])
        syntax, mark = self.syntax(content), content.mark
        places = _edited(
            content, lambda value: syntax.renamed(value, lambda tag: name_of(tag) or tag)
        )
        own = set(map(name_key, map(name_of, syntax.tags(self.without_guesses(content).values))))
        guesses = (new for tag in mark.tags if name_key(new := name_of(tag)) not in own)
        if all(Content(places).values_in(at) == content.values_in(at) for at in places):
            return content
        mark = replace(mark, tags=tuple(dict.fromkeys(guesses)))
        syntax = self.syntax(Content(mark=mark), list(map(name_of, tags)))
        for place, entries in places.items():
            if place.startswith("id3v1"):  # It can hold only its own list of genres.
                places[place] = entries if self._fits_id3v1(entries) else content.places[place]
                continue
            seen: set[str] = set()
            for entry in entries:
                for at, value in enumerate(entry):
                    entry[at] = syntax.without_repeats(value, seen)
                    seen.update(map(name_key, syntax.tags([value])))
                entry[:] = filter(str.strip, entry)
        return Content(places, mark if mark.tags else Mark(separator=mark.separator))

    def _fits_id3v1(self, entries: list[list[str]]) -> bool:
        return self.name == "genre" and all(value in GENRES for entry in entries for value in entry)

    def with_answers(self, content: Content, tags: Sequence[str]) -> Content:
        """Add the tags that a person has said yes to. One that was a guess becomes theirs."""
        held = set(map(name_key, self.syntax(content, tags).tags(content.values)))
        content = self._unmarked(content, held.intersection(map(name_key, tags)))
        return self._added(content, [tag for tag in tags if name_key(tag) not in held], False)

    def with_guesses(
        self, content: Content, tags: Sequence[str], author: Mark = _NO_MARK, renew: bool = False
    ) -> Content:
        """Replace the field's guesses, whose mark then has the model and known tags of `author`.

        They stay as they are if only their order or their mark would change, unless `renew`.
        """
        syntax, old, bare = self.syntax(content, tags), content.mark, self.without_guesses(content)
        held = set(map(name_key, syntax.tags(bare.values)))
        tags = [tag for tag in dict.fromkeys(tags) if name_key(tag) not in held]
        is_same = set(map(name_key, tags)) == syntax.guesses
        new = self._added(bare, old.tags if is_same else tags, True)
        if tags:
            new = replace(new, mark=replace(new.mark, model=author.model, known=author.known))
        if old.version == 1:  # Its text is written again, if players would read that better.
            is_laid_out = new.is_like(replace(content, mark=new.mark))
        else:
            is_laid_out = new.mark.separator == old.separator
        return content if is_same and is_laid_out and not renew else new

    def _unmarked(self, content: Content, keys: Collection[str]) -> Content:
        """Return the content with some tags no longer marked as guesses."""
        mark = content.mark
        if (tags := tuple(tag for tag in mark.tags if name_key(tag) not in keys)) == mark.tags:
            return content
        if not tags:
            # The separator is remembered for as long as a person's answers need it to be read.
            kept = Mark(separator=mark.separator)
            plain, with_it = (self.syntax(Content(mark=each)) for each in (Mark(), kept))
            is_needed = plain.tags(content.values) != with_it.tags(content.values)
            return replace(content, mark=kept if is_needed and self.name != "comment" else Mark())
        return replace(content, mark=replace(mark, tags=tags))

    def _targets(self, content: Content) -> list[str]:
        """Return the first place that holds a value and its mirrors, or else the usual places."""
        held = [at for at in content.places if content.values_in(at) and not at.startswith("id3v1")]
        tags = {at: self.syntax(content).tags(content.values_in(at)) for at in held}
        return [at for at in held if tags[at] == tags[held[0]]] or self.file.homes(self.name)

    def _added(self, content: Content, tags: Sequence[str], are_guesses: bool) -> Content:
        if not tags:
            return content
        places, mark, is_joined = dict(content.places), content.mark, False
        for place in self._targets(content):
            entries = [list(entry) for entry in places.get(place, ())] or [[]]
            entry = next((each for each in entries[::-1] if "".join(each).strip()), entries[0])
            # What only ID3v1 holds is repeated, since players would stop showing it.
            entry[:] = [each for each in entry if each.strip()] or map(readable, content.values)
            if (
                self.file.has_lists(place)
                and self.name != "comment"
                and not self.settings.value_separator
            ):
                entry += tags
            else:
                entry[-1:] = [appended("".join(entry[-1:]), tags, self.joiner, are_guesses)]
                is_joined = True
            places[place] = entries
        is_usual = len(self.syntax(Content()).tags([f"a{self.joiner}b"])) == 2
        if are_guesses:
            mark = Mark(tuple(tags), self.joiner if is_joined else mark.separator)
        elif is_joined and not is_usual:
            mark = replace(mark, separator=self.joiner)
        return Content(places, mark)


def _edited(content: Content, edit: Callable[[str], str]) -> dict[str, list[list[str]]]:
    """Apply an edit to each value. One that it leaves blank is dropped."""

    def edited(place: str, value: str) -> str:
        # Many taggers copy the start of a field into ID3v1, where it may end in half a guess.
        wholes = (each for each in content.values if each.startswith(value) and each != value)
        if place.startswith("id3v1") and (whole := next(wholes, "")):
            return os.path.commonprefix([edit(whole), value]).rstrip()  # noqa: RUF071
        return edit(value)

    return {
        place: [
            [new for value in entry if (new := edited(place, value)) == value or new.strip()]
            for entry in entries
        ]
        for place, entries in content.places.items()
    }
