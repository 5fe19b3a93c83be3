"""Context beside the sound: a track's artist, its album, and the tags that it already carries.

Each clue adds to a tag's log-odds. How much is learned for each field, by logistic regression on
held-out predictions for the training tracks, and apart for each case that a track can be in: its
artist is new or known; and it has no tags, tags in other fields, answers for this field's other
tags too, or only some of its tags in this field.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from smlentf.core.arrays import Array, Context, Labels, State, prefixed, section
from smlentf.core.group_folds import group_folds

_TAG_CASES = _NO_TAGS, _OTHER_FIELDS, _SAME_FIELD, _SOME_TAGS = range(4)
_SOUND_ALONE = np.array([1.0, 0, 0, 0, 0])  # Weights of sound, artist, album, tags and a constant.
_BOUNDS = [(0, None)] * 4 + [(None, None)]
_WEIGHT_PRECISION = 10.0  # With few examples, the weights stay near those of sound alone.
_PRIOR_TRACKS = 1.0  # A name's tags are blended with this many tracks of the usual frequency.
_TAG_RIDGE = 12.0
_PARTS = 5
_MOST_PAIRS = 300_000  # Of a track and a tag, to learn one set of weights from.


class HeldOutScores(NamedTuple):
    """Held-out log-odds by sound, (tracks, tags)."""

    without_artist: Array
    without_track: Array


def _members(names: Array, of: Array) -> csr_array:
    """(tracks, names): which of the sorted `names` each track has, if any."""
    rows = np.flatnonzero(np.isin(of, names))
    places = np.searchsorted(names, of[rows])
    return csr_array((np.ones(len(rows)), (rows, places)), (len(of), len(names)))


def _tally(of: Array, labels: Labels) -> State:
    """For each artist or album: how many of its tracks have each tag, and are known for it."""
    names = np.unique(of[of != ""])
    members = _members(names, of).T
    counts = {"yes": members @ labels.matrix, "answers": members @ labels.known}
    smallest = np.min_scalar_type(int(counts["answers"].max(initial=0)))
    return {"names": names, **{name: each.astype(smallest) for name, each in counts.items()}}


def _looked_up(tally: State, of: Array) -> tuple[Array, Array]:
    members = _members(tally["names"], of)
    return members @ tally["yes"], members @ tally["answers"]


def _shift(yes: Array, answers: Array, frequency: Array) -> Array:
    """The log-odds of a tag among one name's tracks, less those among all tracks."""
    return logit((yes + _PRIOR_TRACKS * frequency) / (answers + _PRIOR_TRACKS)) - logit(frequency)


def _coded(positive: Array, known: Array, frequency: Array) -> Array:
    """A rare tag says more than a common one. An unknown one says nothing."""
    spread = np.sqrt(frequency * (1 - frequency))
    return known * (positive - frequency) / np.sqrt(spread * spread.sum())


def _from_tags(coded: Array, fields: Array, ridge: float) -> Array:
    """(2, tags, tags): ridge regressions of each tag on other fields' tags, and on all others."""
    inverse = np.linalg.inv(coded.T @ coded + ridge * np.eye(len(fields)))
    on_fields, on_others = np.eye(len(fields)), np.eye(len(fields)) - inverse / np.diag(inverse)
    for field in np.unique(fields):
        own = np.flatnonzero(fields == field)
        on_fields[:, own] -= inverse[:, own] @ np.linalg.inv(inverse[np.ix_(own, own)])
    np.fill_diagonal(on_others, 0)  # These are 0 but for rounding.
    return np.stack([on_fields * (fields[:, None] != fields), on_others])


def _as_shift(predicted: Array, frequency: Array) -> Array:
    """From the units of `_coded` to standard deviations of each tag."""
    spread = np.sqrt(frequency * (1 - frequency))
    return predicted * np.sqrt(spread.sum() / spread)


def _held_out_from_tags(labels: Labels, given: Array, frequency: Array, seed: int) -> Array:
    """(3, tracks, tags), for the cases with tags. In the last, a track has just those `given`."""
    assert labels.context is not None
    coded, partly = _coded(labels.matrix, labels.known, frequency), _coded(given, given, frequency)
    groups = labels.groups if len(np.unique(labels.groups)) >= _PARTS else np.arange(len(coded))
    part_of = group_folds(groups, min(_PARTS, len(groups)), seed)
    predicted = np.empty((3, *coded.shape))
    for part in np.unique(part_of):
        out = part_of == part
        # The ridge shrinks with the tracks, so that predictions are of the final ones' size.
        ridge = _TAG_RIDGE * max(np.mean(~out), 0.5)
        regressions = _from_tags(coded[~out], labels.context.fields, ridge)
        predicted[:2, out] = coded[out] @ regressions
        predicted[2, out] = partly[out] @ regressions[1]
    return _as_shift(predicted, frequency)


