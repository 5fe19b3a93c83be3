"""What several jobs read."""

from collections.abc import Sequence
from pathlib import Path

from smlentf.core.arrays import Array, State, Views, section
from smlentf.io.feature_tables import read_features
from smlentf.io.npz import load_arrays
from smlentf.systems.system import System, joined_views


def read_views(system: System, tables: Sequence[Path], tracks: Sequence[str] | Array) -> Views:
    """`tables` has one for each of the system's feature sets."""
    return joined_views(system.features, [read_features(table, tracks) for table in tables])


def read_embeddings(files: Sequence[Path], dimensions: Sequence[int]) -> dict[int, State]:
    arrays = {name: array for file in files for name, array in load_arrays(file).items()}
    return {k: section(str(k), arrays) for k in dimensions}
