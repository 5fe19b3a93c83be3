"""Tell when a track is "none of these": not music, or of a genre that a model lacks."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from smlentf.core.arrays import Array, Labels, State, Views, count
from smlentf.method.annotation import starter
from smlentf.method.annotation.starter import IS_GENRE, WORDS

log = logging.getLogger(__name__)
NO_DOUBT, OTHER_GENRE, NOT_MUSIC = range(3)
CAUSES = {OTHER_GENRE: "sounds like none of your genres", NOT_MUSIC: "does not sound like music"}
_USUAL = 0.98  # The share of the training tracks that stay within a limit.
_COVERED = 0.15  # Of the tracks with a genre.
_SEVERAL = 3
_LEAST_CHANCE = 0.25  # Under this, the networks have no opinion of a track's genre.


def fit_limits(views: Views, labels: Labels, homes: Sequence[str]) -> State:
    """Return how strong each starter word and each other sound gets among the owner's tracks.

    A word counts only among the tracks that have some tag of its kind, and so could have had it.
    It is `declined` if the starter would have written it for several of their artists.
    """
    chances, thresholds = (
        starter.scores(views).ranked_by("likely"),
        starter.calibration().thresholds,
    )
    words, declined = np.zeros(len(WORDS)), np.zeros(len(WORDS), bool)
    likeliest = (chances * IS_GENRE).argmax(axis=1)
    for column, word in enumerate(WORDS):
        rows = labels.matrix[:, np.array(homes) == word.field].any(axis=1)
        if labels.priors is not None and column in labels.priors:
            words[column] = 1  # The owner has this word.
        elif rows.any() and np.mean(likeliest[rows] == column) >= _COVERED:
            words[column] = 1  # The owner has such music, and other words for it.
        elif rows.any():
            words[column] = np.quantile(chances[rows, column], _USUAL)
        artists = labels.groups[rows & (chances[:, column] >= thresholds[column])]
        declined[column] = len(np.unique(artists)) >= _SEVERAL
    # A few audiobooks with a genre of their own must not make all speech pass for music.
    tagged = starter.strangeness(views)[labels.matrix.any(axis=1)]
    sounds = np.quantile(tagged, _USUAL, axis=0).clip(0)
    return {"words": words, "declined": declined, "sounds": sounds}


def doubts_about(views: Views, limits: State) -> Array:
    """Return the doubt about each track. A model that has no `limits` has no doubts."""
    found = np.full(count(views), NO_DOUBT, np.int8)
    if "words" in limits and limits["words"][IS_GENRE].any():
        chances = starter.scores(views).ranked_by("likely") * IS_GENRE
        limit = np.maximum(limits["words"][chances.argmax(axis=1)], _LEAST_CHANCE)
        found[chances.max(axis=1) > limit] = OTHER_GENRE
    if "sounds" in limits:
        found[(starter.strangeness(views) > limits["sounds"]).any(axis=1)] = NOT_MUSIC
    return found


def report(doubts: Iterable[int], is_forced: bool) -> None:
    """Say how many tracks were in doubt, and what became of them."""
    counts = Counter(doubts)
    forced = "Their tags are unsure, since --top forced a choice."
    if tracks := counts[NOT_MUSIC]:
        outcome = forced if is_forced else "They get no guess."
        log.info("%d track(s) sound like speech or noise. %s", tracks, outcome)
    if tracks := counts[OTHER_GENRE]:
        outcome = forced if is_forced else "They get none of those."
        log.info(
            "%d track(s) sound unlike all the genres that you have tagged. %s", tracks, outcome
        )
