"""Turn held-out scores into probabilities, alone or beside the starter's opinion of a tag."""

import numpy as np
import scipy

from smlentf.core.arrays import Array

_SLOPE_PRECISION = 8.0  # A tag's slope is believed to lie within about 0.35 of the common one.
_OFFSET_PRECISION = 0.1
_MIN_SLOPE = 0.05  # So that the two rankings order one tag's tracks alike.
STARTER_ALONE = np.array([0.0, 1.0, 0.0])  # The weights of the kernel, the starter and a constant.
_USUAL = np.array([0.5, 0.8, 0.0])
_PRECISION = np.array([4.0, 10.0, 0.5])
_ENOUGH = 10  # With so many tracks on the rarer side, the usual weights are half reached.


def fit_curves(scores: Array, truth: Array, known: Array) -> tuple[Array, Array]:
    """Slopes and offsets (tags,) for scores of unit variance, by Newton's method.

    A rare tag has too few examples for a slope of its own, so each leans on the common slope.
    """
    prior = scipy.special.logit((truth.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1))
    slopes, offsets, common = np.full(len(prior), 0.5), prior.copy(), 0.5
    for _ in range(30):
        p = scipy.special.expit(slopes * scores + offsets)
        error, curvature = (p - truth) * known, p * (1 - p) * known
        g_slope = (error * scores).sum(axis=0) + _SLOPE_PRECISION * (slopes - common)
        g_offset = error.sum(axis=0) + _OFFSET_PRECISION * (offsets - prior)
        h_slope = (curvature * scores**2).sum(axis=0) + _SLOPE_PRECISION
        h_cross = (curvature * scores).sum(axis=0)
        h_offset = curvature.sum(axis=0) + _OFFSET_PRECISION
        step = np.clip(
            (h_offset * g_slope - h_cross * g_offset) / (h_slope * h_offset - h_cross**2), -1, 1
        )
        moved = np.maximum(slopes - step, _MIN_SLOPE)
        offsets -= np.clip((g_offset + h_cross * (moved - slopes)) / h_offset, -1, 1)
        slopes, common = moved, float(moved.mean())
    return slopes, offsets


def fit_weights(held_out: Array, log_odds: Array, truth: Array) -> Array:
    """Return the three weights of one tag, from the tracks for which it is known."""
    # Tracks that all have a tag, or all lack it, say nothing of how the others would sound.
    if not (fewest := min(truth.sum(), (~truth).sum())):
        return STARTER_ALONE
    start = STARTER_ALONE + (_USUAL - STARTER_ALONE) * fewest / (fewest + _ENOUGH)
    evidence = np.column_stack([held_out, log_odds, np.ones(len(truth))])

    def loss(weights: Array) -> tuple[float, Array]:
        odds, pull = evidence @ weights, _PRECISION * (weights - start)
        value = np.logaddexp(0, odds).sum() - odds @ truth + pull @ (weights - start) / 2
        return value, (scipy.special.expit(odds) - truth) @ evidence + pull

    bounds = [(0, None), (0, None), (None, None)]
    return scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
