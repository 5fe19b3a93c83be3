"""Learn a tag by ear: choose the next question, save each answer, and estimate the progress."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from smlentf.annotation import starter, teaching
from smlentf.core.arrays import Array, section, stack, take
from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key, tidy
from smlentf.io import decisions
from smlentf.io.decisions import Answer
from smlentf.io.files import identity
from smlentf.io.index import recording_of
from smlentf.search.rows import SearchRows
from smlentf.search.similarity import Similarity
from smlentf.systems.parts import FeatureSet

_LONGEST_TAG, _MOST_FOUND = 100, 12


class Question(NamedTuple):
    track: int  # Its number in the library.
    percentile: float
    start: float  # Where the tag is strongest, in seconds.


class TagProgress(NamedTuple):
    tag: str
    yes: int
    no: int
    roc_auc: list[float]  # An estimate between its bounds. Empty until there are enough answers.
    more: list[int]  # The same, of how many unasked tracks have the tag.


class ActiveLearner:
    """Teaches tags on the tracks that could be analysed. They go by their rows in the library."""

    def __init__(self, rows: SearchRows, file: Path) -> None:
        self._library, self._parts, self._file = rows.library, rows.parts, file
        self._similarity, self._rng = Similarity(rows), np.random.default_rng()
        self.usable: list[int] = rows.features["track"].tolist()
        if not self.usable:
            raise SmlentfError("None of the source's tracks can be used; `smlentf check` says why.")
        self._views = section("views", rows.features)
        self._row = {track: row for row, track in enumerate(self.usable)}
        self._pool = teaching.Pool(self._similarity.all_points())
        tracks = (self._library.tracks[track] for track in self.usable)
        self._words = [name_key(f"{t.artist} {t.album} {t.title} {t.id}") for t in tracks]
        self._read: object = None

    def refresh(self) -> None:
        """Have the library read the answers again if their file has changed."""
        if (now := identity(self._file)) != self._read:
            self._library.reload_answers(self._file)
            self._read = now

    def answers(self) -> list[tuple[int, Answer]]:
        """Return the answers in order of time, each with its track."""
        self.refresh()
        return [pair for pair in self._library.answers_by_track if pair[0] in self._row]

    def tags(self) -> list[str]:
        return list({name_key(each.tag): each.tag for _, each in self.answers()}.values())

    def last_answers(self, tag: str) -> dict[int, Answer]:
        """Return each track's last answer on a tag. A skip does not outrank a yes or a no."""
        last: dict[int, Answer] = {}
        for track, each in self.answers():
            if name_key(each.tag) == name_key(tag) and not (
                each.answer == "skip" and track in last
            ):
                last[track] = each
        return last

    def _labelled(self, tag: str) -> tuple[list[int], list[int]]:
        """Return the pool's rows of yes and of no. The owner's own tracks of a tag count as yes."""
        self.refresh()
        yes, no = (
            np.flatnonzero(each[self.usable]).tolist() for each in self._library.certain(tag)
        )
        return yes, no

    def _asked(self, tag: str) -> tuple[Array, Array]:
        own = [
            each
            for each in self.last_answers(tag).values()
            if each.percentile and each.answer != "skip"
        ]
        return np.array([each.percentile for each in own], float), np.array(
            [each.answer == "yes" for each in own], float
        )

    def _played(self, track: int) -> str:
        """Return the recording that a track's file holds now, since that is what the page plays."""
        return recording_of(self._library.tracks[track].path) or self._library.recordings[track]

    def answer(self, track: int, tag: str, answer: str, percentile: float | None) -> None:
        if not 0 < len(tag := tidy(tag)) <= _LONGEST_TAG or ";" in tag:
            raise SmlentfError(
                f"Give the tag a name of up to {_LONGEST_TAG} letters, with no semicolon."
            )
        path = self._library.tracks[track].path
        decisions.add(self._file, Answer(path, self._played(track), tag, answer, percentile))
        self._read = ()

    def take_back(self, track: int, tag: str) -> None:
        decisions.take_back(self._file, self._played(track), tag)
        self._read = ()

    def progress(self, tag: str) -> TagProgress:
        (yes, no), asked = self._labelled(tag), self._asked(tag)
        if len(asked[0]) < teaching.FEWEST_TO_ESTIMATE:
            return TagProgress(tag, len(yes), len(no), [], [])
        rest = len(self.usable) - len(yes) - len(no)
        found = teaching.estimate(*asked, rest)
        return TagProgress(
            tag, len(yes), len(no), found.roc_auc, [round(rest * each) for each in found.share]
        )

    def _prior(self, tag: str) -> Array | None:
        return starter.prior(tag, self._views)

    def can_ask(self, tag: str) -> bool:
        """Tell whether a tag has an example, or a ranking by the starter, to ask from."""
        return bool(self._labelled(tag)[0]) or self._prior(tag) is not None

    def _fit(self, tag: str) -> teaching.Fit:
        return self._pool.fit(*self._labelled(tag), self._prior(tag))

    def _strongest(self, track: int, tag: str, fit: teaching.Fit) -> float:
        """Return where a tag is strongest, from the stored segments, so that nothing is decoded."""
        has_prior = self._prior(tag) is not None
        sets = (part for part in self._parts if isinstance(part, FeatureSet))
        part = max(sets, key=lambda each: each.needs_weights == has_prior, default=None)
        found = list(self._library.features([part], [self._library.tracks[track]])) if part else []
        if not (part and found and (segments := found[0][1].segments)):
            return 0
        views = stack([part.pool([each]) for each in segments])
        if (scores := starter.prior(tag, views)) is None:
            if len(self._parts) > 1:  # The other sets keep the values of the whole track.
                whole = take(self._views, np.full(len(segments), self._row[track]))
                views = whole | {f"{part.name}.{name}": view for name, view in views.items()}
            scores = self._pool.scores_of(self._similarity.placed(views), fit)
        return segments[int(scores.argmax())].start

    def start_of(self, track: int, tag: str) -> float:
        return self._strongest(track, tag, self._fit(tag)) if self.can_ask(tag) else 0

    def questions(self, tag: str, count: int, waiting: Collection[int] = ()) -> list[Question]:
        """Choose questions, if `can_ask` allows. Those in `waiting` are asked already."""
        yes, _ = self._labelled(tag)
        taken = {
            *yes,
            *(
                self._row[track]
                for track in (*self.last_answers(tag), *waiting)
                if track in self._row
            ),
        }
        fit, found = self._fit(tag), list[Question]()
        while (
            self.can_ask(tag)
            and len(found) < count
            and (chosen := teaching.next_question(fit.scores, taken, self._rng))
        ):
            taken.add(chosen[0])
            track = self.usable[chosen[0]]
            found.append(Question(track, chosen[1], self._strongest(track, tag, fit)))
        return found

    def chances(self, tag: str) -> Array:
        """Return each track's chance of having a tag. An answer is certain."""
        yes, no = self._labelled(tag)
        unasked = ~np.isin(np.arange(len(self.usable)), yes + no)
        found = expit(scores := self._fit(tag).scores)
        if self._prior(tag) is None:
            places = teaching.percentiles(scores, unasked)
            found = teaching.chances(places, teaching.curve(*self._asked(tag))[0])
        found[yes], found[no] = 1, 0
        by_track = np.zeros(len(self._library.tracks))
        by_track[self.usable] = found
        return by_track

    def find(self, text: str, like: Sequence[int] = ()) -> list[int]:
        """Find tracks by words of their artist, album, title or path, or by similarity to some."""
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
