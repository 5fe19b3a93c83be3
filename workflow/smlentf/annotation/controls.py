"""Systems that hear nothing. They mark the range of each metric."""

import zlib
from dataclasses import dataclass

import numpy as np

from smlentf.arrays import Array

_DRAWS = 10  # The precision of a single random draw varies by 0.004 from seed to seed on CAL500.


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


def _random(question: Question, seed: int) -> dict[str, Array]:
    """With Gumbel noise, the top n tags are n draws by frequency, without replacement."""
    seen = question.frequency > 0
    scores = np.full((_DRAWS, *question.truth.shape), -np.inf)
    for row, track in enumerate(question.tracks):
        noise = dice(seed, track).gumbel(size=(_DRAWS, seen.sum()))
        scores[:, row, seen] = np.log(question.frequency[seen]) + noise
    return {"score": scores[0], **{f"draw_{draw + 1}": scores[draw] for draw in range(1, _DRAWS)}}


def answer(name: str, question: Question, *, seed: int = 0) -> dict[str, Array]:
    if name == "random":
        return _random(question, seed)
    if name == "frequent":
        scores = np.where(question.frequency > 0, question.frequency, -np.inf)
        return {"score": np.tile(scores, (len(question.tracks), 1))}
    noise = [dice(seed, track).random(len(question.vocabulary)) for track in question.tracks]
    return {"score": question.truth + np.array(noise)}
