"""Kernel ridge regression on tags, with label smoothing and calibrated probabilities.

The ridge and the strength of the smoothing are chosen inside the training set, from closed-form
predictions that leave out one artist at a time. The same predictions calibrate the scores. Each tag
is learned from the tracks for which it is known.
"""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, logit

from smlentf.annotation.calibration import fit_curves
from smlentf.annotation.ridge import Regression, blocks_of
from smlentf.annotation.similarity import fit_space, kernel, place
from smlentf.core.arrays import (
    TRANSIENT,
    Array,
    Context,
    Labels,
    Scores,
    State,
    Views,
    count,
    prefixed,
    section,
    take,
)
from smlentf.core.progress import progress
from smlentf.core.ranking import quality

log = logging.getLogger(__name__)
_RIDGES = (0.125, 0.25, 0.5, 1.0, 2.0)
# Where blanks stand in for no, many are wrong, and held-out scores cannot choose the ridge.
_PRESUMED_RIDGE = 1.0
_SMOOTHING = (1.0, 0.5, 0.0)
_INTERCEPT = 10.0  # Added to the kernel, so that the mean of a tag is all but free of the ridge.
_BLOCK = 2048
_SAME_RECORDING = 0.98  # Of the kernel.


def _targets(weights: Array, known: Array) -> Array:
    """Standardised tags, and 0 where unknown. A tag says more about a track that has few."""
    shared = weights / np.sqrt(np.maximum(weights.sum(axis=1, keepdims=True), 1))
    varies = weights.std(axis=0, where=known) > 1e-9
    deviation = np.where(varies, shared.std(axis=0, where=known), np.inf)
    return known * (shared - shared.mean(axis=0, where=known)) / np.maximum(deviation, 1e-9)


def _shrinker(products: Array, rank: int) -> Array:
    """(tags, tags): keeps about `rank` leading directions of the tags, and shrinks the others."""
    energies, directions = np.linalg.eigh(products)
    energies = np.maximum(energies, 0)
    knee = energies[-min(rank + 1, len(energies))] + 1e-6 * energies[-1] + 1e-30
    return directions * (energies / (energies + knee)) @ directions.T


def _kernel_features(points: Array, landmarks: Array) -> tuple[Array, Array, Array]:
    """Orthogonal features whose products are the kernel, their energies, and the map to them.

    With every track a landmark this is exact; with fewer it is Nystrom's approximation.
    """
    energies, directions = np.linalg.eigh(kernel(landmarks, landmarks) + _INTERCEPT)
    kept = energies > 1e-8
    energies, directions = energies[kept], directions[:, kept]
    mapping = directions / np.sqrt(energies)
    if len(points) == len(landmarks):
        return directions * np.sqrt(energies), energies, mapping
    features = np.empty((len(points), len(energies)))
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(points), _BLOCK)]
    for rows in progress(blocks, len(blocks), "blocks of the kernel"):
        features[rows] = (kernel(points[rows], landmarks) + _INTERCEPT) @ mapping
    energies, rotation = np.linalg.eigh(features.T @ features)
    for rows in blocks:
        features[rows] = features[rows] @ rotation
    return features, energies, mapping @ rotation


def _chosen(
    by_ridge: Array, targets: Array, labels: Labels, presumed: Array, strengths: Sequence[float]
) -> tuple[float, float, Array, Array]:
    """The best ridge and strength of smoothing, its matrix, and the held-out scores with them."""
    known, identity = labels.known, np.eye(targets.shape[1])
    in_common = np.maximum(known.T.astype(float) @ known, 1)
    occurring = _shrinker(targets.T @ targets / in_common, 10)

    def candidates() -> Iterator[tuple[float, float, Array, Array]]:
        for ridge, held_out in zip(_RIDGES, by_ridge):
            # Tags lend each other strength if they occur together, and if they sound alike.
            smoother = (occurring + _shrinker(held_out.T @ held_out, 4)) / 2
            smoother = np.where(presumed | presumed[:, None], identity, smoother)
            for strength in strengths:
                mixing = strength * smoother + (1 - strength) * identity
                yield ridge, strength, mixing, held_out @ mixing

    return max(candidates(), key=lambda each: quality(each[3], labels.matrix, known).sum())


