"""Cut a track where its tags change."""

from itertools import pairwise

import numpy as np

from smlentf.core.arrays import Array, Scores

# A cut must remove this much squared error, in seconds times the variance of a tag between tracks.
_COST_OF_A_CUT = 12.0


def passages(scores: Array, seconds: Array) -> list[slice]:
    """The partition with the least error and cost, by dynamic programming.

    `scores` is (stretches, tags), in standard deviations of each tag.
    """
    sums = np.vstack([np.zeros(scores.shape[1]), np.cumsum(scores * seconds[:, None], axis=0)])
    times = np.append(0, np.cumsum(seconds))
    best, start_of = np.zeros(len(times)), np.zeros(len(times), int)
    for end in range(1, len(times)):
        explained = np.square(sums[end] - sums[:end]).mean(axis=1) / (times[end] - times[:end])
        costs = best[:end] - explained + _COST_OF_A_CUT
        start_of[end] = costs.argmin()
        best[end] = costs.min()
    cuts = [len(seconds)]
    while cuts[-1]:
        cuts.append(int(start_of[cuts[-1]]))
    return [slice(start, end) for start, end in pairwise(reversed(cuts))]


def of_the_whole(parts: Scores, seconds: Array) -> tuple[Array, Array]:
    """A score and a probability for each tag, from those of a track's passages.

    The root mean square lets a tag that is sure in one half outrank one that is doubtful in both.
    """
    assert parts.probability is not None
    weights = seconds[:, None] * parts.probability + 1e-30
    squares = np.average(np.square(parts.probability), axis=0, weights=seconds)
    return np.average(parts.score, axis=0, weights=weights), np.sqrt(squares)
