"""Save and load named arrays in an .npz file whose zip comment is a checksum.

Zip's own checksums leave the names and the shapes unchecked.
"""

import hashlib
import io
from pathlib import Path

import numpy as np

from smlentf.core.arrays import State
from smlentf.core.errors import DamagedError
from smlentf.io.files import atomic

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
