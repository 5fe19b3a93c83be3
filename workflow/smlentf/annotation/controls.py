"""Systems that hear nothing. They mark the range of each metric."""

import zlib

import numpy as np

from smlentf.core.arrays import ControlScores, TestFold

_DRAWS = 10  # The precision of a single random draw varies by 0.004 from seed to seed on CAL500.


def track_rng(seed: int, track: str) -> np.random.Generator:
    """Each track has its own, so that no other track changes its draw."""
    return np.random.default_rng([seed, zlib.crc32(track.encode())])


def frequent(fold: TestFold) -> ControlScores:
    scores = np.where(fold.frequency > 0, fold.frequency, -np.inf)
    return ControlScores(fold.tracks, fold.truth, [np.tile(scores, (len(fold.tracks), 1))])


def random(fold: TestFold, seed: int) -> ControlScores:
    """With Gumbel noise, the top n tags are n draws by frequency, without replacement."""
    seen = fold.frequency > 0
    draws = np.full((_DRAWS, *fold.truth.shape), -np.inf)
    for row, track in enumerate(fold.tracks):
        noise = track_rng(seed, track).gumbel(size=(_DRAWS, seen.sum()))
        draws[:, row, seen] = np.log(fold.frequency[seen]) + noise
    return ControlScores(fold.tracks, fold.truth, list(draws))


def upper_bound(fold: TestFold, seed: int) -> ControlScores:
    """The true tags in random order, and then the others."""
    noise = [track_rng(seed, track).random(len(fold.vocabulary)) for track in fold.tracks]
    return ControlScores(fold.tracks, fold.truth, [fold.truth + np.array(noise)])
