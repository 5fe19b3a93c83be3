"""Define the systems that hear nothing. They mark the range of each metric.

One is a CAL500 listener against the consensus of the others. The map from the survey's answers to
the tags is not published, and docs/systems.md states the one that is derived here.
"""

import logging
import re
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, ControlScores, TestFold
from smlentf.method.parts import Control

log = logging.getLogger(__name__)
_DRAWS = 10  # The precision of a single random draw varies by 0.004 from seed to seed on CAL500.
_VOTES = {
    **dict.fromkeys(("4", "5", "yes", "present", "prominent", "high", "studio", "major"), 1),
    **dict.fromkeys(("1", "2", "no", "none", "low", "concert", "minor"), -1),
}
_FEWEST_LISTENERS = 3  # A consensus takes two.


def track_rng(seed: int, track: str) -> np.random.Generator:
    """Each track has its own, so that no other track changes its draw."""
    return np.random.default_rng([seed, zlib.crc32(track.encode())])


class Frequent(Control, frozen=True):
    name, label = "frequent", "frequent tags"

    def scores(self, fold: TestFold) -> ControlScores:
        scores = np.where(fold.frequency > 0, fold.frequency, -np.inf)
        return ControlScores(fold.tracks, fold.truth, [np.tile(scores, (len(fold.tracks), 1))])


class Random(Control, frozen=True):
    name, label = "random", "random tags"

    seed: int

    def scores(self, fold: TestFold) -> ControlScores:
        """Score each tag by its log frequency plus Gumbel noise.

        The top n tags are then n draws by frequency, without replacement.
        """
        seen = fold.frequency > 0
        draws = np.full((_DRAWS, *fold.truth.shape), -np.inf)
        for row, track in enumerate(fold.tracks):
            noise = track_rng(self.seed, track).gumbel(size=(_DRAWS, seen.sum()))
            draws[:, row, seen] = np.log(fold.frequency[seen]) + noise
        return ControlScores(fold.tracks, fold.truth, list(draws))


class UpperBound(Control, frozen=True):
    name, label = "upper-bound", "true tags"

    seed: int

    def scores(self, fold: TestFold) -> ControlScores:
        """The true tags in random order, and then the others."""
        noise = [track_rng(self.seed, track).random(len(fold.vocabulary)) for track in fold.tracks]
        return ControlScores(fold.tracks, fold.truth, [fold.truth + np.array(noise)])


def _vote(form: dict[str, str], tag: str) -> int:
    if tag.startswith("NOT-"):
        return -_vote(form, tag.removeprefix("NOT-"))
    best = form.get("Genre-Best")
    if tag in (f"Genre-Best-{best}", f"Genre-{best}"):
        return 1
    return _VOTES.get(form.get(tag, "").lower(), 0)


def read_votes(folder: str | Path, vocabulary: list[str]) -> dict[str, Array]:
    """Read each song's votes as (listeners, tags): 1 for, -1 against and 0 for no opinion."""
    votes = defaultdict(list)
    for path in sorted(Path(folder).glob("*.txt")):
        pairs = re.findall(r'(\S+) = "(.*)"', path.read_text("latin-1"))
        # Some files hold a second form, which the official labels do not count.
        starts = [at for at, (key, _) in enumerate(pairs) if key == "songName"]
        form = dict(pairs[: starts[1]] if len(starts) > 1 else pairs)
        votes[path.stem.rpartition("_")[0].casefold()].append(
            [_vote(form, tag) for tag in vocabulary]
        )
    return {song: np.array(forms) for song, forms in votes.items()}


def consensus(votes: Array) -> tuple[Array, Array]:
    """A song's hard and soft labels."""
    ayes, noes = (votes > 0).sum(axis=0), (votes < 0).sum(axis=0)
    backed = ayes >= 2
    return backed & (5 * ayes >= 4 * (ayes + noes)), backed * np.maximum(ayes - noes, 0) / len(
        votes
    )


class Human(Control, frozen=True):
    name, label = "human", "one listener"
    needs_listeners = True

    seed: int

    def scores(self, fold: TestFold) -> ControlScores:
        """Put a random listener's tags first, in random order, and judge them by the others'."""
        by_song = read_votes(fold.listeners, fold.vocabulary)
        scores, truth = np.zeros(fold.truth.shape), np.zeros_like(fold.truth)
        answered, agreeing = np.zeros(len(scores), bool), 0
        for row, song in enumerate(fold.tracks):
            votes = by_song.get(song.casefold(), np.empty(0))
            if len(votes) >= _FEWEST_LISTENERS:
                rng = track_rng(self.seed, song)
                listener = rng.integers(len(votes))
                scores[row] = votes[listener] + rng.random(votes.shape[1])
                truth[row], answered[row] = consensus(np.delete(votes, listener, axis=0))[0], True
                agreeing += int(np.sum(consensus(votes)[0] == fold.truth[row]))
        log.info("The answers give back %d of %d official labels.", agreeing, truth[answered].size)
        return ControlScores(fold.tracks[answered], truth[answered], [scores[answered]])
