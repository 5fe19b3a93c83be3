"""SMLENTF's objective, its gradients and its stopping rule.

The tensor has shape (tracks, I_1, ..., I_N). The factors are a list [U_1, ..., U_N, U_tracks] of
(size, k) matrices. With X the tensor with one row a track, and P = khatri_rao(U_1, ..., U_N):

    f = |X - U_tracks P'|^2 / 2 + (lambda / 2) tr(U_tracks' M U_tracks)

All factors are nonnegative, and the columns of U_1, ..., U_N have norm at most 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from smlentf.core.arrays import Array, flat
from smlentf.method.graph.labels import LabelGraph


def khatri_rao(factors: Sequence[Array]) -> Array:
    """Column-wise Kronecker product; the last factor's index varies fastest, as in `flat`."""
    return reduce(lambda a, b: (a[:, None] * b).reshape(-1, b.shape[1]), factors)


def gram_of_others(grams: Sequence[Array], mode: int) -> Array:
    """Z'Z of equations (4) and (5), from every factor's Gram matrix."""
    return reduce(np.multiply, [gram for other, gram in enumerate(grams) if other != mode])


def contract(shared: Array, factors: Sequence[Array], mode: int) -> Array:
    """Y_(n) Z of equation (4), from `shared` = X' U_tracks of shape (I_1, ..., I_N, k)."""
    order = shared.ndim - 1
    others = [
        item for other in range(order) if other != mode for item in (factors[other], [other, order])
    ]
    return np.einsum(shared, list(range(order + 1)), *others, [mode, order])


@dataclass(frozen=True)
class Problem:
    tensor: Array
    graph: LabelGraph
    label_weight: float

    @cached_property
    def energy(self) -> float:
        return float(np.square(self.tensor).sum(dtype=float))

    def shared_product(self, tracks: Array) -> Array:
        """X' U_tracks, the one product with the data that all the other modes need."""
        return (flat(self.tensor).T @ tracks).reshape(*self.tensor.shape[1:], -1)

    def track_product(self, factors: Sequence[Array]) -> Array:
        """X P."""
        return flat(self.tensor) @ khatri_rao(factors[:-1])

    def label_gradient(self, tracks: Array) -> Array:
        """lambda M U_tracks."""
        return self.label_weight * (self.graph @ tracks) if self.label_weight else 0 * tracks

    def value(self, factors: Sequence[Array]) -> float:
        tracks = factors[-1]
        gram = gram_of_others([factor.T @ factor for factor in factors], len(factors) - 1)
        slope = tracks @ gram + self.label_gradient(tracks) - 2 * self.track_product(factors)
        return float(self.energy + np.vdot(tracks, slope)) / 2

    def gradients(self, factors: Sequence[Array]) -> list[Array]:
        """Equations (4) and (5)."""
        grams = [factor.T @ factor for factor in factors]
        shared = self.shared_product(factors[-1])
        products = [contract(shared, factors, mode) for mode in range(len(factors) - 1)]
        products.append(self.track_product(factors) - self.label_gradient(factors[-1]))
        return [
            factor @ gram_of_others(grams, mode) - product
            for mode, (factor, product) in enumerate(zip(factors, products))
        ]

    def stationarity(self, factors: Sequence[Array]) -> float:
        """The left side of equation (7)."""
        return sum(
            projected_norm(factor, gradient, bounded=mode < len(factors) - 1)
            for mode, (factor, gradient) in enumerate(zip(factors, self.gradients(factors)))
        )

    def gradient_norm(self, factors: Sequence[Array]) -> float:
        """The sum on the right side of equation (7), to be taken at the starting point."""
        return sum(float(np.linalg.norm(gradient)) for gradient in self.gradients(factors))


def project(factor: Array, bounded: bool) -> Array:
    """The nearest feasible factor."""
    clipped = np.maximum(factor, 0)
    return clipped / np.maximum(np.linalg.norm(clipped, axis=0), 1) if bounded else clipped


def projected_norm(factor: Array, gradient: Array, bounded: bool) -> float:
    """The norm of a gradient without the parts that the constraints hold."""
    if bounded:
        at_bound = np.linalg.norm(factor, axis=0) > 1 - 1e-5
        gradient = gradient - at_bound * np.minimum((gradient * factor).sum(axis=0), 0) * factor
    return float(np.linalg.norm(np.where(factor > 0, gradient, np.minimum(gradient, 0))))


def initial_factors(tensor: Array, k: int, seed: int) -> list[Array]:
    """Random nonnegative factors, with the tracks' factor scaled to fit the tensor best."""
    random = np.random.default_rng(seed)
    modes = [random.random((size, k)) for size in tensor.shape[1:]]
    modes = [mode / np.linalg.norm(mode, axis=0) for mode in modes]
    tracks, basis = random.random((len(tensor), k)), khatri_rao(modes)
    scale = np.vdot(tracks, flat(tensor) @ basis) / np.vdot(tracks.T @ tracks, basis.T @ basis)
    return [*modes, scale * tracks]
