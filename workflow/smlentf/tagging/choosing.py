"""Which of its scored tags a track gets, and the forms that they take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Scores


class Evidence(NamedTuple):
    """A training track that has a tag, and how much it counted."""

    track: str
    artist: str
    title: str
    weight: float


class Tag(NamedTuple):
    """`score` is the number that ranked it. `probability` is None if the system gives none."""

    name: str
    score: float
    probability: float | None
    because: tuple[Evidence, ...] = ()


class TagOptions(NamedTuple):
    """Which tags a track gets. `Model.tag` has the same arguments."""

    top: int | str | None = None
    min_probability: float | None = None
    ranking: str = "likely"
    explain: bool = False


class Stretch(NamedTuple):
    """A window or a passage of a track, in seconds of the recording."""

    start: float
    end: float
    tags: list[Tag]


class Room(NamedTuple):
    """Which tags some tracks have room for."""

    wanted: Array  # (tracks, tags)
    exclusive: Sequence[Array]  # Each is (tags,), true for tags of which a track gets one at most.


def answered(scores: Scores, answers: Array) -> Scores:
    """A tag to which a person has said yes is certain, and comes first."""
    first = np.maximum(1, scores.score.max(axis=1, keepdims=True))
    sure = None if scores.probability is None else np.where(answers > 0, 1, scores.probability)
    return Scores(np.where(answers > 0, first, scores.score), sure)


def within(room: Room, kept: Array, likely: Array) -> Array:
    """Those of the kept tags that there is room for. Of exclusive ones, the likeliest stays."""
    kept = kept & room.wanted
    for tags in room.exclusive:
        best = np.where(kept & tags, likely, -np.inf).argmax(axis=1)
        kept &= ~tags | (np.arange(len(tags)) == best[:, None])
    return kept
