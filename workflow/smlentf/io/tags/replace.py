"""Replace a user's file by a changed copy, so that it is whole at every moment."""

import filecmp
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from smlentf.core import platforms
from smlentf.core.errors import AudioError
from smlentf.io.files import digest, identity
from smlentf.io.tags.pieces import FileBytes, checksum

CHANGED = "has just been changed by another program; run the command again"


def copy_beside(path: str, role: str = "") -> Path:
    """Name a file's copy. The name is always the same, so one that a kill left can be found."""
    return Path(path).with_name(f".smlentf-{digest(Path(path).name)}{role}.partial")


def remove_leftovers(path: str) -> None:
    """Remove the copy of a file, and the second name that it has while it is being replaced."""
    for role in ("", "-old"):
        with suppress(OSError):
            copy_beside(path, role).unlink()


def check_writable(path: str) -> None:
    """Raise AudioError if the file or its folder is read-only, or a program holds the file."""
    # The mode is asked too, since root may write to anything.
    places = {"is": Path(path)}
    if not platforms.IS_WINDOWS:  # It marks a folder such as Music read-only to give it an icon.
        places["is in a folder that is"] = Path(path).parent
    for what, place in places.items():
        if not place.stat().st_mode & 0o222 or not os.access(place, os.W_OK):
            raise AudioError(f"{what} read-only, and is left alone")
    if platforms.is_held_open(path):
        raise AudioError("is open in another program, and is left alone; close it, and try again")


def write_copy(original: str, copy: Path, blocks: Iterable[bytes]) -> None:
    """Write a copy to the disk, with the owner, mode and attributes that the system allows."""
    with copy.open("xb") as file:
        platforms.copy_attributes(original, copy)
        file.writelines(blocks)
        file.flush()
        platforms.sync(file.fileno())


def _return_to_inode(path: Path, old: Path, times: tuple[int, int] | None) -> None:
    """Write the new bytes into the old file, which then takes its name back."""
    seen = identity(path)
    with path.open("rb") as source, old.open("rb+") as target:
        shutil.copyfileobj(source, target, 2**20)
        target.truncate()
        target.flush()
        platforms.sync(target.fileno())
    if times:
        os.utime(old, ns=times)
    filecmp.clear_cache()
    if not filecmp.cmp(path, old, shallow=False) or identity(path) != seen:
        raise OSError(CHANGED)
    platforms.replace(old, path)


def replace_by_copy(path: str, copy: Path, expected: str, keep_time: bool) -> bool:
    """Give a file the bytes of its copy, and return whether it has kept its creation time.

    `expected` is the checksum that the file must still have. No system lets us set a creation time
    everywhere, so the old inode is kept instead: it waits under a second name while the copy stands
    in for it, gets the new bytes, and comes back. That needs hard links. A file that has other
    links of its own is only replaced, so that those keep their bytes.
    """
    file, old, seen = Path(path), copy_beside(path, "-old"), identity(path)
    status = file.stat()
    times = (status.st_atime_ns, status.st_mtime_ns) if keep_time else None
    if times:
        os.utime(copy, ns=times)
    with file.open("rb") as opened:
        if checksum(FileBytes(opened)) != expected or identity(path) != seen:
            raise AudioError(CHANGED)
    if status.st_nlink == 1:
        with suppress(OSError):
            os.link(file, old)
    platforms.replace(copy, file)
    try:
        _return_to_inode(file, old, times)
    except OSError:
        return False
    return True
