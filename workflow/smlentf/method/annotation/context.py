"""Use the context beside the sound: a track's artist, its album, and the tags that it has.

Each clue adds to a tag's log odds. How much is learned for each field, by logistic regression on
held-out predictions for the training tracks, and apart for each case that a track can be in. Its
artist is new, or known from other albums, or its album is known too. And it has no tags, tags in
other fields, answers for this field's other tags too, or only some of its tags in this field.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from smlentf.core.arrays import TRANSIENT, Array, Context, Labels, State, prefixed, section
from smlentf.method.annotation import name_counts
from smlentf.method.holdout import group_folds

_NAME_CASES = _NEW_ARTIST, _NEW_ALBUM, _KNOWN_ALBUM = range(3)
_TAG_CASES = _NO_TAGS, _OTHER_FIELDS, _SAME_FIELD, _SOME_TAGS = range(4)
_SOUND_ALONE = np.array([1.0, 0, 0, 0, 0])  # Weights of sound, artist, album, tags and a constant.
_BOUNDS = [(0, None)] * 4 + [(None, None)]
_WEIGHT_PRECISION = 10.0  # With few examples, the weights stay near those of the simpler case.
_TAG_RIDGE = 12.0
_PARTS = 5
_MOST_PAIRS = 300_000  # Of a track and a tag, to learn one set of weights from.
_MOST_CLUES = 500  # Only the commonest tags are clues, since the cost grows with their cube.


class _NameClues(NamedTuple):
    """Holds what the artist and the album say of each track and tag."""

    artist: Array
    album: Array
    reliability: Array  # From 0, where the track counts as a new artist's, to 1.
    case: Array


def _name_clues(state: State, artist: name_counts.Counts, album: name_counts.Counts) -> _NameClues:
    frequency, fields = state["frequency"], state["fields"]
    shifts = [name_counts.shift(each, frequency) for each in (artist, album)]
    case = np.select([album.answers > 0, artist.answers > 0], [_KNOWN_ALBUM, _NEW_ALBUM])
    if "agreement" not in state:  # Earlier models trust every name, and have one known case.
        return _NameClues(shifts[0], shifts[1], case > 0, np.minimum(case, 1))
    own = [
        name_counts.reliability(c, frequency, fields, state["agreement"]) for c in (artist, album)
    ]
    most = np.maximum(*own)
    by_artist, by_album = (each * r / np.maximum(most, 1e-9) for each, r in zip(shifts, own))
    return _NameClues(by_artist, by_album, most, case)


def _coded(positive: Array, known: Array, frequency: Array) -> Array:
    """A rare tag says more than a common one. An unknown one says nothing."""
    spread = np.sqrt(frequency * (1 - frequency))
    return known * (positive - frequency) / np.sqrt(spread * spread.sum())


def _from_tags(coded: Array, fields: Array, clue_tags: Array, ridge: float) -> Array:
    """Return (2, clues, tags): regressions of each tag on other fields' tags, and on all others."""
    products = coded[:, clue_tags].T @ coded
    inverse = np.linalg.inv(products[:, clue_tags] + ridge * np.eye(len(clue_tags)))
    on_all, places = inverse @ products, np.arange(len(clue_tags))
    # Each is the regression on all the clues, with some coefficients then held to 0.
    on_fields, on_others = on_all.copy(), on_all.copy()
    on_others[:, clue_tags] -= inverse * on_all[places, clue_tags] / np.diag(inverse)
    on_others[places, clue_tags] = 0  # These are 0 but for rounding.
    for field in np.unique(fields[clue_tags]):
        own, tags = np.flatnonzero(fields[clue_tags] == field), fields == field
        held = np.linalg.solve(inverse[np.ix_(own, own)], on_all[own][:, tags])
        on_fields[:, tags] -= inverse[:, own] @ held
    return np.stack([on_fields * (fields[clue_tags, None] != fields), on_others])


def _as_shift(predicted: Array, frequency: Array) -> Array:
    """From the units of `_coded` to standard deviations of each tag."""
    spread = np.sqrt(frequency * (1 - frequency))
    return predicted * np.sqrt(spread.sum() / spread)


