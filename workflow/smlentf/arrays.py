"""The few array types that every stage shares."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smlentf.errors import DamagedError
from smlentf.files import atomic

_CHECKSUM_BYTES = 66

Array = NDArray[Any]
Views = dict[str, Array]
"""Features by name. In a collection, each view has one row a track."""
State = dict[str, Array]
"""All that a fitted stage has learned. Plain arrays, so that a model file needs no pickle."""


@dataclass(frozen=True)
class Labels:
    """What is known of the training tracks."""

    matrix: Array  # (tracks, tags), true where the track has the tag
    weights: Array  # (tracks, tags), graded from 0 to 1; the matrix, if there are no grades
    groups: Array  # (tracks,), equal for tracks that must be left out together

    def take(self, rows: Array) -> "Labels":
        return Labels(self.matrix[rows], self.weights[rows], self.groups[rows])

    def seen(self) -> tuple["Labels", Array]:
        """Without the tags that no track has, so that a test fold's words leave no trace."""
        seen = self.matrix.sum(axis=0) > 0
        return Labels(self.matrix[:, seen], self.weights[:, seen], self.groups), seen


def take(views: Views, rows: Array | slice) -> Views:
    return {name: view[rows] for name, view in views.items()}


def stack(tracks: list[Views]) -> Views:
    return {name: np.stack([track[name] for track in tracks]) for name in tracks[0]}


def count(views: Views) -> int:
    return len(next(iter(views.values())))


def flat(array: Array) -> Array:
    """One row a track; the last axis varies fastest. The package unfolds in no other order."""
    return array.reshape(len(array), -1)


def unit_rows(matrix: Array) -> Array:
    """Rows scaled to norm 1. A row of zeros stays zero."""
    norms = np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix / np.where(norms > 0, norms, 1)


def prefixed(prefix: str, state: State) -> State:
    return {f"{prefix}/{name}": array for name, array in state.items()}


def section(prefix: str, state: State) -> State:
    """The inverse of `prefixed`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in state.items() if name.startswith(start)}


def _checksum(content: bytes | memoryview) -> bytes:
    """As a zip file's comment, with its length in front."""
    return b"\x40\0" + hashlib.sha256(content).hexdigest().encode()


def save_arrays(path: str | Path, arrays: State) -> None:
    """An .npz file whose comment is a checksum: zip's own leave the names and shapes unchecked."""
    np.savez(archive := io.BytesIO(), allow_pickle=False, **arrays)
    content = archive.getbuffer()[:-2]  # Without the length of its empty comment.
    with atomic(path) as partial, partial.open("wb") as file:
        file.writelines([content, _checksum(content)])


def load_arrays(path: str | Path) -> State:
    content = Path(path).read_bytes()
    if content[-_CHECKSUM_BYTES:] != _checksum(memoryview(content)[:-_CHECKSUM_BYTES]):
        raise DamagedError(path)
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)
