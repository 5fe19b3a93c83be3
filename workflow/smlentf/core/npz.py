"""Save and load named arrays in an .npz file whose zip comment is a checksum.

Zip's own checksums leave the names and the shapes unchecked.
"""

import hashlib
import io
import math
import struct
import zipfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from smlentf.core.arrays import Array, State, prefixed, section
from smlentf.core.errors import DamagedError
from smlentf.core.files import atomic

_CHECKSUM_BYTES = 66
_ZIP_HEADER = 30  # Bytes, of which the last four give the lengths of a member's name and extras.


def _checksum(content: bytes | memoryview) -> bytes:
    """Return the checksum as a zip file's comment, with its length in front."""
    return b"\x40\0" + hashlib.sha256(content).hexdigest().encode()


def save_arrays(path: str | Path, arrays: State) -> None:
    np.savez(archive := io.BytesIO(), allow_pickle=False, **arrays)
    content = archive.getbuffer()[:-2]  # Without the length of its empty comment.
    # Nothing waits for the disk, since the checksum finds what a power cut leaves.
    with atomic(path, sync=False) as partial, partial.open("wb") as file:
        file.writelines([content, _checksum(content)])


@lru_cache(2**8)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    return npy.read_array_header_1_0(io.BytesIO(header))


def _array(content: bytes, member: zipfile.ZipInfo) -> Array:
    """Copy an array out of an archive. `np.load` is ten times slower on a track's small ones."""
    lengths = struct.unpack_from("<HH", content, member.header_offset + _ZIP_HEADER - 4)
    header = member.header_offset + _ZIP_HEADER + sum(lengths) + npy.MAGIC_LEN
    data = header + 2 + struct.unpack_from("<H", content, header)[0]
    shape, is_fortran, kind = _layout(content[header:data])
    values = np.frombuffer(content, kind, math.prod(shape), data)
    return values.reshape(shape, order="F" if is_fortran else "C").copy("K")


def load_arrays(path: str | Path) -> State:
    content = Path(path).read_bytes()
    if content[-_CHECKSUM_BYTES:] != _checksum(memoryview(content)[:-_CHECKSUM_BYTES]):
        raise DamagedError(path)
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    return {each.filename.removesuffix(".npy"): _array(content, each) for each in members}


def save_by_k(path: str | Path, states: Mapping[int, State]) -> None:
    """Save an embedding at some values of k, with each array as K/NAME."""
    arrays: State = {}
    for k, state in states.items():
        arrays |= prefixed(str(k), state)
    save_arrays(path, arrays)


def load_by_k(paths: Sequence[str | Path], dimensions: Sequence[int]) -> dict[int, State]:
    arrays = {name: array for path in paths for name, array in load_arrays(path).items()}
    return {k: section(str(k), arrays) for k in dimensions}
