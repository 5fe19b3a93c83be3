"""Give a system the other ranking of a track's tags, so that rivals are compared on equal terms.

A score of minus infinity marks a tag that no training track has, and it stays so.
"""

import numpy as np

from smlentf.core.arrays import Array

DIVERSITY = 1.25  # The weight of a tag's frequency in CBA's correction.


def less_frequency(scores: Array, frequency: Array) -> Array:
    """Apply CBA's correction to scores that add up to something other than the tags' number."""
    total = np.where(scores > -np.inf, scores, 0).sum(axis=1, keepdims=True)
    return scores - DIVERSITY * frequency * np.maximum(total, 0) / max(frequency.sum(), 1e-12)


def times_frequency(posterior: Array, frequency: Array) -> Array:
    """Replace the equal priors in a posterior over the tags with their frequencies."""
    return np.where(frequency > 0, np.maximum(posterior, 0) * frequency, -np.inf)


def with_prior_odds(margins: Array, frequency: Array) -> Array:
    """Add each tag's prior log odds to those of a vote between classes of equal weight."""
    share, prior = np.clip(
        [(1 + margins) / 2, np.broadcast_to(frequency, margins.shape)], 1e-9, 1 - 1e-9
    )
    return np.where(frequency > 0, np.log(share / (1 - share) * prior / (1 - prior)), -np.inf)
