"""Systems that hear nothing. They mark the range of each metric."""

import zlib

import numpy as np

from smlentf.core.arrays import Answer, Question

_DRAWS = 10  # The precision of a single random draw varies by 0.004 from seed to seed on CAL500.


def track_rng(seed: int, track: str) -> np.random.Generator:
    """Each track has its own, so that no other track changes its draw."""
    return np.random.default_rng([seed, zlib.crc32(track.encode())])


def frequent(question: Question) -> Answer:
    scores = np.where(question.frequency > 0, question.frequency, -np.inf)
    return Answer(question.tracks, question.truth, [np.tile(scores, (len(question.tracks), 1))])


def random(question: Question, seed: int) -> Answer:
    """With Gumbel noise, the top n tags are n draws by frequency, without replacement."""
    seen = question.frequency > 0
    draws = np.full((_DRAWS, *question.truth.shape), -np.inf)
    for row, track in enumerate(question.tracks):
        noise = track_rng(seed, track).gumbel(size=(_DRAWS, seen.sum()))
        draws[:, row, seen] = np.log(question.frequency[seen]) + noise
    return Answer(question.tracks, question.truth, list(draws))


def upper_bound(question: Question, seed: int) -> Answer:
    """The true tags in random order, and then the others."""
    noise = [track_rng(seed, track).random(len(question.vocabulary)) for track in question.tracks]
    return Answer(question.tracks, question.truth, [question.truth + np.array(noise)])
