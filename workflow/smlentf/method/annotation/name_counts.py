"""Count the tags of each artist or album, and judge how far its tracks agree with each other."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from smlentf.core.arrays import Array, State

_PRIOR_TRACKS = 1.0  # A name's tags are blended with this many tracks of the usual frequency.
_LEAST_AGREEMENT = 0.05


class Counts(NamedTuple):
    """Holds, for each track and tag, how many tracks of its name have the tag, and are known."""

    yes: Array
    answers: Array

    def less(self, other: "Counts") -> "Counts":
        return Counts(self.yes - other.yes, self.answers - other.answers)


def _members(names: Array, of: Array) -> csr_array:
    """Return (tracks, names): which of the sorted `names` each track has, if any."""
    rows = np.flatnonzero(np.isin(of, names))
    places = np.searchsorted(names, of[rows])
    return csr_array((np.ones(len(rows)), (rows, places)), (len(of), len(names)))


def tally(of: Array, positive: Array, known: Array) -> State:
    """Count, for each artist or album, the tracks that have each tag and that are known for it."""
    names = np.unique(of[of != ""])
    members = _members(names, of).T
    counts = {"yes": members @ positive, "answers": members @ known}
    smallest = np.min_scalar_type(int(counts["answers"].max(initial=0)))
    return {"names": names, **{name: each.astype(smallest) for name, each in counts.items()}}


def replaced(tallied: State, is_outdated: Array, new: State) -> State:
    """Return a tally in which some names have given way to those of another."""
    joined = {key: np.concatenate([tallied[key][~is_outdated], new[key]]) for key in new}
    order = np.argsort(joined["names"])
    return {key: values[order] for key, values in joined.items()}


def looked_up(tallied: State, of: Array) -> Counts:
    members = _members(tallied["names"], of)
    return Counts(members @ tallied["yes"], members @ tallied["answers"])


def shift(counts: Counts, frequency: Array) -> Array:
    """Return the log odds of a tag among one name's tracks, less those among all tracks."""
    blended = (counts.yes + _PRIOR_TRACKS * frequency) / (counts.answers + _PRIOR_TRACKS)
    return logit(blended) - logit(frequency)


def _scatter(counts: Counts, frequency: Array, fields: Array) -> tuple[Array, Array]:
    """Return (names, fields): how much each name's tracks differ, and how much chance would."""
    yes, answers = (each.astype(float) for each in counts)
    by_field = np.eye(fields.max() + 1)[fields]
    within = yes * (answers - yes) / np.maximum(answers, 1)
    return within @ by_field, np.maximum(answers - 1, 0) * frequency * (1 - frequency) @ by_field


def usual_agreement(artists: State, frequency: Array, fields: Array) -> Array:
    """Return how well a typical artist's tracks agree in each field: 0 is chance, 1 is fully."""
    within, chance = _scatter(Counts(artists["yes"], artists["answers"]), frequency, fields)
    agreement = (chance > 0) - within / np.where(chance > 0, chance, 1)
    mean = agreement.sum(axis=0) / np.maximum(np.count_nonzero(chance, axis=0), 1)
    return np.maximum(mean, _LEAST_AGREEMENT)


def reliability(counts: Counts, frequency: Array, fields: Array, usual: Array) -> Array:
    """Return (tracks, tags): 1 for a name that agrees as artists usually do, and 0 for a jumble.

    One further track that agrees as usual is added, so that two tracks cannot decide it.
    """
    within, chance = _scatter(counts, frequency, fields)
    one_track = np.maximum(np.bincount(fields, frequency * (1 - frequency)), 1e-12)
    agreement = 1 - (within + one_track * (1 - usual)) / (chance + one_track)
    return np.square(np.clip(agreement / usual, 0, 1))[:, fields] * (counts.answers > 0)
