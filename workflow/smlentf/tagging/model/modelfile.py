"""Write and read the model file, a zip that docs/formats.md describes."""

import json
import math
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec
import numpy as np
from numpy.lib import format as npy

from smlentf.core import migrations
from smlentf.core.arrays import Array, State
from smlentf.core.errors import SmlentfError
from smlentf.core.files import atomic
from smlentf.core.limits import MAX_MODEL_BYTES
from smlentf.tagging.model.header import Header

FORMAT, VERSION = "smlentf-model", 4
_HEADER = "model.json"
_MAX_HEADER_BYTES = 64 * 2**20


class RefusedError(SmlentfError):
    """Reports a model that may be whole, but that this installation will not read."""


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise RefusedError(
            f"{path}: the model unpacks to {size >> 20:,} MiB, past the limit of "
            f"{MAX_MODEL_BYTES >> 20:,} MiB; train a smaller one."
        )


def _version_of(header: Header) -> int:
    """Return the earliest version that can hold a model, so that an old one is saved unchanged."""
    if "network_level" in header.settings or header.settings.get("anti_alias"):
        return 4
    return 3 if header.training else 2 if header.min_precision else 1


def write_model(path: Path, header: Header, arrays: State) -> None:
    """Write a model. The same model always gives the same bytes."""
    _check_size(path, sum(array.nbytes for array in arrays.values()))
    fields = {**msgspec.to_builtins(header), "format": FORMAT, "version": _version_of(header)}
    if fields["settings"].get("anti_alias") is False:  # That is what its absence means.
        del fields["settings"]["anti_alias"]
    text = json.dumps(fields, allow_nan=False, sort_keys=True)
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text, zipfile.ZIP_DEFLATED)
        for name in sorted(arrays):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(arrays[name]), (1, 0), allow_pickle=False)


def is_model(path: Path) -> bool:
    """Recognise a model by its first member, so that one which was cut short is still known."""
    with path.open("rb") as file:
        start = file.read(30 + len(_HEADER))
    return start.startswith(b"PK\3\4") and start[30:] == _HEADER.encode()


def _read_array(member: IO[bytes], size: int) -> Array:
    npy.read_magic(member)
    shape, _, kind = npy.read_array_header_1_0(member)
    if math.prod(shape) * kind.itemsize != size - member.tell():  # Before memory is taken for it.
        raise ValueError("an array is not the size that it states")
    member.seek(0)
    array = npy.read_array(member, allow_pickle=False)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("an array holds NaN or infinity")
    return array


def _read_header(path: Path, archive: zipfile.ZipFile) -> Header:
    if archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
        raise ValueError("its header is too large")
    with archive.open(_HEADER) as member:
        fields = json.loads(member.read(_MAX_HEADER_BYTES))
    if fields["format"] != FORMAT or fields["version"] < 1:
        raise ValueError("it has another format")
    if fields["version"] > VERSION:
        raise RefusedError(
            f"{path}: is in model format version {fields['version']}, newer than this smlentf "
            f"reads ({VERSION}); upgrade smlentf."
        )
    return msgspec.convert(fields | {"settings": migrations.model_settings(fields)}, Header)


def tracks_learned(path: Path) -> int:
    """Return how many tracks the model in a file has learned from, or 0 if it cannot be read."""
    damage = OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error
    with suppress(*damage), zipfile.ZipFile(path) as archive:
        return len(_read_header(path, archive).tracks)
    return 0


def read_model(path: Path, file: IO[bytes]) -> tuple[Header, State]:
    """Read a model. If it is damaged, zip, zlib, JSON and NumPy each raise errors of their own."""
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    _check_size(path, sum(member.file_size for member in members))
    return _read_header(path, archive), {
        member.filename.removesuffix(".npy"): _read_array(archive.open(member), member.file_size)
        for member in members
        if member.filename != _HEADER
    }
