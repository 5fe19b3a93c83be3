"""Give an album one genre: its owner's, or that of the mean of its tracks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from smlentf.core.arrays import Array, Scores
from smlentf.core.names import name_key
from smlentf.library.albums import album_of
from smlentf.tagfile.words import Held
from smlentf.tagging.model.choosing import Tag
from smlentf.tagging.model.doubts import NO_DOUBT, OTHER_GENRE
from smlentf.tagging.model.tagger import Tagged
from smlentf.tagging.writing.guessing import Guessing, Opinion, with_guesses
from smlentf.tagging.writing.planned import BLANK, Planned, edited

_GENRE = "genre"


class Album(NamedTuple):
    """Holds the tracks of an album, or one track that is on none."""

    members: list[Planned]
    owners_genres: Sequence[str] = ()  # The words on which the owner's genres there agree.
    is_judged_whole: bool = False
    other_guesses: Sequence[str] = ()  # The guessed genres of its files that no source names.

    @property
    def has_one_genre(self) -> bool:
        """Tell whether its tracks get their genre from it, and not each by itself."""
        return self.is_judged_whole or bool(self.owners_genres)


class AlbumGenres:
    """Decides how each album's genre is found, and gives it to the tracks that are open."""

    def __init__(self, guessing: Guessing) -> None:
        self._guessing, self._words, self._tagger = guessing, guessing.words, guessing.tagger
        self.is_genre = (self._words.homes == _GENRE) & self._words.is_written
        self.field = self._words.places[self.is_genre.argmax()].field

    def is_open(self, planned: Planned) -> bool:
        """Tell whether a track has room for a genre."""
        return planned.is_open and (self._guessing.wanted[planned.track.id] & self.is_genre).any()

    def _own_in(self, held: Held) -> tuple[str, ...]:
        return tuple(filter(self._words.tidying.name, held.own))

    def _owners_genres(self, planned: Planned) -> tuple[str, ...]:
        """Return the genres that the owner has given a track, as they are written."""
        if own := self._own_in(planned.corrected.get(_GENRE, BLANK)):
            return own
        places = ((e, self._words.place(e.tag)) for e in planned.track.counted if e.is_true)
        return tuple(place.word for label, place in places if _GENRE in (label.field, place.home))

    def album(self, members: list[Planned]) -> Album:
        """Decide how the genre of some tracks is found."""
        if not (album_of(members[0].track) and any(map(self.is_open, members))):
            return Album(members)
        others = self._tagger.library.albums.unlisted_genres(members[0].track)
        given = [*map(self._owners_genres, members), *map(self._own_in, others)]
        spellings = Counter(filter(None, given))
        different = {frozenset(map(self._words.key, genres)) for genres in spellings}
        if len(different) == 1:
            return Album(members, owners_genres=spellings.most_common(1)[0][0])
        is_whole = not different and len(given) > 1
        return Album(members, (), is_whole, [word for each in others for word in each.guesses])

    def _guessed_in(self, held: Held) -> list[str]:
        return [word for word in held.guesses if self._words.is_of(_GENRE, self.field, word)]

    def give_the_owners(self, album: Album) -> None:
        """Give the open tracks of an album the genres that its owner has given the others."""
        genres = album.owners_genres
        for planned in filter(self.is_open, album.members):
            if self._guessing.declined(planned).isdisjoint(map(self._words.key, genres)):
                held = planned.after.get(self.field, BLANK)
                others = [word for word in self._guessed_in(held) if word not in genres]
                new = [word for word in genres if word not in held.words]
                if others or new:
                    held = with_guesses(held, others, new)
                    held = held._replace(mark=replace(held.mark, of_album=True))
                    planned.after = planned.after | {self.field: held}

    def _without_the_owners(self, held: Held) -> Held:
        """Return a field without the guesses that repeated a genre which the owner has removed."""
        if not held.mark.of_album:
            return held
        held = edited(held, without=self._guessed_in(held))
        return held._replace(mark=replace(held.mark, earlier=(), of_album=False))

    def _mean(self, likely: Array) -> Scores:
        """Return the mean of some tracks' scores, or of the log-odds of their probabilities."""
        if not self._tagger.model.header.probabilities:
            return Scores(likely.mean(axis=0, keepdims=True), None)
        mean = expit(logit(likely.clip(1e-6, 1 - 1e-6)).mean(axis=0, keepdims=True))
        return Scores(mean, mean)

    def doubt_about(self, album: Album, scores: Mapping[str, Tagged]) -> int:
        """Return the doubt about an album's genre: that about most of its tracks."""
        doubts = [scores[each.track.id].doubt for each in album.members if each.track.id in scores]
        is_foreign = 2 * doubts.count(OTHER_GENRE) > len(doubts)
        return OTHER_GENRE if is_foreign and not album.owners_genres else NO_DOUBT

    def judge_whole(self, album: Album, scores: Mapping[str, Tagged]) -> Tag | None:
        """Give all the open tracks of an album the genre of its mean, or none. Return that."""
        guessing, tagger = self._guessing, self._tagger
        if not (takers := list(filter(self.is_open, album.members))):
            return None
        heard = [scores[each.track.id] for each in album.members if each.track.id in scores]
        mean = self._mean(np.array([each.likely for each in heard], float))
        wanted = np.any([guessing.wanted[each.track.id] for each in takers], axis=0)
        (tags,) = tagger.model.choose(
            mean,
            guessing.options._replace(ranking="likely"),
            context=tagger.context([takers[0].track]) if tagger.uses_context else None,
            allowed=guessing.allowed([wanted]),
            doubts=np.array([self.doubt_about(album, scores)]),
        )
        genre = next((tag for tag in tags if self.is_genre[guessing.numbers[tag.name]]), None)
        if genre is None:
            return None
        number, likely = guessing.numbers[genre.name], mean.score[0]
        by_starter = np.mean([each.by_starter for each in heard if each.by_starter is not None], 0)
        is_trusted = likely >= scores[takers[0].track.id].thresholds
        opinion = Opinion([number], likely, is_trusted, by_starter)
        takers = [each for each in takers if guessing.wanted[each.track.id][number]]
        fields = [self._without_the_owners(each.after.get(self.field, BLANK)) for each in takers]
        fields = [guessing.revised(held, number, opinion) for held in fields]
        # Where an earlier guess stays, the others would make a second genre.
        results = [*map(self._guessed_in, fields), *([word] for word in album.other_guesses)]
        key = name_key(self._words.places[number].word)
        if any(set(map(self._words.key, words)) != {key} for words in results):
            return None
        for planned, held in zip(takers, fields):
            if held.words != planned.after.get(self.field, BLANK).words:
                planned.after = planned.after | {self.field: held}
        return genre