def _fit_weights(evidence: Array, base: Array, truth: Array) -> Array:
    """`evidence` is (pairs, 5), and `base` the log-odds that it adds to."""
    from scipy.optimize import minimize  # It is slow to load, and only training needs it.

    def loss(weights: Array) -> tuple[float, Array]:
        odds, moved = base + evidence @ weights, weights - _SOUND_ALONE
        value = np.logaddexp(0, odds).sum() - odds @ truth + _WEIGHT_PRECISION * moved @ moved / 2
        return value, (expit(odds) - truth) @ evidence + _WEIGHT_PRECISION * moved

    return minimize(loss, _SOUND_ALONE, jac=True, method="L-BFGS-B", bounds=_BOUNDS).x


def _in_field(matrix: Array, fields: Array) -> Array:
    """(tracks, tags): how many of the other tags of each tag's field are true."""
    return (matrix @ np.eye(fields.max() + 1)[fields])[:, fields] - matrix


def _tag_cases(clues: Context, fields: Array) -> Array:
    """(tracks, tags)."""
    answers, positive = _in_field(clues.known, fields), _in_field(clues.positive, fields)
    in_others = clues.known.sum(axis=1, keepdims=True) - clues.known > answers
    cases = [answers > positive, positive > 0, in_others]
    return np.select(cases, [_SAME_FIELD, _SOME_TAGS, _OTHER_FIELDS], _NO_TAGS)


def fit(heard: HeldOutScores, labels: Labels, seed: int) -> State:
    assert labels.context is not None
    artists, albums, fields = labels.context
    truth, known, rng = labels.matrix, labels.known, np.random.default_rng(seed)
    frequency = (truth.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)
    tallies = {"artist": _tally(artists, labels), "album": _tally(albums, labels)}
    shifts, has_name = [], np.zeros(truth.shape, bool)
    for tally, names in zip(tallies.values(), (artists, albums)):
        yes, answers = _looked_up(tally, names)
        named = (names != "")[:, None]
        yes, answers = yes - named * truth, answers - named * known  # Without the track itself.
        shifts.append(_shift(yes, answers, frequency))
        has_name |= answers > 0
    given, nothing = truth & (rng.random(truth.shape) < 0.5), np.broadcast_to(0, truth.shape)
    from_tags = [nothing, *_held_out_from_tags(labels, given, frequency, seed)]
    in_case = [
        known,
        known & (known.sum(axis=1, keepdims=True) - known > _in_field(known, fields)),
        known & (_in_field(known, fields) > 0),
        known & ~given & (_in_field(given, fields) > 0),
    ]

    weights = np.tile(_SOUND_ALONE, (2, len(_TAG_CASES), len(fields), 1))
    for field, is_known, case in product(np.unique(fields), (False, True), _TAG_CASES):
        pairs = np.flatnonzero(in_case[case] & (fields == field) & (has_name | (not is_known)))
        if len(pairs) and (is_known or case != _NO_TAGS):
            rows, tags = np.unravel_index(rng.permutation(pairs)[:_MOST_PAIRS], truth.shape)
            by_name = shifts if is_known else [nothing, nothing]
            sound, *clues = (
                each[rows, tags] for each in (heard[is_known], *by_name, from_tags[case])
            )
            base = logit(frequency)[tags]
            evidence = np.column_stack([sound - base, *clues, np.ones(len(rows))])
            found = _fit_weights(evidence, base, truth[rows, tags].astype(float))
            weights[int(is_known), case, fields == field] = found
    regressions = _from_tags(_coded(truth, known, frequency), fields, _TAG_RIDGE)
    return {
        **prefixed("artist", tallies["artist"]),
        **prefixed("album", tallies["album"]),
        "fields": fields,
        "frequency": frequency,
        "from_tags": regressions.astype(np.float32),
        "weights": weights,
    }


def knows_name(state: State, clues: Context) -> Array:
    """(tracks, tags): whether the tag is known for a training track of the same artist or album."""
    names = {"artist": clues.artists, "album": clues.albums}
    return np.any([_looked_up(section(kind, state), names[kind])[1] for kind in names], axis=0)


def log_odds(state: State, by_sound: Array, clues: Context) -> Array:
    """(tracks, tags). No tag is a clue to itself. With no clue, they are exactly `by_sound`."""
    frequency, fields = state["frequency"], state["fields"]
    is_known, cases = knows_name(state, clues), _tag_cases(clues, fields)
    coded = _coded(clues.positive, clues.known, frequency)
    on_fields, on_others = _as_shift(coded @ state["from_tags"], frequency)
    evidence = (
        by_sound - logit(frequency),
        _shift(*_looked_up(section("artist", state), clues.artists), frequency),
        _shift(*_looked_up(section("album", state), clues.albums), frequency),
        np.choose(cases, [0, on_fields, on_others, on_others]),
        1,
    )
    changes = (state["weights"] - _SOUND_ALONE)[is_known.astype(int), cases, np.arange(len(fields))]
    return by_sound + sum(changes[..., at] * each for at, each in enumerate(evidence))
