"""Atomic writes, digests and the cache folder."""

import hashlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

_SEAL = "checksums.json"


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only once it is whole.

    A link stays a link, and a file keeps its permissions.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(FileNotFoundError, PermissionError):
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_bytes(text.encode("utf-8", "surrogateescape"))


def digest(*values: Any) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(folder: Path) -> None:
    """Mark a folder of the cache as whole, with a checksum of each file."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != _SEAL)
    digests = {str(path.relative_to(folder)): file_digest(path) for path in files}
    write_text(folder / _SEAL, json.dumps(digests))


def is_sealed(folder: Path) -> bool:
    """Whether the folder was sealed, and its files are still as they were."""
    try:
        digests = json.loads((folder / _SEAL).read_bytes())
        return all(file_digest(folder / name) == known for name, known in digests.items())
    except (OSError, ValueError, AttributeError):
        return False


def stamp(path: str | Path) -> tuple[int, int] | None:
    """Size and modification time: how we notice that a user's file changed."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def is_writable(folder: Path) -> bool:
    """Makes the folder if it is not there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def cache_folder(*parts: str) -> Path:
    """A writable folder in the user's cache, or in the temporary one if that is read-only."""
    preferred = Path(os.environ.get("SMLENTF_CACHE") or user_cache_path("smlentf"), *parts)
    if is_writable(preferred):
        return preferred
    private = Path(tempfile.gettempdir(), f"smlentf-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():  # Compiled code is loaded from it.
        raise PermissionError(13, "Owned by another user; set SMLENTF_CACHE", str(private))
    spare = private.joinpath(*parts)
    spare.mkdir(parents=True, exist_ok=True)
    return spare
