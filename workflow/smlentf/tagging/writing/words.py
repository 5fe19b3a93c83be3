"""Work out where each tag belongs, how it is spelt there, and which words stand for it."""

from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.core.tracks import FIELDS, home_of
from smlentf.library.aliases import Aliases
from smlentf.method.annotation import starter
from smlentf.tagfile.words import Held
from smlentf.tagging.model.starter import StarterModel
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.destination import Destination


class Place(NamedTuple):
    """Says where a tag belongs, where it is written, if anywhere, and as which word."""

    home: str
    field: str
    word: str


class Words:
    """Translates between the tags of a model or of the answers, and the words in the fields."""

    def __init__(self, tagger: Tagger, destination: Destination) -> None:
        self.destination, self._library, model = destination, tagger.library, tagger.model
        self.aliases = Aliases(tagger.settings.tag_aliases)
        self.tidying = Aliases.of(tagger.settings)  # These also drop the placeholders.
        # An answer may be about a tag that only the library has.
        self._learned_in = self._library.usual_fields | dict(
            zip(map(name_key, model.vocabulary), model.fields)
        )
        self._has_starter = isinstance(model, StarterModel)
        self._on_request = () if destination.asks_for_all else model.on_request
        self.place = cache(self._place)
        self.places = list(map(self.place, model.vocabulary))
        self.homes = np.array([each.home for each in self.places])
        self.is_written = np.array(list(map(self._is_written, model.vocabulary)))
        self._numbers = {(at.field, name_key(at.word)): n for n, at in enumerate(self.places)}
        self._synonyms: dict[str, str] = {}  # From a starter word to the key of the owner's word.
        for tag, place in zip(model.vocabulary, self.places):
            if (column := starter.column_of(tag, place.home)) is not None:
                name = starter.WORDS[column].name
                if (place.field, name) not in self._numbers:
                    self._synonyms.setdefault(name, name_key(place.word))
        # Each taught tag has a field of its own in the model, and is no rival of another.
        kinds = [
            home if home in FIELDS else f"{home} {field}"
            for home, field in zip(self.homes, model.fields)
        ]
        self.kinds = np.array(kinds)
        self.of_one_value: list[Array] = model.of_one_value(self.kinds)

    def _place(self, tag: str) -> Place:
        home, text = home_of(tag, self._learned_in.get(name_key(tag), ""))
        field = self.destination.field_for(tag, home)
        word = tag if self.destination.keeps_names else text
        column = starter.column_of(tag, home)
        if column is not None and word == starter.WORDS[column].name and self._has_starter:
            word = self._owners_name(starter.WORDS[column], (home, field))
        return Place(home, field, self._spelt(word, (home, field)))

    def _owners_name(self, word: starter.Word, fields: tuple[str, ...]) -> str:
        """Return the owner's name for a starter word. A genre that they lack gets capitals."""
        keys = [(field, name) for name in (word.name, *word.synonyms) for field in fields]
        own = filter(None, map(self._library.spellings.get, keys))
        # A guess under another name has it from music of the owner's that no source names now.
        guessed = filter(None, map(self._library.guess_spellings.get, keys[len(fields) :]))
        usual = word.name.title() if word.field == "genre" else word.name
        return next(chain(own, guessed), usual)

    def _is_written(self, tag: str) -> bool:
        """Tell whether a tag has a field and outlasts `--tidy`. Raise if that would rename it."""
        new = self.tidying.name(tag) if self.destination.tidies else tag
        if name_key(new) not in ("", name_key(tag)):
            raise SmlentfError(
                f"The aliases rename {tag!r}, which this model would write again; train it with "
                "those aliases before you use --tidy."
            )
        home, field, _ = self.place(tag)
        return bool(new and field) and home not in self._on_request

    def _spelt(self, word: str, fields: tuple[str, ...]) -> str:
        """Return the owner's spelling of a word, or else that of the guesses in the library.

        Among guesses, a capital wins, so that two taggers settle on one spelling.
        """
        keys, library = [(field, name_key(word)) for field in fields], self._library
        if own := next(filter(None, map(library.spellings.get, keys)), ""):
            return own
        guessed = filter(None, map(library.guess_spellings.get, keys))
        return min([*guessed, word], key=str.islower)

    def key(self, word: str) -> str:
        """Return what is equal for the words that stand for one tag."""
        key = name_key(self.aliases.name(word))
        return self._synonyms.get(key, key)

    def number(self, field: str, word: str) -> int | None:
        """Return the place in the model's vocabulary of a word in a field, if it has one."""
        return self._numbers.get((field, self.key(word)))

    def respelt(self, field: str, word: str) -> str:
        """Return a guess in the library's spelling."""
        key = name_key(word)
        number = self._numbers.get((field, self._synonyms.get(key, key)))
        return self._spelt(word, (field,)) if number is None else self.places[number].word

    def _tags_in(self, field: str, held: Held) -> tuple[str, ...]:
        return held.words if self.destination.holds_tags(field, held) else held.guesses

    def standing_for(self, tag: str, field: str, held: Held) -> list[str]:
        """Return the words of a field that stand for a tag, under any alias."""
        place = self.place(tag)
        keys = {name_key(tag)}
        if field in (place.home, place.field):
            keys.add(name_key(place.word))
        return [word for word in self._tags_in(field, held) if self.key(word) in keys]

    def is_of(self, home: str, field: str, word: str) -> bool:
        """Tell whether a word in a field belongs to a home."""
        if field == home:
            return True
        number = self.number(field, word)
        return home == (self.place(word).home if number is None else self.homes[number])

    def _holds_one_value(self, home: str) -> bool:
        if not self._library.holds_one_value(home):
            return False
        if not (tags := self.homes == home).any():
            return home == "genre"
        return any((tags == each).all() for each in self.of_one_value)

    def rivals(self, tag: str, held: Held) -> list[str]:
        """Return the words that a yes to a tag replaces, since its home holds one value."""
        home, field, _ = self.place(tag)
        words = [word for word in self._tags_in(field, held) if self.is_of(home, field, word)]
        is_single = self._holds_one_value(home) and len({*words} & {*held.own}) <= 1
        return words if is_single else []
