"""Learn one tag from a few answers, choose the next question, and estimate how good the tag is."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from smlentf.core.arrays import Array
from smlentf.method.annotation.ridge import STAND_IN_WEIGHT
from smlentf.method.annotation.similarity import kernel, of_squares

_STAND_INS = 400  # Unasked tracks count as faint noes.
_RIDGE, _INTERCEPT = 1.0, 10.0
_CORRECTION_VARIANCE = 4.0  # This says how far a person's word may differ from a prior's log-odds.
_NEWTON_STEPS = 25
EXPLORE_EVERY = 4  # One question in so many is about a track at random.
_MOST_ANSWERS = 600  # Of yes, and of no: the latest are used, so that a question stays quick.
_PRIOR_MEAN, _PRIOR_DEVIATION = np.array([-2.0, 1.2]), np.array([2.0, 1.5])  # Offset and slope.
_BINS = 200
FEWEST_TO_ESTIMATE = 10


class Fit(NamedTuple):
    scores: Array  # (tracks,)
    rows: Array  # The tracks that it was fitted to,
    weights: Array  # and their coefficients.


class Pool:
    """A library's tracks, as points of the kernel."""

    def __init__(self, points: Array) -> None:
        self.points, self._squares = points, np.square(points).sum(axis=1)
        self._stand_ins = np.random.default_rng(0).permutation(len(points))[:_STAND_INS].tolist()
        self._columns: dict[int, Array] = {}
        self.likeness(self._stand_ins)

    def likeness(self, rows: Sequence[int]) -> Array:
        """(rows, tracks)."""
        if new := [row for row in rows if row not in self._columns]:
            squares = (
                self._squares[new, None] + self._squares - 2 * self.points[new] @ self.points.T
            )
            self._columns.update(zip(new, of_squares(squares)))
        return np.array([self._columns[row] for row in rows])

    def fit(self, yes: Sequence[int], no: Sequence[int], prior: Array | None = None) -> Fit:
        """Score every track. If a `prior` gives their log-odds, the scores are log-odds too."""
        yes, no = yes[-_MOST_ANSWERS:], no[-_MOST_ANSWERS:]
        if prior is not None:
            return self._corrected(prior, [*yes, *no], np.arange(len(yes) + len(no)) < len(yes))
        asked = {*yes, *no}
        rows = [*yes, *no, *(row for row in self._stand_ins if row not in asked)]
        alike, place = self.likeness(rows), np.arange(len(rows))
        ridges = np.where(place < len(yes) + len(no), _RIDGE, _RIDGE / STAND_IN_WEIGHT)
        weights = np.linalg.solve(
            alike[:, rows].astype(float) + _INTERCEPT + np.diag(ridges), place < len(yes)
        )
        return Fit(weights.astype(np.float32) @ alike, np.array(rows), weights)

    def _corrected(self, prior: Array, rows: list[int], truth: Array) -> Fit:
        """Add to some log-odds a kernel logistic regression on the answers, by Newton's method.

        An answer that the prior expected changes little, and a surprise changes much.
        """
        alike = self.likeness(rows).reshape(len(rows), len(prior))
        gram, weights = alike[:, rows].astype(float), np.zeros(len(rows))
        for _ in range(_NEWTON_STEPS if rows else 0):
            p = expit(prior[rows] + gram @ weights)
            gradient = p - truth + weights / _CORRECTION_VARIANCE
            curvature = (p * (1 - p))[:, None] * gram + np.eye(len(rows)) / _CORRECTION_VARIANCE
            step = np.linalg.solve(curvature, gradient)
            if (largest := np.abs(gram @ step).max()) < 1e-3:
                break
            weights -= step / max(1, largest / 2)  # A full step can overshoot a flat logistic.
        return Fit(prior + weights.astype(np.float32) @ alike, np.array(rows, int), weights)

    def scores_of(self, points: Array, fit: Fit) -> Array:
        """For other points, such as a track's segments."""
        return kernel(points, self.points[fit.rows]) @ fit.weights


