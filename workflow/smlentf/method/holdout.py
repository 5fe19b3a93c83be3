"""Hold out groups of tracks: as folds, or to choose a setting without a test track."""

import heapq
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Labels, Views, take
from smlentf.method.ranking import quality

_PARTS, _FEWEST_HELD_OUT = 4, 100
Validation = tuple[Views, Labels]
"""Holds the features and the labels of a split's validation tracks."""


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


def held_out_parts(groups: Array, seed: int) -> Iterator[tuple[Array, Array]]:
    """Yield rows to fit on and shuffled rows to judge by, for choosing a setting.

    Each part holds out a quarter of the groups, and parts follow until enough rows have been.
    """
    if len(groups) < 2:
        return
    if len(np.unique(groups)) < _PARTS:
        groups = np.arange(len(groups))
    part_of, rng = group_folds(groups, min(_PARTS, len(groups)), seed), np.random.default_rng(seed)
    for part in range(part_of.max() + 1):
        if np.count_nonzero(part_of < part) < _FEWEST_HELD_OUT:
            yield np.flatnonzero(part_of != part), rng.permutation(np.flatnonzero(part_of == part))


class Trial(NamedTuple):
    """Holds tracks to fit on, and others to judge by. Every tag has a track to fit on."""

    training: Views
    labels: Labels
    held_out: Views  # In random order.
    truth: Labels

    def at_most(self, tracks: int) -> "Trial":
        """Return a trial that judges by fewer tracks, for an annotator that scores slowly."""
        rows = np.arange(min(tracks, len(self.truth.matrix)))
        return self._replace(held_out=take(self.held_out, rows), truth=self.truth.take(rows))

    def merit(self, scores: Array) -> float:
        """Return the held-out tracks' ROC-AUC plus average precision, summed over the tags."""
        return float(quality(scores, self.truth.matrix, self.truth.known).sum())


def trials(
    views: Views, labels: Labels, seed: int, validation: Validation | None = None
) -> Iterator[Trial]:
    """Yield one trial on the validation tracks, or else some on held-out training artists."""
    if validation:
        order = np.random.default_rng(seed).permutation(len(validation[1].matrix))
        known, seen = labels.seen()
        if seen.any():
            yield Trial(views, known, take(validation[0], order), validation[1].take(order, seen))
        return
    for kept, held_out in held_out_parts(labels.groups, seed):
        known, seen = labels.take(kept).seen()
        if seen.any():
            truth = labels.take(held_out, seen)
            yield Trial(take(views, kept), known, take(views, held_out), truth)
