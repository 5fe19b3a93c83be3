"""Write files atomically, lock and hash them, and tell whether one is the same or unchanged."""

import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from smlentf.core import platforms

PARTIALS = ".smlentf-*.partial"


def _partial_prefix(target: Path) -> str:
    return f".smlentf-{digest(target.name)}"


def partial_beside(target: Path) -> Path:
    """Name the copy that will replace a file. No other writer gets the same name."""
    return target.with_name(f"{_partial_prefix(target)}-{os.urandom(8).hex()}.partial")


def partials_in(folder: Path) -> list[Path]:
    """List the unfinished copies in a folder, such as those that a kill has left."""
    return list(folder.glob(PARTIALS))


def remove_partials(target: Path, partials: Iterable[Path]) -> None:
    """Remove those of some unfinished copies that were meant to replace a file."""
    for partial in partials:
        if partial.name.startswith(_partial_prefix(target)):
            with suppress(OSError):
                partial.unlink()


@contextmanager
def atomic(path: str | Path, sync: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only once it is whole.

    A link stays a link, and a file keeps its permissions.
    """
    target = Path(platforms.real_path(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_beside(target)
    try:
        yield partial
        if sync:
            with partial.open("rb+") as written:
                platforms.sync(written.fileno())
        with suppress(OSError):  # It may be new, or on a share that has no modes.
            partial.chmod(target.stat().st_mode & 0o7777)
        platforms.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_bytes(text.encode("utf-8", "surrogateescape"))


def digest(*values: Any) -> str:
    """Return a short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _status(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116  (pathlib is slow at a million files)
    except (OSError, ValueError):
        return None


def stamp(path: str | Path) -> tuple[int, int] | None:
    """Return a file's size and modification time, which it keeps when a project is copied."""
    return (status.st_size, status.st_mtime_ns) if (status := _status(path)) else None


def files_in(folder: Path) -> dict[str, Path]:
    """Return all the files below a folder but the hidden ones, by their sorted paths from it."""
    names = glob.iglob("**", root_dir=folder, recursive=True)  # noqa: PTH207, to follow links.
    files = {Path(name).as_posix(): folder / name for name in sorted(names)}
    return {name: file for name, file in files.items() if file.is_file()}


def content_stamp(path: str) -> object:
    """Return a file's stamp, or a hash of the stamps of all the files in a folder."""
    if not Path(path).is_dir():
        return stamp(path)
    return digest([(name, stamp(file)) for name, file in files_in(Path(path)).items()])


def identity(path: str | Path) -> tuple[int, int, int, int] | None:
    """Return what must stay equal for a file to count as unchanged, or None if it is missing.

    Taggers can keep a file's size and modification time, but not its change time. Two files that
    swap names can have all three equal, but not their inodes.
    """
    if (status := _status(path)) is None:
        return None
    return status.st_size, status.st_mtime_ns, *platforms.change_marks(path, status)


def file_id(path: str | Path) -> tuple[int, int | str] | None:
    """Return what is equal for all the names and links of one file, or None if it is missing."""
    if (status := _status(path)) is None:
        return None
    return status.st_dev, status.st_ino or platforms.real_path(path)


def try_writing_in(folder: Path) -> None:
    """Raise OSError unless a file can be made in a folder."""
    # Where Windows denies access, `tempfile` would try two billion names before it gave up.
    probe = partial_beside(folder / "probe")
    probe.touch(exist_ok=False)
    probe.unlink()


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[bool]:
    """Hold a lock file, and yield False if the file system has no locks.

    Unless `wait` is true, raise BlockingIOError if another process holds it.
    """
    from filelock import FileLock, Timeout  # It is slow to import, and many jobs take no lock.

    # A lock that is only a file's presence would outlive a killed process.
    lock = FileLock(path, blocking=wait, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise BlockingIOError from None
    except (OSError, NotImplementedError):
        pass
    try:
        yield lock.is_locked
    finally:
        lock.release()


def lock_beside(folder: Path) -> AbstractContextManager[bool]:
    """Wait for a folder of the cache, and hold it."""
    return locked(folder.with_name(f"{folder.name}.lock"))
