"""Kernel ridge regression on tags, with label smoothing and calibrated probabilities.

The ridge and the strength of the smoothing are chosen inside the training set, from closed-form
predictions that leave out one artist at a time. The same predictions calibrate the scores.
"""

import logging
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from smlentf.annotation.calibration import fit_curves
from smlentf.annotation.similarity import fit_space, kernel, place
from smlentf.core.arrays import Array, Labels, Scores, State, Views, count, prefixed, section, take
from smlentf.core.progress import progress
from smlentf.core.ranking import average_precision, roc_auc

log = logging.getLogger(__name__)
_RIDGES = (0.125, 0.25, 0.5, 1.0, 2.0)
_SMOOTHING = (1.0, 0.5, 0.0)
_INTERCEPT = 10.0  # Added to the kernel, so that the mean of a tag is all but free of the ridge.
_BLOCK = 2048
_LARGEST_GROUP = 500
_SAME_RECORDING = 0.98  # Of the kernel.


def _targets(weights: Array) -> Array:
    """Standardised tags. A tag says more about a track that has few."""
    shared = weights / np.sqrt(np.maximum(weights.sum(axis=1, keepdims=True), 1))
    deviation = np.where(weights.std(axis=0) > 1e-9, shared.std(axis=0), np.inf)
    return (shared - shared.mean(axis=0)) / np.maximum(deviation, 1e-9)


def _shrinker(matrix: Array, rank: int) -> Array:
    """(tags, tags): keeps about `rank` leading directions of the tags, and shrinks the others."""
    energies, directions = np.linalg.eigh(matrix.T @ matrix)
    energies = np.maximum(energies, 0)
    knee = energies[-min(rank + 1, len(energies))] + 1e-6 * energies[-1] + 1e-30
    return directions * (energies / (energies + knee)) @ directions.T


def _left_out_together(groups: Array) -> Iterator[Array]:
    """Arrays (groups, size) of row numbers, one array for each size of group."""
    if len(np.unique(groups)) < 3:
        groups = np.arange(len(groups))
    order = np.argsort(groups, kind="stable")
    by_size: dict[int, list[Array]] = {}
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        for part in np.array_split(members, -(-len(members) // _LARGEST_GROUP)):
            by_size.setdefault(len(part), []).append(part)
    for size, parts in by_size.items():
        yield from np.array_split(np.array(parts), min(len(parts), 1 + len(parts) * size // _BLOCK))


def leave_out(
    features: Array, energies: Array, targets: Array, groups: Array, ridge: float
) -> Array:
    """What ridge regression on `features` predicts for each group when trained without it.

    The features' columns are orthogonal, with squared norms `energies`. With H the hat matrix,
    a group's held-out residual is (I - H_gg)^-1 times its residual.
    """
    gains = 1 / (energies + ridge)
    residuals = targets - features @ (gains[:, None] * (features.T @ targets))
    for rows in _left_out_together(groups):
        block = features[rows]
        hat = (block * gains) @ block.transpose(0, 2, 1)
        residuals[rows] = np.linalg.solve(np.eye(rows.shape[1]) - hat, residuals[rows])
    return targets - residuals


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


def _quality(scores: Array, truth: Array) -> float:
    both = roc_auc(scores, truth) + average_precision(scores, truth)
    return float(np.nansum(both))


def fit(
    views: Views, labels: Labels, *, label_smoothing: bool, kernel_landmarks: int, seed: int
) -> State:
    tracks = count(views)
    chosen = np.sort(np.random.default_rng(seed).permutation(tracks)[:kernel_landmarks])
    space = fit_space(take(views, chosen))
    points = np.vstack(
        [place(space, take(views, slice(at, at + _BLOCK))) for at in range(0, tracks, _BLOCK)]
    )
    features, energies, mapping = _kernel_features(points, points[chosen])
    targets = _targets(labels.weights.astype(float))
    occurring, identity = _shrinker(targets, 10), np.eye(targets.shape[1])

    def candidates() -> Iterator[tuple[float, float, Array, Array]]:
        for ridge in progress(_RIDGES, len(_RIDGES), "ridges"):
            held_out = leave_out(features, energies, targets, labels.groups, ridge)
            # Tags lend each other strength if they occur together, and if they sound alike.
            smoother = (occurring + _shrinker(held_out, 4)) / 2
            for strength in _SMOOTHING if label_smoothing else (0.0,):
                mixing = strength * smoother + (1 - strength) * identity
                yield ridge, strength, mixing, held_out @ mixing

    ridge, strength, mixing, held_out = max(
        candidates(), key=lambda each: _quality(each[3], labels.matrix)
    )
    log.info("Chosen on the training tracks: ridge %g, label smoothing %g", ridge, strength)
    deviation = held_out.std(axis=0)
    gains = np.where(deviation > 1e-6, 1 / np.maximum(deviation, 1e-6), 0)
    slopes, offsets = fit_curves(held_out * gains, labels.matrix)
    weights = (features.T @ targets) / (energies + ridge)[:, None]
    return {
        **prefixed("space", space),
        "landmarks": points[chosen],
        "landmark_rows": np.isin(np.arange(tracks), chosen),
        "coefficients": mapping @ weights @ mixing * gains,
        "ridge": np.array(ridge),
        "smoothing": np.array(strength),
        "slopes": slopes,
        "offsets": offsets,
    }


def _to_landmarks(state: State, views: Views) -> Array:
    return kernel(place(section("space", state), views), state["landmarks"]) + _INTERCEPT


def predict(state: State, views: Views) -> Scores:
    """`score` is in standard deviations of the tag's held-out scores: how distinctive it is."""
    scores = _to_landmarks(state, views) @ state["coefficients"]
    return Scores(scores, expit(state["slopes"] * scores + state["offsets"]))


def explain(state: State, views: Views) -> Array:
    """The weight of each training track's tags in the regression; of landmarks only, if fewer."""
    landmarks = state["landmarks"]
    system = kernel(landmarks, landmarks) + _INTERCEPT + state["ridge"] * np.eye(len(landmarks))
    weights = np.zeros((count(views), len(state["landmark_rows"])))
    weights[:, state["landmark_rows"]] = np.linalg.solve(system, _to_landmarks(state, views).T).T
    return weights


def remembers(state: State, views: Views) -> Array:
    """Of landmarks only, if there are fewer of those than training tracks."""
    return _to_landmarks(state, views).max(axis=1) - _INTERCEPT > _SAME_RECORDING


def likeness(state: State, views: Views, example: Views) -> Array:
    space = section("space", state)
    return kernel(place(space, views), place(space, example))[:, 0]
