"""Learn a tag by ear: choose the next question, and estimate the progress."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from smlentf.core.arrays import Array, stack, take
from smlentf.core.names import name_key
from smlentf.experiment.check import SAME_SECONDS
from smlentf.method.annotation import starter, teaching
from smlentf.method.parts import FeatureSet
from smlentf.review.answers import Answers
from smlentf.review.snapshot import Snapshot
from smlentf.tagging.search.playlists import SAME_SOUND
from smlentf.tagging.search.search import with_synonyms

_SKIP_LASTS = 20  # A skipped track can be asked again after so many further answers.
_COPIES_OF_THE_LAST = 100


class Question(NamedTuple):
    track: int  # Its number in the library.
    percentile: float
    start: float  # Where the tag is strongest, in seconds.
    is_random: bool


class TagProgress(NamedTuple):
    tag: str
    yes: int
    no: int
    answers: int  # The yeses and noes that a person has said.
    roc_auc: float | None  # A rough estimate, once there are enough answers.


class ActiveLearner:
    """Teaches tags on the tracks that have been analysed. They go by their rows in the library."""

    def __init__(self, snapshot: Snapshot, answers: Answers) -> None:
        self._snapshot, self._answers, self._library = snapshot, answers, snapshot.library
        self._pool, self._rng = snapshot.similarity.pool, np.random.default_rng()
        self._priors: dict[str, Array | None] = {}

    def _labelled(self, tag: str) -> tuple[list[int], list[int]]:
        """Return the pool's rows of yes and of no. The owner's own tracks of a tag count as yes."""
        self._answers.refresh()
        yes, no = (each[self._snapshot.usable] for each in with_synonyms(self._library, tag))
        return np.flatnonzero(yes).tolist(), np.flatnonzero(no).tolist()

    def _asked(self, tag: str) -> tuple[Array, Array]:
        """Return the percentile of each answered question, and whether the answer was yes."""
        own = {each for each in self._answers.on(tag).values() if each.answer != "skip"}
        pairs = sorted((each.percentile, each.answer == "yes") for each in own if each.percentile)
        percentiles, truth = np.array(pairs, float).reshape(-1, 2).T
        return percentiles, truth

    def progress(self, tag: str) -> TagProgress:
        """Count a tag's tracks, and estimate how well it ranks the rest."""
        (yes, no), asked = self._labelled(tag), self._asked(tag)
        answers = sum(each.answer != "skip" for each in self._answers.on(tag).values())
        area, rest = None, len(self._snapshot.usable) - len(yes) - len(no)
        if len(asked[0]) >= teaching.FEWEST_TO_ESTIMATE:
            area = teaching.estimate(*asked, rest).roc_auc
        return TagProgress(tag, len(yes), len(no), answers, area)

    def _prior(self, tag: str) -> Array | None:
        if (key := name_key(tag)) not in self._priors:
            prior = self._priors[key] = starter.prior(tag, views := self._snapshot.views)
            if prior is not None:  # Or the first questions on hip-hop would be about audiobooks.
                prior[(starter.strangeness(views) > 0).any(axis=1)] = prior.min()
        return self._priors[key]

    def can_ask(self, tag: str) -> bool:
        """Tell whether a tag has an example, or a ranking by the starter, to ask from."""
        return bool(self._labelled(tag)[0]) or self._prior(tag) is not None

    def _fit(self, tag: str) -> teaching.Fit:
        return self._pool.fit(*self._labelled(tag), self._prior(tag))

    def _strongest(self, track: int, tag: str, fit: teaching.Fit) -> float:
        """Return where a tag is strongest, from the stored segments, so that nothing is decoded."""
        snapshot, has_prior = self._snapshot, self._prior(tag) is not None
        sets = (part for part in snapshot.parts if isinstance(part, FeatureSet))
        part = max(sets, key=lambda each: each.needs_weights == has_prior, default=None)
        found = list(self._library.features([part], [self._library.tracks[track]])) if part else []
        if not (part and found and (segments := found[0][1].segments)):
            return 0
        views = stack([part.pool([each]) for each in segments])
        if (scores := starter.prior(tag, views)) is None:
            if len(snapshot.parts) > 1:  # The other sets keep the values of the whole track.
                whole = take(snapshot.views, np.full(len(segments), snapshot.place[track]))
                views = whole | {f"{part.name}.{name}": view for name, view in views.items()}
            scores = self._pool.scores_of(snapshot.similarity.placed(views), fit)
        return segments[int(scores.argmax())].start

    def start_of(self, track: int, tag: str) -> float:
        """Return the second at which to start playing a track, to judge a tag."""
        return self._strongest(track, tag, self._fit(tag)) if self.can_ask(tag) else 0

    def _with_copies(self, rows: list[int]) -> set[int]:
        """Return some rows of the pool, with the other encodings of the newest of them."""
        if not (newest := rows[-_COPIES_OF_THE_LAST:]):
            return set()
        seconds = self._snapshot.seconds[self._snapshot.usable]
        own, others = np.nonzero(self._pool.likeness(newest) > SAME_SOUND)
        is_as_long = np.abs(seconds[newest][own] - seconds[others]) <= SAME_SECONDS
        return {*rows, *others[is_as_long].tolist()}

    def question(self, tag: str, wanted: int | None = None) -> Question | None:
        """Choose the next question, if there is one. It is about `wanted` if that is still open."""
        if not self.can_ask(tag):
            return None
        place, (yes, _), fit = self._snapshot.place, self._labelled(tag), self._fit(tag)
        answers = {
            place[at]: each.answer for at, each in self._answers.on(tag).items() if at in place
        }
        decided = {*yes, *self._with_copies([row for row in answers if answers[row] != "skip"])}
        put_off = [row for row in list(answers)[-_SKIP_LASTS:] if row not in decided]
        # Examples do not count, so the first questions show what they have taught.
        asked = sum(bool(each.percentile) for each in self._answers.on(tag).values())
        explores = asked % teaching.EXPLORE_EVERY == teaching.EXPLORE_EVERY - 1
        if (
            wanted in place
            and answers.get(place[wanted], "skip") == "skip"
            and place[wanted] not in yes
        ):
            row: int | None = place[wanted]
        else:
            row = teaching.next_question(fit.scores, {*decided, *put_off}, self._rng, explores)
            row = next(iter(put_off), None) if row is None else row
        if row is None:
            return None
        track, percentile = (
            self._snapshot.usable[row],
            teaching.percentile_of(row, fit.scores, decided),
        )
        return Question(track, percentile, self._strongest(track, tag, fit), explores)

    def chances(self, tag: str) -> Array:
        """Return each track's chance of having a tag. An answer is certain."""
        (yes, no), usable = self._labelled(tag), self._snapshot.usable
        found = expit(scores := self._fit(tag).scores)
        if self._prior(tag) is None:
            places = teaching.percentiles(scores, ~np.isin(np.arange(len(usable)), yes + no))
            found = teaching.chances(places, teaching.curve(*self._asked(tag))[0])
        found[yes], found[no] = 1, 0
        by_track = np.zeros(len(self._library.tracks))
        by_track[usable] = found
        return by_track
