"""Let related tags lend each other strength, by shrinking predictions toward their main directions.

The map is kept in factors, so its cost grows with the tags and not with their cube.
"""

from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array

_OCCURRING_RANK, _SOUNDING_RANK = 10, 4


class Shrinker(NamedTuple):
    """Holds the symmetric map `directions @ diag(gains) @ directions.T` over the tags."""

    directions: Array  # (tags, any)
    gains: Array

    def __call__(self, rows: Array) -> Array:
        return (rows @ self.directions * self.gains) @ self.directions.T


def _knee(energies: Array, rank: int) -> float:
    return float(energies[-min(rank + 1, len(energies))] + 1e-6 * energies[-1] + 1e-30)


def _of_products(products: Array, rank: int) -> Shrinker:
    """Keep about `rank` leading directions of a matrix (tags, tags), and shrink the others."""
    energies, directions = np.linalg.eigh(products)
    energies = np.maximum(energies, 0)
    return Shrinker(directions, energies / (energies + _knee(energies, rank)))


def _of_rows(rows: Array, rank: int) -> Shrinker:
    """Return the shrinker of `rows.T @ rows`, by the smaller of the two Gram matrices."""
    if rows.shape[1] <= len(rows):
        return _of_products(rows.T @ rows, rank)
    energies, directions = np.linalg.eigh(rows @ rows.T)
    energies = np.maximum(energies, 0)
    knee = _knee(np.append(0, energies), rank)
    return Shrinker(rows.T @ directions, 1 / (energies + knee))


def by_occurrence(targets: Array, known: Array) -> Shrinker:
    """Relate the tags that occur together, over the tracks for which both are known."""
    if known.shape[1] > len(known):  # Then each pair's count is taken as a geometric mean.
        return _of_rows(targets / np.sqrt(np.maximum(known.sum(axis=0), 1)), _OCCURRING_RANK)
    in_common = np.maximum(known.T.astype(float) @ known, 1)
    return _of_products(targets.T @ targets / in_common, _OCCURRING_RANK)


class Smoother(NamedTuple):
    """Smooths half by how tags occur together, and half by how they are predicted together."""

    occurring: Shrinker
    sounding: Shrinker
    apart: Array  # (tags,), true for the tags that neither lend nor borrow

    @classmethod
    def of(cls, occurring: Shrinker, predicted: Array, apart: Array) -> "Smoother":
        return cls(occurring, _of_rows(predicted, _SOUNDING_RANK), apart)

    def __call__(self, rows: Array) -> Array:
        lent = np.where(self.apart, 0, rows)
        return np.where(self.apart, rows, (self.occurring(lent) + self.sounding(lent)) / 2)

    def blended(self, rows: Array, strength: float) -> Array:
        return strength * self(rows) + (1 - strength) * rows if strength else rows
