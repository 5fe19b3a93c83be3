"""Ridge regression of each tag on the tracks for which it is known, with held-out predictions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array

_ROWS_AT_ONCE = 2048
_LARGEST_GROUP = 500
_SHARED_ROWS = 0.95
STAND_IN_WEIGHT = 0.03  # Of a blank that is taken for a no.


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


class TagBlock(NamedTuple):
    """Tags that are known for the same tracks, and so share one regression."""

    tags: Array
    weights: Array  # (tracks,), 0 for the others
    is_presumed: bool  # Then it has one tag, and blanks stand in for some of its noes.


def blocks_of(known: Array, presumed: Array) -> list[TagBlock]:
    """A tag that is known for nearly all of a block's tracks joins it, to save a regression.

    Its few unknown targets are then 0, the tag's mean.
    """
    found: list[tuple[list[int], Array]] = []
    counts, apart = known.sum(axis=0), []
    for tag in np.argsort(-counts, kind="stable"):
        own = known[:, tag]
        if presumed[:, tag].any():
            apart.append(
                TagBlock(np.array([tag]), np.where(presumed[:, tag], STAND_IN_WEIGHT, own), True)
            )
            continue
        for tags, rows in found:
            if counts[tag] >= _SHARED_ROWS * np.count_nonzero(rows | own):
                tags.append(tag)
                rows |= own
                break
        else:
            found.append(([tag], own.copy()))
    return [TagBlock(np.sort(tags), rows.astype(float), False) for tags, rows in found] + apart


class Regression:
    """One block's. The columns of `features` are orthogonal over all the tracks."""

    def __init__(self, features: Array, energies: Array, weights: Array) -> None:
        self._rows, self._rotation = weights > 0, None
        self._scale = np.sqrt(np.where(self._rows, weights, 1))[:, None]
        if (weights != 1).any():
            features = features * self._scale
            own = features[self._rows]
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
        scaled = targets * self._scale
        return (
            leave_out(self._features, self._energies, scaled, groups, ridge, self._rows)
            / self._scale
        )

    def weights(self, targets: Array, ridge: float) -> Array:
        weights = (self._features.T @ (targets * self._scale)) / (self._energies + ridge)[:, None]
        return weights if self._rotation is None else self._rotation @ weights
