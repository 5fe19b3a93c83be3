"""Ridge regression of each tag on the tracks for which it is known, with held-out predictions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array

_ROWS_AT_ONCE = 2048
_LARGEST_GROUP = 500
_SHARED_ROWS = 0.95


def _left_out_together(groups: Array) -> Iterator[Array]:
    """Arrays (groups, size) of row numbers, one array for each size of group."""
    order = np.argsort(groups, kind="stable")
    by_size: dict[int, list[Array]] = {}
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        for part in np.array_split(members, -(-len(members) // _LARGEST_GROUP)):
            by_size.setdefault(len(part), []).append(part)
    for size, parts in by_size.items():
        pieces = min(len(parts), 1 + len(parts) * size // _ROWS_AT_ONCE)
        yield from np.array_split(np.array(parts), pieces)


def leave_out(
    features: Array,
    energies: Array,
    targets: Array,
    groups: Array,
    ridge: float,
    trained: Array | None = None,
) -> Array:
    """What ridge regression on `features` predicts for each group when trained without it.

    It is trained on the rows in `trained`, or on all, and the others' targets are 0. Over those
    rows the features' columns are orthogonal, with squared norms `energies`. With H the hat
    matrix, a group's held-out residual is (I - H_gg)^-1 times its residual.
    """
    trained = np.ones(len(groups), bool) if trained is None else trained
    if len(np.unique(groups[trained])) < 3:
        groups = np.arange(len(groups))
    gains = 1 / (energies + ridge)
    residuals = targets - features @ (gains[:, None] * (features.T @ targets))
    for rows in _left_out_together(groups):
        block = features[rows]
        hat = (block * gains) @ block.transpose(0, 2, 1) * trained[rows][:, None, :]
        residuals[rows] = np.linalg.solve(np.eye(rows.shape[1]) - hat, residuals[rows])
    return targets - residuals


class Block(NamedTuple):
    """Tags that are known for the same tracks, and so share one regression."""

    tags: Array
    rows: Array  # (tracks,), true for those tracks


def blocks_of(known: Array) -> list[Block]:
    """A tag that is known for nearly all of a block's tracks joins it, to save a regression.

    Its few unknown targets are then 0, the tag's mean.
    """
    found: list[tuple[list[int], Array]] = []
    counts = known.sum(axis=0)
    for tag in np.argsort(-counts, kind="stable"):
        own = known[:, tag]
        for tags, rows in found:
            if counts[tag] >= _SHARED_ROWS * np.count_nonzero(rows | own):
                tags.append(tag)
                rows |= own
                break
        else:
            found.append(([tag], own.copy()))
    return [Block(np.sort(tags), rows) for tags, rows in found]


class Regression:
    """One block's. The columns of `features` are orthogonal over all the tracks."""

    def __init__(self, features: Array, energies: Array, rows: Array) -> None:
        self._rows, self._rotation = rows, None
        if not rows.all():
            own = features[rows]
            if len(own) < own.shape[1]:
                energies, directions = np.linalg.eigh(own @ own.T)
                kept = energies > 1e-8
                energies = energies[kept]
                self._rotation = own.T @ directions[:, kept] / np.sqrt(energies)
            else:
                energies, self._rotation = np.linalg.eigh(own.T @ own)
            features = features @ self._rotation
        self._features, self._energies = features, energies

    def held_out(self, targets: Array, groups: Array, ridge: float) -> Array:
        return leave_out(self._features, self._energies, targets, groups, ridge, self._rows)

    def weights(self, targets: Array, ridge: float) -> Array:
        weights = (self._features.T @ targets) / (self._energies + ridge)[:, None]
        return weights if self._rotation is None else self._rotation @ weights
