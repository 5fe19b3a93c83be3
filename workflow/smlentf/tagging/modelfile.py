"""The model file: a zip of model.json and NumPy arrays. docs/model-format.md describes it."""

import json
import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from jsonschema import validate
from numpy.lib import format as npy

from smlentf.arrays import Array, prefixed, section
from smlentf.errors import SmlentfError
from smlentf.files import atomic
from smlentf.limits import MAX_MODEL_BYTES
from smlentf.settings import defaults, validated
from smlentf.systems import system
from smlentf.tagging.model import Model

FORMAT, VERSION = "smlentf-model", 1
_HEADER = "model.json"
_MAX_HEADER_BYTES = 64 * 2**20
_MAX_FEATURES = 2**20
_FIELDS = {
    "system": {"type": "string"},
    "settings": {"type": "object"},
    "vocabulary": {"type": "array", "items": {"type": "string"}, "minItems": 1},
    "views": {
        "type": "object",
        "additionalProperties": {"type": "array", "items": {"type": "integer", "minimum": 1}},
    },
    "tracks": {"type": "array"},
    "probabilities": {"type": "boolean"},
    "usual_tags": {"type": "integer", "minimum": 1},
    "quality": {"type": "array"},
    "provenance": {"type": "object"},
}
_SCHEMA = {"properties": _FIELDS, "required": list(_FIELDS)}


class _Refused(SmlentfError):
    """A model that may be whole, but that this version will not read."""


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise _Refused(
            f"{path}: the model unpacks to {size >> 20:,} MiB, past the limit of "
            f"{MAX_MODEL_BYTES >> 20:,} MiB; train a smaller one."
        )


def save_model(model: Model, path: Path) -> None:
    """The same model gives the same bytes."""
    arrays = {"training_tags": model.training_tags, **prefixed("state", model.state)}
    _check_size(path, sum(array.nbytes for array in arrays.values()))
    header = json.dumps(
        {**model.header, "format": FORMAT, "version": VERSION}, allow_nan=False, sort_keys=True
    )
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), header, zipfile.ZIP_DEFLATED)
        for name in sorted(arrays):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, arrays[name], (1, 0), allow_pickle=False)


def is_model(path: Path) -> bool:
    """By the name of its first member, so that one which was cut short is still known."""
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


def _read_header(path: Path, archive: zipfile.ZipFile) -> dict[str, Any]:
    if archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
        raise ValueError("its header is too large")
    with archive.open(_HEADER) as member:
        header: dict[str, Any] = json.loads(member.read(_MAX_HEADER_BYTES))
    if header["format"] != FORMAT or header["version"] < 1:
        raise ValueError("its format is another")
    if header["version"] > VERSION:
        raise _Refused(
            f"{path}: is in model format version {header['version']}, newer than this smlentf "
            f"reads ({VERSION}); upgrade smlentf."
        )
    validate(header, _SCHEMA)
    return header


def _try_out(model: Model) -> None:
    """Parts that do not fit each other must fail here, and not in the middle of a folder."""
    header = model.header
    if model.training_tags.shape != (len(header["tracks"]), len(header["vocabulary"])) or any(
        len(track) != 3 for track in header["tracks"]
    ):
        raise ValueError("its tracks and tags do not match")
    if sum(map(math.prod, header["views"].values())) > _MAX_FEATURES:
        raise ValueError("its features are too large")
    scores = model.scores(
        {name: np.ones((1, *shape), np.float32) for name, shape in header["views"].items()}
    )
    if (
        scores["score"].shape != (1, len(header["vocabulary"]))
        or ("probability" in scores) != header["probabilities"]
        or not model.features
    ):
        raise ValueError("its arrays do not match its header")


def _read(path: Path, archive: zipfile.ZipFile) -> Model:
    members = archive.infolist()
    _check_size(path, sum(member.file_size for member in members))
    header = _read_header(path, archive)
    arrays = {
        member.filename.removesuffix(".npy"): _read_array(archive.open(member), member.file_size)
        for member in members
        if member.filename != _HEADER
    }
    settings = validated({**defaults(), **header["settings"]})
    model = Model(
        system(header["system"], settings),
        section("state", arrays),
        arrays["training_tags"],
        header,
    )
    _try_out(model)
    return model


def load_model(path: str | Path) -> Model:
    """Read a model file. Nothing in it is executed."""
    path = Path(path)
    if not path.is_file():
        raise SmlentfError(f"{path}: no such model file; make one with `smlentf train`.")
    with path.open("rb") as file:
        try:
            return _read(path, zipfile.ZipFile(file))
        except (_Refused, MemoryError):
            raise
        except Exception as error:  # zip, zlib, JSON and NumPy each have their own for damage.
            cause = (str(error).splitlines() or [type(error).__name__])[0][:120]
            raise SmlentfError(
                f"{path}: is damaged or is not a model ({cause}); copy it again, or train it again."
            ) from None