def percentiles(scores: Array, among: Array) -> Array:
    """Of each score, among those of some tracks. It is never quite 0 or 1."""
    return (np.searchsorted(np.sort(scores[among]), scores) + 0.5) / (np.count_nonzero(among) + 1)


def next_question(
    scores: Array, taken: Collection[int], rng: np.random.Generator, explores: bool
) -> int | None:
    """Return the likeliest track that is not `taken`, or one at random if it `explores`."""
    if not len(free := np.delete(np.arange(len(scores)), list(taken))):
        return None
    return int(rng.choice(free) if explores else free[scores[free].argmax()])


def percentile_of(row: int, scores: Array, taken: Collection[int]) -> float:
    """Return a track's place among itself and those that are not `taken`, between 0 and 1."""
    others = np.delete(scores, list({*taken, row}))
    return (np.count_nonzero(others < scores[row]) + 0.5) / (len(others) + 1)


class CurveEstimate(NamedTuple):
    """Holds medians alone, since ranges from the curve miss the truth more often than they say."""

    roc_auc: float
    share: float  # Of the unasked tracks, that have the tag.


def curve(asked_at: Array, truth: Array) -> tuple[Array, Array]:
    """The chance of a yes against a track's percentile: a logistic curve, and its covariance.

    Questions are chosen by the percentile alone, and it is noted before the answer. So the curve
    holds for the unasked tracks too, though the questions are no random sample of them.
    """
    inputs, found = np.column_stack([np.ones(len(truth)), ndtri(asked_at)]), _PRIOR_MEAN.copy()
    precision = np.diag(_PRIOR_DEVIATION**-2.0)
    for _ in range(25):
        p = expit(inputs @ found)
        curvature = inputs.T * (p * (1 - p)) @ inputs + precision
        found -= np.linalg.solve(
            curvature, (p - truth) @ inputs + precision @ (found - _PRIOR_MEAN)
        ).clip(-1, 1)
    return found, np.linalg.inv(curvature)


def chances(at: Array, offset_and_slope: Array) -> Array:
    offset, slope = offset_and_slope
    return expit(offset + max(slope, 0.1) * ndtri(at))


def trusted_share(asked_at: Array, truth: Array, min_precision: float) -> float:
    """Of the unasked tracks, from the likeliest down, that should be right often enough.

    The chances are taken half a standard error lower than the curve has them.
    """
    (mean, covariance), at = curve(asked_at, truth), (np.arange(_BINS, 0, -1) - 0.5) / _BINS
    inputs = np.column_stack([np.ones(_BINS), ndtri(at)])
    low = expit(inputs @ mean - np.sqrt((inputs @ covariance * inputs).sum(axis=1)) / 2)
    is_right = (low.cumsum() / np.arange(1, _BINS + 1) >= min_precision) & (low >= 0.5)
    return float(np.cumprod(is_right).mean())


def estimate(asked_at: Array, truth: Array, unasked: int) -> CurveEstimate:
    """Over the asked tracks at their ranks when asked, and the others as the curve has them."""
    draws = np.random.default_rng(0).multivariate_normal(*curve(asked_at, truth), 400)
    shares = expit(draws[:, :1] + draws[:, 1:] * ndtri((np.arange(_BINS) + 0.5) / _BINS))
    bins = (asked_at * _BINS).astype(int)
    yes = shares * unasked / _BINS + np.bincount(bins, truth, _BINS)
    no = (1 - shares) * unasked / _BINS + np.bincount(bins, 1 - truth, _BINS)
    pairs = np.maximum(yes.sum(axis=1) * no.sum(axis=1), 1e-9)
    areas = (yes * (no.cumsum(axis=1) - no / 2)).sum(axis=1) / pairs
    return CurveEstimate(float(np.median(areas)), float(np.median(shares.mean(axis=1))))
