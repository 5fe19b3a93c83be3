"""Split groups of tracks into folds of equal size."""

import heapq
from itertools import combinations

import numpy as np

from smlentf.core.arrays import Array


def _to_the_smallest(sizes: Array, order: Array, folds: int) -> Array:
    """Return each group's fold, assigning each in turn to the fold that is smallest so far."""
    fold_of, loads = np.empty(len(sizes), int), [(0, fold) for fold in range(folds)]
    for group in order:
        load, fold = loads[0]
        fold_of[group] = fold
        heapq.heapreplace(loads, (load + int(sizes[group]), fold))
    return fold_of


def _narrow_a_gap(sizes: Array, fold_of: Array) -> bool:
    """Move a group, or swap two, if that brings two folds closer in size."""
    loads = np.bincount(fold_of, sizes)
    for large, small in combinations(np.argsort(-loads, kind="stable"), 2):
        if (gap := loads[large] - loads[small]) < 2:
            continue
        given = np.unique(sizes[fold_of == large])
        taken = np.unique([0, *sizes[fold_of == small]])
        gaps = np.abs(gap - 2 * (given[:, None] - taken))
        if gaps.min() < gap:
            row, column = np.unravel_index(gaps.argmin(), gaps.shape)
            going = np.flatnonzero((fold_of == large) & (sizes == given[row]))[:1]
            coming = np.flatnonzero((fold_of == small) & (sizes == taken[column]))[:1]
            fold_of[going], fold_of[coming] = small, large
            return True
    return False


def group_folds(groups: Array, folds: int, seed: int) -> Array:
    """Return each track's fold. A group stays whole, and there must be a group for each fold.

    A random order gives the most varied folds, so the largest groups go first only if that makes
    the folds more equal.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    dealt = [_to_the_smallest(sizes, order, folds) for order in (shuffled, largest_first)]
    for fold_of in dealt:
        while _narrow_a_gap(sizes, fold_of):
            pass
    return min(dealt, key=lambda fold_of: np.bincount(fold_of, sizes).var())[group_of]
