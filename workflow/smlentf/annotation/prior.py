"""Weigh the starter's opinion of a tag against what the owner's labels have taught the kernel.

With no labels, a tag's log-odds are the starter's. Labels shift them, and bring in the kernel's
score as far as it helps on held-out artists.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from smlentf.core.arrays import Array

STARTER_ALONE = np.array([0.0, 1.0, 0.0])  # The weights of the kernel, the starter and a constant.
_USUAL = np.array([0.5, 0.8, 0.0])
_PRECISION = np.array([4.0, 10.0, 0.5])
_ENOUGH = 10  # With so many tracks on the rarer side, the usual weights are half reached.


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
        return value, (expit(odds) - truth) @ evidence + pull

    bounds = [(0, None), (0, None), (None, None)]
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