def fit(
    views: Views, labels: Labels, *, label_smoothing: bool, kernel_landmarks: int, seed: int
) -> State:
    tracks, known = count(views), labels.known
    chosen = np.sort(np.random.default_rng(seed).permutation(tracks)[:kernel_landmarks])
    space = fit_space(take(views, chosen))
    points = np.vstack(
        [place(space, take(views, slice(at, at + _BLOCK))) for at in range(0, tracks, _BLOCK)]
    )
    features, energies, mapping = _kernel_features(points, points[chosen])
    presumed = labels.assumed_negative.sum(axis=0) > 0
    blocks = blocks_of(known, labels.assumed_negative)
    targets, by_ridge = np.empty(known.shape), np.empty((len(_RIDGES), *known.shape))
    weights = {ridge: np.empty((len(energies), known.shape[1])) for ridge in _RIDGES}
    for tags, counts, is_presumed in progress(blocks, len(blocks), "sets of tags"):
        targets[:, tags] = _targets(labels.weights[:, tags].astype(float), known[:, tags])
        regression = Regression(features, energies, counts)
        for at, ridge in enumerate(progress(_RIDGES, len(_RIDGES), "ridges")):
            own = _PRESUMED_RIDGE if is_presumed else ridge
            weights[ridge][:, tags] = regression.weights(targets[:, tags], own)
            by_ridge[at][:, tags] = regression.held_out(targets[:, tags], labels.groups, own)
    strengths = _SMOOTHING if label_smoothing else (0.0,)
    ridge, strength, mixing, held_out = _chosen(by_ridge, targets, labels, presumed, strengths)
    del by_ridge
    log.info("Chosen on the training tracks: ridge %g, label smoothing %g", ridge, strength)
    deviation = held_out.std(axis=0)
    gains = np.where(deviation > 1e-6, 1 / np.maximum(deviation, 1e-6), 0)
    slopes, offsets = fit_curves(held_out * gains, labels.matrix, known)
    state = {
        **prefixed("space", space),
        "landmarks": points[chosen],
        "landmark_rows": np.isin(np.arange(tracks), chosen),
        "coefficients": mapping @ weights[ridge] @ mixing * gains,
        "ridge": np.array(ridge),
        "smoothing": np.array(strength),
        "slopes": slopes,
        "offsets": offsets,
        f"{TRANSIENT}without_artist": (held_out * gains).astype(np.float32),
    }
    if not known.all():
        state["known"] = known
    if presumed.any():
        state["presumed"] = labels.assumed_negative
    if labels.context:
        from smlentf.annotation import context  # Scoring by sound needs none of its imports.

        by_track = np.empty(known.shape)
        for tags, counts, is_presumed in blocks:
            regression = Regression(features, energies, counts)
            own = _PRESUMED_RIDGE if is_presumed else ridge
            by_track[:, tags] = regression.held_out(targets[:, tags], np.arange(tracks), own)
        by_track = by_track @ mixing
        state[f"{TRANSIENT}without_track"] = (by_track * gains).astype(np.float32)
        heard = (slopes * gains * each + offsets for each in (held_out, by_track))
        state |= prefixed("context", context.fit(context.HeldOutScores(*heard), labels, seed))
    return state


def _to_landmarks(state: State, views: Views) -> Array:
    return kernel(place(section("space", state), views), state["landmarks"]) + _INTERCEPT


def _with_probabilities(state: State, scores: Array) -> Scores:
    return Scores(scores, expit(state["slopes"] * scores + state["offsets"]))


def predict(state: State, views: Views) -> Scores:
    """`score` is in standard deviations of the tag's held-out scores: how distinctive it is."""
    return _with_probabilities(state, _to_landmarks(state, views) @ state["coefficients"])


def left_out(state: State, with_artist: bool) -> Scores:
    name = "without_track" if with_artist else "without_artist"
    return _with_probabilities(state, state[TRANSIENT + name])


def in_context(state: State, by_sound: Scores, clues: Context) -> Scores:
    """`score` becomes that which sound alone would need for the same probability."""
    from smlentf.annotation import context

    if not (own := section("context", state)) or by_sound.probability is None:
        return by_sound
    heard = logit(by_sound.probability.clip(1e-15, 1 - 1e-15))
    odds = context.log_odds(own, heard, clues)
    return Scores(by_sound.score + (odds - heard) / state["slopes"], expit(odds))


def explain(state: State, views: Views) -> list[tuple[Array, Array]]:
    """For each set of tags, the weight of each training track in its regression.

    Of landmarks only, if there are fewer of those.
    """
    is_landmark, found = state["landmark_rows"], []
    known = state.get("known", np.ones((len(is_landmark), len(state["slopes"])), bool))
    similarities = _to_landmarks(state, views)
    presumed = state.get("presumed", np.zeros(known.shape, bool))
    for tags, counts, is_presumed in blocks_of(known, presumed):
        rows = counts > 0
        ridge = _PRESUMED_RIDGE if is_presumed else state["ridge"]
        own = state["landmarks"][rows[is_landmark]]
        system = kernel(own, own) + _INTERCEPT + np.diag(ridge / counts[rows & is_landmark])
        weights = np.zeros((count(views), len(rows)))
        solved = np.linalg.solve(system, similarities[:, rows[is_landmark]].T)
        weights[:, rows & is_landmark] = solved.T
        found.append((tags, weights))
    return found


def remembers(state: State, views: Views) -> Array:
    """Of landmarks only, if there are fewer of those than training tracks."""
    return _to_landmarks(state, views).max(axis=1) - _INTERCEPT > _SAME_RECORDING


def likeness(state: State, views: Views, example: Views) -> Array:
    space = section("space", state)
    return kernel(place(space, views), place(space, example))[:, 0]
