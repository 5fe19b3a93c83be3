"""Teach tags by ear: a library's tracks, a person's answers on them, and what follows."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.annotation import teaching
from smlentf.core.arrays import Array, stack
from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key, tidy
from smlentf.io import decisions
from smlentf.io.decisions import Decision
from smlentf.io.files import stamp
from smlentf.library.store import stored_analyses
from smlentf.systems.parts import FeatureSet
from smlentf.tagging.library import Library
from smlentf.tagging.likeness import Likeness

_LONGEST_TAG, _MOST_FOUND = 100, 12


class Question(NamedTuple):
    track: int  # Its number in the library.
    percentile: float
    start: float  # Where the tag is strongest, in seconds.


class Standing(NamedTuple):
    tag: str
    yes: int
    no: int
    roc_auc: list[float]  # An estimate between its bounds. Empty until there are enough answers.
    more: list[int]  # The same, of how many unasked tracks have the tag.


class Lessons:
    """Tracks go by their numbers in the library. Only those that could be analysed are used."""

    def __init__(self, library: Library, file: Path) -> None:
        self._library, self._file, self._rng = library, file, np.random.default_rng()
        self._likeness = Likeness(library, None)
        self.usable: list[int] = self._likeness.rows["track"].tolist()
        if not self.usable:
            raise SmlentfError("None of the source's tracks can be used; `smlentf check` says why.")
        self._row = {track: row for row, track in enumerate(self.usable)}
        self._pool = teaching.Pool(self._likeness.all_points())
        described = (library.details(track) for track in self.usable)
        self._words = [
            name_key(f"{each.artist} {each.album} {each.title} {library.tracks[track].id}")
            for track, each in zip(self.usable, described)
        ]
        self._paths = [track.path for track in library.tracks]
        self._read: tuple[object, list[tuple[int, Decision]]] = (None, [])

    def answers(self) -> list[tuple[int, Decision]]:
        """In order of time. The file is read again whenever it has changed."""
        if (now := stamp(self._file)) != self._read[0]:
            settings = self._library.settings.changed({"decisions": str(self._file)})
            found = decisions.read_decisions(settings) if now else []
            place = {id(each): at for at, each in enumerate(found)}
            by_track = decisions.by_track(self._paths, self._library.audio, found)
            pairs = [
                (track, each)
                for track, own in by_track.items()
                for each in own
                if track in self._row
            ]
            self._read = now, sorted(pairs, key=lambda pair: place[id(pair[1])])
        return self._read[1]

    def tags(self) -> list[str]:
        return list({name_key(each.tag): each.tag for _, each in self.answers()}.values())

    def last_answers(self, tag: str) -> dict[int, Decision]:
        """By track. A skip does not outrank a yes or a no."""
        last: dict[int, Decision] = {}
        for track, each in self.answers():
            if name_key(each.tag) == name_key(tag) and not (
                each.answer == "skip" and track in last
            ):
                last[track] = each
        return last

    def _labelled(self, tag: str) -> tuple[list[int], list[int]]:
        """The rows of yes and of no. A tag that the source has starts from its tracks."""
        last = self.last_answers(tag)
        given = [
            track
            for track in np.flatnonzero(self._library.given(tag)).tolist()
            if track not in last
        ]
        yes, no = (
            [track for track in last if last[track].answer == word] for word in ("yes", "no")
        )
        return [self._row[track] for track in given + yes if track in self._row], [
            self._row[track] for track in no
        ]

    def _asked(self, tag: str) -> tuple[Array, Array]:
        own = [
            each
            for each in self.last_answers(tag).values()
            if each.percentile and each.answer != "skip"
        ]
        return np.array([each.percentile for each in own], float), np.array(
            [each.answer == "yes" for each in own], float
        )

    def answer(self, track: int, tag: str, answer: str, percentile: float | None) -> None:
        if not 0 < len(tag := tidy(tag)) <= _LONGEST_TAG or ";" in tag:
            raise SmlentfError(
                f"Give the tag a name of up to {_LONGEST_TAG} letters, with no semicolon."
            )
        decisions.add(
            self._file,
            Decision(self._paths[track], self._library.audio[track], tag, answer, percentile),
        )
        self._read = (None, [])

    def take_back(self, track: int, tag: str) -> None:
        decisions.take_back(self._file, self._library.audio[track], tag)
        self._read = (None, [])

    def standing(self, tag: str) -> Standing:
        (yes, no), asked = self._labelled(tag), self._asked(tag)
        if len(asked[0]) < teaching.FEWEST_TO_ESTIMATE:
            return Standing(tag, len(yes), len(no), [], [])
        rest = len(self.usable) - len(yes) - len(no)
        found = teaching.estimate(*asked, rest)
        return Standing(
            tag, len(yes), len(no), found.roc_auc, [round(rest * each) for each in found.share]
        )

    def _strongest(self, track: int, fit: teaching.Fit) -> float:
        """By the segments that are stored, so that nothing is decoded."""
        part, *others = self._library.parts
        if others or not isinstance(part, FeatureSet):
            return 0
        found = stored_analyses([part], self._paths[track])
        if isinstance(found, str) or not (segments := found[0].segments):
            return 0
        points = self._likeness.placed(stack([part.pool([each]) for each in segments]))
        return segments[int(self._pool.scores_of(points, fit).argmax())].start

    def start_of(self, track: int, tag: str) -> float:
        yes, no = self._labelled(tag)
        return self._strongest(track, self._pool.fit(yes, no)) if yes else 0

    def questions(self, tag: str, count: int, waiting: Collection[int] = ()) -> list[Question]:
        """None until the tag has an example. `waiting` are tracks that have been asked already."""
        yes, no = self._labelled(tag)
        taken = {
            *yes,
            *(
                self._row[track]
                for track in (*self.last_answers(tag), *waiting)
                if track in self._row
            ),
        }
        fit, found = self._pool.fit(yes, no), list[Question]()
        while (
            yes
            and len(found) < count
            and (chosen := teaching.next_question(fit.scores, taken, self._rng))
        ):
            taken.add(chosen[0])
            track = self.usable[chosen[0]]
            found.append(Question(track, chosen[1], self._strongest(track, fit)))
        return found

    def chances(self, tag: str) -> Array:
        """For each usable track. An answer is certain."""
        yes, no = self._labelled(tag)
        unasked = ~np.isin(np.arange(len(self.usable)), yes + no)
        places = teaching.percentiles(self._pool.fit(yes, no).scores, unasked)
        found = teaching.chances(places, teaching.curve(*self._asked(tag))[0])
        found[yes], found[no] = 1, 0
        return found

    def find(self, text: str, like: Sequence[int] = ()) -> list[int]:
        """By words of the artist, album, title or path; or by likeness to some tracks."""
        if rows := [self._row[track] for track in like if track in self._row]:
            order = np.argsort(-self._pool.likeness(rows).mean(axis=0))[: _MOST_FOUND + len(rows)]
            return [self.usable[row] for row in order.tolist() if row not in rows][:_MOST_FOUND]
        if not (words := name_key(text).split()):
            return self.usable[:: 1 + len(self.usable) // _MOST_FOUND]
        return [
            track
            for track, own in zip(self.usable, self._words)
            if all(word in own for word in words)
        ][:_MOST_FOUND]
