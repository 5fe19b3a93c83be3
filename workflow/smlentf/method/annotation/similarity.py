"""The kernel between tracks.

Every feature set counts alike, and so does every view within a set, whatever its size and units.
"""

from collections import Counter

import numpy as np

from smlentf.core.arrays import Array, State, Views, flat

_CLIP = 3.0  # Standard deviations.
_WHITENING = 0.15  # 0.5 would be full whitening.
_SHARPNESS = 2.0


def _standardised(state: State, name: str, view: Array) -> Array:
    return np.clip((flat(view) - state[f"{name}/mean"]) * state[f"{name}/gain"], -_CLIP, _CLIP)


def _damped(state: State, name: str, rows: Array) -> Array:
    directions = state[f"{name}/directions"]
    return rows - (rows @ directions.T * state[f"{name}/damping"]) @ directions


def _shares(views: Views) -> dict[str, int]:
    """What each view's squared distance is divided by. Fused views are named SET.VIEW."""
    set_of = {name: name.partition(".")[0] if "." in name else "" for name in views}
    sizes = Counter(set_of.values())
    return {name: len(sizes) * sizes[set_of[name]] for name in views}


def fit_space(views: Views) -> State:
    """Standardise each view, and damp its strongest directions so that they drown no others."""
    state: State = {}
    shares = _shares(views)
    for name, view in views.items():
        rows = flat(view).astype(float)
        mean, deviation = rows.mean(axis=0), rows.std(axis=0)
        varies = deviation > 1e-6 * np.abs(mean) + 1e-30
        state |= {f"{name}/mean": mean, f"{name}/gain": varies / np.where(varies, deviation, 1)}
        rows = _standardised(state, name, rows)
        _, values, directions = np.linalg.svd(rows, full_matrices=False)
        relative = values**2 / max(np.mean(values**2), 1e-30)
        state[f"{name}/directions"] = directions.astype(np.float32)
        state[f"{name}/damping"] = 1 - (1 + relative) ** -_WHITENING
        mean_distance = 2 * _damped(state, name, rows).var(axis=0).sum()
        state[f"{name}/scale"] = np.array(
            max(mean_distance * shares[name], 1e-30) ** -0.5 if varies.any() else 0.0
        )
    return state


def place(state: State, views: Views) -> Array:
    """Points (tracks, dimensions) whose squared distances average 1 among the training tracks."""
    parts = [
        _damped(state, name, _standardised(state, name, views[name])) * state[f"{name}/scale"]
        for name in sorted(views)
    ]
    return np.hstack(parts, dtype=np.float32)


def kernel(points: Array, others: Array) -> Array:
    """1 / (1 + 2 d^2), whose long tail lets even an unusual track learn from its nearest ones."""
    a, b = points.astype(float), others.astype(float)
    squares = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T
    return of_squares(squares)


def of_squares(squares: Array) -> Array:
    """The kernel, from squared distances."""
    return 1 / (1 + _SHARPNESS * np.maximum(squares, 0))
