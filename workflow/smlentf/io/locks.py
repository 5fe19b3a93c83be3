"""Take locks between processes. A lock is released when its process ends, however it ends."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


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
