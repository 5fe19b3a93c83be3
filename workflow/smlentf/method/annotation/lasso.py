"""Solve the lasso, min |y - D b|^2 / 2 + tolerance |b|_1, with scikit-learn's LARS.

Coordinate descent does not converge on atoms as nearly parallel as ours. LARS does, and its one
path holds the answer for every larger tolerance too.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from smlentf.core.arrays import Array
from smlentf.core.progress import progress

_STEPS_FOR_EACH_DIMENSION = 20  # A path takes about two.


def _on_path(knots: Array, path: Array, tolerance: float) -> Array:
    """Return the code at a tolerance. The path is straight between its falling knots."""
    place = np.interp(-tolerance, -knots, np.arange(len(knots)))
    before, share = int(place), place % 1
    return (1 - share) * path[:, before] + share * path[:, min(before + 1, len(knots) - 1)]


def lasso_codes(
    atoms: Array, targets: Array, tolerances: Sequence[float]
) -> list[sparse.csr_array]:
    """Return the codes (targets, atoms) at each tolerance. Atoms and targets are rows."""
    dimensions = atoms.shape[1]
    # LARS cannot tell copies apart, and any one of them serves as well as the others.
    first = np.sort(np.unique(atoms, axis=0, return_index=True)[1])
    columns, rows = np.asfortranarray(atoms[first].T), []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for target in progress(targets, len(targets), "lasso problems"):
            # scikit-learn divides the squared error by the dimensions, and this scale undoes it.
            knots, _, path = lars_path(
                columns,
                target * dimensions,
                method="lasso",
                alpha_min=min(tolerances),
                max_iter=_STEPS_FOR_EACH_DIMENSION * dimensions,
            )
            codes = np.zeros((len(tolerances), len(atoms)))
            codes[:, first] = [_on_path(knots, path, each) / dimensions for each in tolerances]
            rows.append(sparse.csr_array(codes))
    stacked = sparse.vstack(rows, format="csr")
    return [stacked[at :: len(tolerances)] for at in range(len(tolerances))]
