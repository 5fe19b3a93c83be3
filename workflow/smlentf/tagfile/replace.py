"""Replace a user's file by a changed copy, so that it is whole at every moment."""

import os
from collections.abc import Iterable
from pathlib import Path

from smlentf.core import platforms
from smlentf.core.errors import AudioError
from smlentf.core.files import identity, partial_beside
from smlentf.tagfile.pieces import FileBytes, checksum

CHANGED = "has just been changed by another program; run the command again"


def _can_keep_owner(path: str) -> bool:
    """Tell whether a copy can be given the file's owner. On some drives, every file has one."""
    if not platforms.is_anothers(path):
        return True
    probe = partial_beside(Path(path))
    try:
        probe.touch(exist_ok=False)
        platforms.copy_attributes(path, probe)
        return probe.stat().st_uid == Path(path).stat().st_uid
    finally:
        probe.unlink(missing_ok=True)


def check_writable(path: str) -> None:
    """Raise AudioError if a copy cannot take the file's place, or would change its owner."""
    # The mode is asked too, since root may write to anything.
    places = {"is": Path(path)}
    if not platforms.IS_WINDOWS:  # It marks a folder such as Music read-only to give it an icon.
        places["is in a folder that is"] = Path(path).parent
    for what, place in places.items():
        if not place.stat().st_mode & 0o222 or not os.access(place, os.W_OK):
            raise AudioError(f"{what} read-only, and is left alone")
    if platforms.is_held_open(path):
        raise AudioError("is open in another program, and is left alone; close it, and try again")
    if not _can_keep_owner(path):
        raise AudioError(
            "belongs to another user, and is left alone, since its new version would be yours; "
            "run smlentf as that user"
        )


def write_copy(original: str, copy: Path, blocks: Iterable[bytes]) -> None:
    """Write a copy to the disk, with the owner, mode and attributes that the system allows."""
    with copy.open("xb") as file:
        platforms.copy_attributes(original, copy)
        file.writelines(blocks)
        file.flush()
        platforms.sync(file.fileno())


def replace_by_copy(path: str, copy: Path, expected: str, keep_time: bool) -> None:
    """Give a file's name to its copy, if the file still has the checksum `expected`.

    The old file is never written into, so a program that is reading it gets its whole old version.
    """
    file, seen = Path(path), identity(path)
    if keep_time:
        status = file.stat()
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
    with file.open("rb") as opened:
        if checksum(FileBytes(opened)) != expected or identity(path) != seen:
            raise AudioError(CHANGED)
    platforms.replace(copy, file)
    platforms.sync_folder(file.parent)
