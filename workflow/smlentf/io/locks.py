"""Take locks between processes. A lock is released when its process ends, however it ends."""

import fcntl
from pathlib import Path
from typing import IO


def take_lock(file: IO[bytes], wait: bool = True) -> bool:
    """Lock an open file until it is closed. Return False on a file system that has no locks.

    Unless `wait` is true, raise BlockingIOError if another process holds it.
    """
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True


def lock_beside(folder: Path) -> IO[bytes]:
    """Wait for a folder of the cache. Closing the result lets go of it."""
    file = folder.with_name(f"{folder.name}.lock").open("ab")
    take_lock(file)
    return file
