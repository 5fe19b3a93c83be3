"""Held-out scores to probabilities: a logistic curve for each tag."""

import numpy as np
from scipy.special import expit, logit

from smlentf.core.arrays import Array

_SLOPE_PRECISION = 8.0  # A tag's slope is believed to lie within about 0.35 of the common one.
_OFFSET_PRECISION = 0.1
_MIN_SLOPE = 0.05  # So that the two rankings order one tag's tracks alike.


def fit_curves(scores: Array, truth: Array, known: Array) -> tuple[Array, Array]:
    """Slopes and offsets (tags,) for scores of unit variance, by Newton's method.

    A rare tag has too few examples for a slope of its own, so each leans on the common slope.
    """
    prior = logit((truth.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1))
    slopes, offsets, common = np.full(len(prior), 0.5), prior.copy(), 0.5
    for _ in range(30):
        p = expit(slopes * scores + offsets)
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
