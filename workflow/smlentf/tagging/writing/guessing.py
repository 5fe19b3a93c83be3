"""Decide which fields are open to guesses, and when a guess gives way to a better one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array
from smlentf.core.names import name_key
from smlentf.method.annotation import starter
from smlentf.tagfile.words import Held
from smlentf.tagging.model.choosing import AllowedTags, Tag, TagOptions
from smlentf.tagging.model.tagger import TRACKS_AT_ONCE, Tagged, Tagger
from smlentf.tagging.writing.planned import BLANK, Planned, PlannedGuess, edited, is_emptied
from smlentf.tagging.writing.words import Words

_UNLIKELY = 0.2  # A guess under this probability gives way to a better one.


class Opinion(NamedTuple):
    """Holds what the tagger makes of a track or of an album."""

    chosen: Sequence[int]  # The tags that the options ask for, the best first.
    likely: Array
    is_trusted: Array
    by_starter: Array | None  # The probability of every starter word.


def with_guesses(held: Held, without: Sequence[str], new: Sequence[str]) -> Held:
    """Return a field in which some guesses have given way to others, or have been joined."""
    if not (without or new):
        return held
    earlier = tuple(dict.fromkeys([*held.mark.earlier, *held.guesses]))
    mark = replace(held.mark, earlier=earlier, of_album=False)
    return edited(held._replace(mark=mark), without, guesses=new)


class Guessing:
    """Puts a tagger's choices into the open fields. A tag goes by its number in the vocabulary."""

    def __init__(self, tagger: Tagger, options: TagOptions, words: Words) -> None:
        self.tagger, self.options, self.words = tagger, options, words
        self._names, self._destination = tagger.model.vocabulary, words.destination
        self.numbers = {tag: number for number, tag in enumerate(self._names)}
        self._fields = np.array([place.field for place in words.places])
        # A number of tags that the user asks for is not cut down if there is only one field.
        is_counted = isinstance(options.top, int) and len({*words.kinds}) == 1
        self._exclusive = [] if is_counted else words.of_one_value
        self._is_single = np.any([np.zeros(len(self._names), bool), *self._exclusive], axis=0)
        self._of_kind = defaultdict(list)
        for number in np.flatnonzero(words.is_written).tolist():
            self._of_kind[self._kind(number)].append(number)
        self._tags_outside = cache(self._find_tags_outside)
        self.wanted: dict[str, Array] = {}  # The tags that each open track may get, by its id.

    def _kind(self, number: int) -> tuple[str, str]:
        """Return what is equal for the tags that can take each other's place."""
        return self.words.places[number].field, self.words.kinds[number]

    def allowed(self, wanted: Sequence[Array] | Array) -> AllowedTags:
        """Return the tags that some tracks may get, in the form that a model takes."""
        return AllowedTags(np.array(wanted), self._exclusive)

    def _is_open(self, name: str, held: Held) -> bool:
        """Tell whether a field is blank, or holds nothing but all its guesses."""
        return not is_emptied(held) and (not held.own or self._destination.is_shared(name))

    def _find_tags_outside(self, closed: frozenset[str], filled: frozenset[str]) -> Array:
        """Return the tags whose field is not `closed`, and whose home is not `filled`."""
        is_open = ~np.isin(self._fields, list(closed)) & ~np.isin(self.words.homes, list(filled))
        return is_open & self.words.is_written

    def declined(self, planned: Planned) -> set[str]:
        """Return the keys of the tags that a person has said no to, or has put off deciding."""
        written = (each for held in planned.corrected.values() for each in held.mark.answers)
        noes = [each.tag for each in written if not each.is_yes]
        noes += [each.tag for each in planned.track.answers.values() if not each.is_true]
        noes += self.tagger.library.skipped.get(planned.track.id, ())
        return {self.words.key(self.words.place(tag).word) for tag in noes}

    def _wanted_by(self, planned: Planned, is_undecided: Array, is_given: Array) -> Array:
        track, words = planned.track, self.words
        closed = (name for name, held in planned.corrected.items() if not self._is_open(name, held))
        homes = {each.field or words.place(each.tag).home for each in track.counted if each.is_true}
        wanted = self._tags_outside(frozenset(closed), frozenset(homes & {"genre", "mood"}))
        wanted = wanted & is_undecided & self._destination.takes(track)
        for tags in self._exclusive if is_given.any() else ():
            if (is_given & tags).any() and not self._destination.is_shared(words.homes[tags][0]):
                wanted &= ~tags
        if declined := self.declined(planned):
            wanted &= [name_key(place.word) not in declined for place in words.places]
        return wanted

    def find_room(self, everyone: Sequence[Planned]) -> None:
        """Work out the tags that each track may get."""
        for start in range(0, len(everyone), TRACKS_AT_ONCE):
            batch = everyone[start : start + TRACKS_AT_ONCE]
            undecided, given = self.tagger.undecided([each.track for each in batch])
            for planned, is_undecided, is_given in zip(batch, undecided, given):
                wanted = self._wanted_by(planned, is_undecided, is_given)
                planned.is_open = bool(wanted.any())
                if planned.is_open:
                    self.wanted[planned.track.id] = wanted

    def revised(self, held: Held, number: int, opinion: Opinion) -> Held:
        """Return a field with the tagger's choices of one tag's kind, and the guesses that stay."""
        words, rivals = self.words, self._of_kind[self._kind(number)]
        home, name, _ = words.places[number]
        # A tagger whose choices have all stood here before has had its turn.
        earlier = set(map(words.key, held.mark.earlier))
        chosen = [at for at in opinion.chosen if at in rivals]
        fresh = [at for at in chosen if name_key(words.places[at].word) not in earlier]
        numbers = {word: words.number(name, word) for word in held.guesses}
        old = [
            word for word, at in numbers.items() if at in rivals or (at is None and name == home)
        ]

        def gives_way(word: str) -> bool:
            at = numbers[word]
            if at is None:
                column, chances = starter.column_of(word, home), opinion.by_starter
                return column is not None and chances is not None and chances[column] < _UNLIKELY
            if at in chosen or opinion.is_trusted[at]:
                return False
            return self.tagger.model.header.probabilities and opinion.likely[at] < _UNLIKELY

        dropped = list(filter(gives_way, old)) if opinion.is_trusted[fresh].any() else []
        if self._is_single[number] and len(dropped) < len(old):
            return held
        present = set(map(words.key, held.words))
        new = (words.places[at].word for at in fresh)
        return with_guesses(held, dropped, [word for word in new if name_key(word) not in present])

    def _respelt(self, name: str, held: Held) -> Held:
        spelt = [self.words.respelt(name, word) for word in held.guesses]
        if spelt == list(held.guesses):
            return held
        return edited(held, held.guesses, guesses=[word for word in spelt if word not in held.own])

    def judge(self, planned: Planned, tagged: Tagged, most: int | None, settled: str) -> None:
        """Give a track the `most` best of its chosen tags. The field `settled` is its album's."""
        chosen = [self.numbers[tag.name] for tag in tagged.tags][:most]
        is_trusted = tagged.likely >= tagged.thresholds
        opinion = Opinion(chosen, tagged.likely, is_trusted, tagged.by_starter)
        fields, separator = dict(planned.after), self.tagger.settings.value_separator
        for (name, _), number in {self._kind(at): at for at in chosen}.items():
            fields[name] = self.revised(fields.get(name, BLANK), number, opinion)
        for name in fields.keys() & set(self._fields[self.wanted[planned.track.id]]):
            held = fields[name] if name == settled else self._respelt(name, fields[name])
            if separator and len(held.guesses) > 1:
                held = held._replace(mark=replace(held.mark, separator=separator))
            fields[name] = held
        planned.after = fields

    def listed(
        self, planned: Planned, tagged: Tagged | None, tags: Sequence[Tag]
    ) -> list[PlannedGuess]:
        """List the guesses that a track will hold. `tags` are those that were chosen for it."""
        chosen, guesses = {tag.name: tag for tag in tags}, []
        for name, held in planned.after.items():
            for word in held.guesses:
                at = self.words.number(name, word)
                tag = Tag(word if at is None else self._names[at], 0, None)
                if tagged and at is not None:
                    likely, header = float(tagged.likely[at]), self.tagger.model.header
                    tag = Tag(tag.name, likely, likely if header.probabilities else None)
                home = name if at is None else self.words.places[at].home
                is_new = name_key(word) not in map(
                    name_key, planned.before.get(name, BLANK).guesses
                )
                guesses.append(PlannedGuess(chosen.get(tag.name, tag), home, name, word, is_new))
        return sorted(guesses, key=lambda each: -each.tag.score)
