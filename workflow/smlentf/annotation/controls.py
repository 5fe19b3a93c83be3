"""Systems that hear nothing. They mark the range of each metric."""

import zlib
from dataclasses import dataclass

import numpy as np

from smlentf.arrays import Array


@dataclass(frozen=True)
class Question:
    """A test fold, put to a system that has `answer` in place of `fit` and `predict`."""

    tracks: Array
    vocabulary: list[str]
    frequency: Array  # (tags,), in the training tracks
    truth: Array  # (tracks, tags); only for the systems that are defined by it
    answers: str  # The folder of each listener's answers, if there is one.


def dice(seed: int, track: str) -> np.random.Generator:
    """Each track has its own, so that no other track changes its draw."""
    return np.random.default_rng([seed, zlib.crc32(track.encode())])


def answer(name: str, question: Question, *, seed: int = 0) -> dict[str, Array]:
    seen = question.frequency > 0
    scores = np.full(question.truth.shape, -np.inf)
    for row, track in enumerate(question.tracks):
        if name == "frequent":
            scores[row, seen] = question.frequency[seen]
        elif name == "random":  # With Gumbel noise, the top n are n draws without replacement.
            scores[row, seen] = np.log(question.frequency[seen]) + dice(seed, track).gumbel(
                size=seen.sum()
            )
        else:
            scores[row] = question.truth[row] + dice(seed, track).random(len(seen))
    return {"score": scores}