def _held_out_from_tags(state: State, labels: Labels, given: Array, seed: int) -> Array:
    """Return (3, tracks, tags) for the cases with tags. In the last, a track has those `given`."""
    frequency, clue_tags = state["frequency"], state["clue_tags"]
    coded, partly = _coded(labels.matrix, labels.known, frequency), _coded(given, given, frequency)
    groups = labels.groups if len(np.unique(labels.groups)) >= _PARTS else np.arange(len(coded))
    part_of = group_folds(groups, min(_PARTS, len(groups)), seed)
    predicted = np.empty((3, *coded.shape))
    for part in np.unique(part_of):
        out = part_of == part
        # The ridge shrinks with the tracks, so that predictions are of the final ones' size.
        ridge = _TAG_RIDGE * max(np.mean(~out), 0.5)
        regressions = _from_tags(coded[~out], state["fields"], clue_tags, ridge)
        predicted[:2, out] = coded[out][:, clue_tags] @ regressions
        predicted[2, out] = partly[out][:, clue_tags] @ regressions[1]
    return _as_shift(predicted, frequency)


def _fit_weights(evidence: Array, base: Array, truth: Array, start: Array) -> Array:
    """Fit weights near `start`. `evidence` is (pairs, 5), and it adds to the log odds in `base`."""
    from scipy.optimize import minimize  # It is slow to load, and only training needs it.

    def loss(weights: Array) -> tuple[float, Array]:
        odds, moved = base + evidence @ weights, weights - start
        value = np.logaddexp(0, odds).sum() - odds @ truth + _WEIGHT_PRECISION * moved @ moved / 2
        return value, (expit(odds) - truth) @ evidence + _WEIGHT_PRECISION * moved

    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=_BOUNDS).x


def _in_field(matrix: Array, fields: Array) -> Array:
    """(tracks, tags): how many of the other tags of each tag's field are true."""
    return (matrix @ np.eye(fields.max() + 1)[fields])[:, fields] - matrix


def _tag_cases(clues: Context, fields: Array) -> Array:
    """(tracks, tags)."""
    answers, positive = _in_field(clues.known, fields), _in_field(clues.positive, fields)
    in_others = clues.known.sum(axis=1, keepdims=True) - clues.known > answers
    cases = [answers > positive, positive > 0, in_others]
    return np.select(cases, [_SAME_FIELD, _SOME_TAGS, _OTHER_FIELDS], _NO_TAGS)


def _combined(
    state: State, by_sound: Array, by_name: _NameClues, from_tags: Array | int, cases: Array | int
) -> Array:
    """Return the log odds. An unreliable name moves the weights toward those of a new artist."""
    changes, tags = state["weights"] - _SOUND_ALONE, np.arange(by_sound.shape[1])
    evidence = by_sound - logit(state["frequency"]), by_name.artist, by_name.album, from_tags, 1
    odds, trust = by_sound, by_name.reliability
    for at, each in enumerate(evidence):
        known, new = (changes[case, cases, tags, at] for case in (by_name.case, _NEW_ARTIST))
        odds = odds + (trust * known + (1 - trust) * new) * each
    return odds


def _held_out_names(state: State, labels: Labels) -> list[_NameClues]:
    """Return the training tracks' clues without their artist, their album, and only themselves."""
    assert labels.context is not None
    artists, albums, _ = labels.context
    artist = name_counts.looked_up(section("artist", state), artists)
    album = name_counts.looked_up(section("album", state), albums)
    has_artist, has_album = (artists != "")[:, None], (albums != "")[:, None]
    nothing, itself = (
        name_counts.Counts(*np.zeros((2, 1, artist.yes.shape[1]))),
        (labels.matrix, labels.known),
    )
    of_album = (has_artist * np.where(has_album, *pair) for pair in zip(album, itself))
    others = (
        counts.less(name_counts.Counts(*(named * each for each in itself)))
        for counts, named in ((artist, has_artist), (album, has_album))
    )
    cases = (nothing, nothing), (artist.less(name_counts.Counts(*of_album)), nothing), others
    return [
        _NameClues(*(np.broadcast_to(each, artist.yes.shape) for each in _name_clues(state, *case)))
        for case in cases
    ]


