"""Save and load named arrays in an .npz file whose zip comment is a checksum.

Zip's own checksums leave the names and the shapes unchecked.
"""

import hashlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import State, prefixed, section
from smlentf.core.errors import DamagedError
from smlentf.core.files import atomic

_CHECKSUM_BYTES = 66


def _checksum(content: bytes | memoryview) -> bytes:
    """Return the checksum as a zip file's comment, with its length in front."""
    return b"\x40\0" + hashlib.sha256(content).hexdigest().encode()


def save_arrays(path: str | Path, arrays: State) -> None:
    np.savez(archive := io.BytesIO(), allow_pickle=False, **arrays)
    content = archive.getbuffer()[:-2]  # Without the length of its empty comment.
    # Nothing waits for the disk, since the checksum finds what a power cut leaves.
    with atomic(path, sync=False) as partial, partial.open("wb") as file:
        file.writelines([content, _checksum(content)])


def load_arrays(path: str | Path) -> State:
    content = Path(path).read_bytes()
    if content[-_CHECKSUM_BYTES:] != _checksum(memoryview(content)[:-_CHECKSUM_BYTES]):
        raise DamagedError(path)
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def save_by_k(path: str | Path, states: Mapping[int, State]) -> None:
    """Save an embedding at some values of k, with each array as K/NAME."""
    arrays: State = {}
    for k, state in states.items():
        arrays |= prefixed(str(k), state)
    save_arrays(path, arrays)


def load_by_k(paths: Sequence[str | Path], dimensions: Sequence[int]) -> dict[int, State]:
    arrays = {name: array for path in paths for name, array in load_arrays(path).items()}
    return {k: section(str(k), arrays) for k in dimensions}
