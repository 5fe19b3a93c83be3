"""Define the forms that tags take, and the rules that narrow a choice of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Scores


class Evidence(NamedTuple):
    """Names a training track that has a tag, and how much it counted."""

    track: str
    artist: str
    title: str
    weight: float


class Tag(NamedTuple):
    """Holds a tag, the `score` that ranked it, and its `probability` if the system gives one.

    If you asked for an explanation, `because` lists the `Evidence` for it.
    """

    name: str
    score: float
    probability: float | None
    because: tuple[Evidence, ...] = ()


class TagOptions(NamedTuple):
    """Says which tags a track gets. `Model.tag` has the same arguments."""

    top: int | str | None = None
    min_probability: float | None = None
    ranking: str = "likely"
    explain: bool = False

    @property
    def is_forced(self) -> bool:
        """Tell whether even a track that is none of the model's words gets tags."""
        return self.top not in (None, "trusted")


class TimedTags(NamedTuple):
    """Holds the tags of a window or a passage, whose times are in seconds of the recording."""

    start: float
    end: float
    tags: list[Tag]


class AllowedTags(NamedTuple):
    """Says which tags some tracks may get."""

    wanted: Array  # (tracks, tags)
    exclusive: Sequence[Array]  # Each is (tags,), true for tags of which a track gets one at most.


def with_certain(scores: Scores, answers: Array) -> Scores:
    """Make each tag to which a person has said yes certain, and put it first."""
    first = np.maximum(1, scores.score.max(axis=1, keepdims=True))
    sure = None if scores.probability is None else np.where(answers > 0, 1, scores.probability)
    return Scores(np.where(answers > 0, first, scores.score), sure)


def within(allowed: AllowedTags, kept: Array, likely: Array) -> Array:
    """Return the kept tags that are allowed. Of those that exclude each other, one stays."""
    kept = kept & allowed.wanted
    for tags in allowed.exclusive:
        best = np.where(kept & tags, likely, -np.inf).argmax(axis=1)
        kept &= ~tags | (np.arange(len(tags)) == best[:, None])
    return kept