def fit(heard: Array, labels: Labels, seed: int, by_sound_alone: Array) -> State:
    """Learn the clues' weights. `heard` has held-out log odds by sound for each case of names.

    A field whose tags all go `by_sound_alone` takes no clues.
    """
    assert labels.context is not None
    artists, albums, fields = labels.context
    truth, known, rng = labels.matrix, labels.known, np.random.default_rng(seed)
    frequency = (truth.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)
    of_artists, of_albums = (name_counts.tally(each, truth, known) for each in (artists, albums))
    weights = np.tile(_SOUND_ALONE, (len(_NAME_CASES), len(_TAG_CASES), len(fields), 1))
    state = {
        **prefixed("artist", of_artists),
        **prefixed("album", of_albums),
        "fields": fields,
        "frequency": frequency,
        "agreement": name_counts.usual_agreement(
            of_artists if len(of_artists["names"]) else of_albums, frequency, fields
        ),
        "clue_tags": np.sort(np.argsort(-truth.sum(axis=0), kind="stable")[:_MOST_CLUES]),
        "weights": weights,
    }
    by_name = _held_out_names(state, labels)
    given, nothing = truth & (rng.random(truth.shape) < 0.5), np.broadcast_to(0, truth.shape)
    from_tags = [nothing, *_held_out_from_tags(state, labels, given, seed)]
    in_case = [
        known,
        known & (known.sum(axis=1, keepdims=True) - known > _in_field(known, fields)),
        known & (_in_field(known, fields) > 0),
        known & ~given & (_in_field(given, fields) > 0),
    ]
    for field, case, named in product(np.unique(fields), _TAG_CASES, _NAME_CASES):
        own, clues = fields == field, by_name[named]
        as_new, start = weights[[_NEW_ARTIST, _NEW_ALBUM], case, own.argmax()]
        pairs = np.flatnonzero(in_case[case] & own & (clues.case == named))
        if (
            len(pairs)
            and not by_sound_alone[own].all()
            and (named, case) != (_NEW_ARTIST, _NO_TAGS)
        ):
            at = np.unravel_index(rng.permutation(pairs)[:_MOST_PAIRS], truth.shape)
            base, trust = logit(frequency)[at[1]], clues.reliability[at] + (named == _NEW_ARTIST)
            columns = (
                heard[named][at] - base,
                clues.artist[at],
                clues.album[at],
                from_tags[case][at],
            )
            evidence = np.column_stack([*columns, np.ones(len(base))])
            base = base + (1 - trust) * (evidence @ as_new)
            start = _fit_weights(trust[:, None] * evidence, base, truth[at].astype(float), start)
        weights[named, case, own] = start
    coded = _coded(truth, known, frequency)
    state["from_tags"] = _from_tags(coded, fields, state["clue_tags"], _TAG_RIDGE).astype(
        np.float32
    )

    cases, of_album, of_track = _tag_cases(labels.as_context(), fields), *by_name[1:]
    of_tags = np.choose(cases, [0, from_tags[1], from_tags[2], from_tags[2]])
    held_out = {
        "by_name": _combined(state, heard[_NEW_ALBUM], of_album, 0, _NO_TAGS),
        "by_all_clues": _combined(state, heard[_KNOWN_ALBUM], of_track, of_tags, cases),
        "has_name": of_album.case == _NEW_ALBUM,
    }
    return state | {TRANSIENT + name: each for name, each in held_out.items()}


def log_odds(state: State, by_sound: Array, clues: Context) -> Array:
    """Return (tracks, tags). No tag is a clue to itself, and with no clue they are `by_sound`."""
    frequency, cases = state["frequency"], _tag_cases(clues, state["fields"])
    coded = _coded(clues.positive, clues.known, frequency)[:, state.get("clue_tags", slice(None))]
    on_fields, on_others = _as_shift(coded @ state["from_tags"], frequency)
    artist = name_counts.looked_up(section("artist", state), clues.artists)
    album = name_counts.looked_up(section("album", state), clues.albums)
    from_tags = np.choose(cases, [0, on_fields, on_others, on_others])
    return _combined(state, by_sound, _name_clues(state, artist, album), from_tags, cases)
