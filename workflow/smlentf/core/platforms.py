"""Keep in one place all that differs between Linux, macOS and Windows."""

import atexit
import ctypes
import gc
import glob
import os
import re
import shutil
import signal
import sys
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from smlentf.core.errors import SmlentfError

IS_WINDOWS, IS_MAC = sys.platform == "win32", sys.platform == "darwin"
MOST_WORKERS = 61 if IS_WINDOWS else sys.maxsize  # Windows can wait for no more at once.
_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    "VECLIB_MAXIMUM_THREADS",  # This is for Apple's Accelerate.
)
# Windows takes a path past 260 characters only with this prefix. The margin is for our copies.
_LONG, _LONG_SHARE, _LONGEST_PLAIN = "\\\\?\\", "\\\\?\\UNC\\", 200
_ODD_ENDING = re.compile(r"[^.\\][. ]+(\\|$)")
_READ_ATTRIBUTES, _WRITE, _SHARE_ALL, _OPEN_EXISTING, _SHARING_VIOLATION = 0x80, 1 << 30, 7, 3, 32
_WRITE_ATTRIBUTES = 0x100
_F_FULLFSYNC, _COPYFILE_ACL_AND_XATTR = 51, 0b101


def plain(path: str) -> str:
    """Return a path as people and players write it, without Windows' prefix for long ones."""
    if path.startswith(_LONG_SHARE):
        return "\\\\" + path.removeprefix(_LONG_SHARE)
    return path.removeprefix(_LONG)


def extended(path: str) -> str:
    """Return a form of a path under which files of any depth can be opened."""
    if not IS_WINDOWS:
        return path
    # Only the start is left to Windows, which would take the last dot off a name such as "R.E.M."
    drive, rest = os.path.splitdrive(plain(path))
    path = os.path.normpath(Path(os.path.abspath(drive or os.curdir), rest))  # noqa: PTH100
    return _LONG_SHARE + path[2:] if path.startswith("\\\\") else _LONG + path


def _needs_prefix(path: str) -> bool:
    """Tell whether a path is long, or has a name that ends in a dot or a space."""
    return len(path) > _LONGEST_PLAIN or bool(_ODD_ENDING.search(path))


def native(path: str) -> str:
    """Return a path with this system's separators, in a form that can be opened."""
    if not IS_WINDOWS:
        return path
    path = os.path.normpath(plain(path))
    return extended(path) if _needs_prefix(path) else path


def absolute(here: str, path: str) -> str:
    """Return a path from the root, given the current folder. On Unix, `..` is left as it is."""
    if IS_WINDOWS:
        return native(extended(path))
    return path if path[0] == "/" else f"{here.removesuffix('/')}/{path}"


def normalised(path: str | Path) -> Path:
    """Return a path from the root as people write it, with no `..` and with no link followed."""
    return Path(plain(extended(str(path))) if IS_WINDOWS else os.path.abspath(path))  # noqa: PTH100


def real_path(path: str | Path) -> str:
    """Return a path with its links followed, where the system can follow them."""
    if not IS_WINDOWS:
        return os.path.realpath(path)
    full = extended(str(path))
    # Some drives cannot say where a path leads, and a name's last dot would be lost on the way.
    with suppress(OSError):
        if not _ODD_ENDING.search(full):
            return native(os.path.realpath(native(full)))
    return native(full)


def expanded(arguments: list[str]) -> list[str]:
    """Expand the wildcards and the `~` that a Windows shell leaves alone."""
    if not IS_WINDOWS:
        return arguments
    found = []
    for given in arguments:
        # A folder that Tab has completed ends in a backslash, which escapes its closing quote.
        is_folder = given.endswith('"') and os.path.isdir(given[:-1])  # noqa: PTH112
        argument = given[:-1] if is_folder else given
        if re.match(r"~([/\\]|$)", argument):
            argument = str(Path(argument).expanduser())
        is_pattern = bool({"*", "?"} & set(plain(argument)))
        # To Windows a bracket is part of a name, as in "Album [2020]".
        matches = glob.glob(argument.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        for each in sorted(matches) or [argument]:
            full = extended(each)
            found.append(full if _needs_prefix(plain(full)) and os.path.lexists(full) else each)
    return found


if sys.platform == "win32":
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE

    @contextmanager
    def _handle(path: str | Path, access: int, sharing: int) -> Iterator[wintypes.HANDLE]:
        handle = _kernel.CreateFileW(str(path), access, sharing, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        try:
            yield wintypes.HANDLE(handle)
        finally:
            _kernel.CloseHandle(wintypes.HANDLE(handle))

    def change_marks(path: str | Path, status: os.stat_result) -> tuple[int, int]:
        """Return a file's change time and its number. Here `st_ctime` is the creation time."""
        times = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO, whose fourth number is the change time.
        with suppress(OSError), _handle(path, _READ_ATTRIBUTES, _SHARE_ALL) as handle:
            _kernel.GetFileInformationByHandleEx(handle, 0, times, ctypes.sizeof(times))
        since_1970 = max(0, 100 * (times[3] - 116_444_736 * 10**9))
        return since_1970, status.st_ino % 2**64

    def _copy_creation_time(original: str, copy: Path) -> None:
        created = wintypes.FILETIME()
        with _handle(original, _READ_ATTRIBUTES, _SHARE_ALL) as handle:
            _kernel.GetFileTime(handle, ctypes.byref(created), None, None)
        with _handle(copy, _WRITE_ATTRIBUTES, _SHARE_ALL) as handle:
            _kernel.SetFileTime(handle, ctypes.byref(created), None, None)

    def is_held_open(path: str) -> bool:
        """Tell whether a program has a file open, so that it cannot be replaced."""
        try:
            with _handle(path, _WRITE, 0):
                return False
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION

    @contextmanager
    def interrupts_held() -> Iterator[None]:
        """Ignore Ctrl-C for a moment. A process that starts meanwhile ignores it for good."""
        _kernel.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            _kernel.SetConsoleCtrlHandler(None, False)

else:

    def change_marks(path: str | Path, status: os.stat_result) -> tuple[int, int]:
        """Return a file's change time and its inode."""
        return status.st_ctime_ns, status.st_ino

    def _copy_creation_time(original: str, copy: Path) -> None:
        # On a Mac, a modification time that is earlier than the creation time moves that back too.
        # Linux has no call for it.
        if IS_MAC:
            status = Path(original).stat()
            os.utime(copy, (status.st_atime, getattr(status, "st_birthtime", status.st_mtime)))

    def is_held_open(path: str) -> bool:
        """Return False, since a file that is open can be replaced all the same."""
        return False

    @contextmanager
    def interrupts_held() -> Iterator[None]:
        """Hold Ctrl-C back for a moment. A process that starts meanwhile never gets it."""
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def hold_to_one_thread() -> None:
    """Limit the numerical libraries that are loaded from now on, here or in a child process."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


@contextmanager
def children_on_one_thread() -> Iterator[None]:
    """Limit the numerical libraries of the processes that start meanwhile, and of no others."""
    before = {name: os.environ.pop(name) for name in _THREAD_VARIABLES if name in os.environ}
    hold_to_one_thread()
    try:
        yield
    finally:
        for name in set(_THREAD_VARIABLES) - before.keys():
            os.environ.pop(name, None)
        os.environ.update(before)


def sync(descriptor: int) -> None:
    """Wait until a file's bytes are on the disk. On a Mac, `fsync` leaves them in its cache."""
    if IS_MAC:
        import fcntl

        with suppress(OSError):  # Shares do not have this call.
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
            return
    os.fsync(descriptor)


def same_name_key(path: str | Path) -> str:
    """Return a key that is equal for the paths that usually name one file on this system."""
    real = real_path(path)
    return unicodedata.normalize("NFC", real).casefold() if IS_WINDOWS or IS_MAC else real


def sync_folder(folder: Path) -> None:
    """Wait until a folder's names are on the disk, where the system can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def replace(new: Path, target: Path) -> None:
    """Give a file another's name. On Windows, a reader or a virus scanner may be in the way."""
    for pause in (0.02, 0.1, 0.5) if IS_WINDOWS else ():
        with suppress(PermissionError):
            new.replace(target)
            return
        time.sleep(pause)
    new.replace(target)


def copy_attributes(original: str, copy: Path) -> None:
    """Give a copy the original's owner, mode, attributes and creation time, where that can be."""
    status = Path(original).stat()
    for owner in () if IS_WINDOWS else ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(copy, *owner)
    for keep in (shutil.copymode, shutil.copystat):
        with suppress(OSError):
            keep(original, copy)
    if IS_MAC:
        # Finder's tags are extended attributes, which Python copies only on Linux.
        names = os.fsencode(original), os.fsencode(copy)
        ctypes.CDLL(None).copyfile(*names, None, _COPYFILE_ACL_AND_XATTR)
    with suppress(OSError):
        _copy_creation_time(original, copy)


def is_anothers(path: str | Path) -> bool:
    """Tell whether a file belongs to another user than the one who runs this."""
    return not IS_WINDOWS and Path(path).stat().st_uid != os.geteuid()


def private_temporary_folder() -> Path:
    """Return a lasting folder among the temporary files, which no other user can write to."""
    # On Windows, each user has temporary files of their own.
    folder = Path(tempfile.gettempdir(), "smlentf" if IS_WINDOWS else f"smlentf-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if not IS_WINDOWS and folder.lstat().st_uid != os.getuid():  # Compiled code is loaded from it.
        raise PermissionError(13, "Owned by another user; set SMLENTF_CACHE", str(folder))
    return folder


def check_workflow_can_run() -> None:
    """Raise an error on Windows, whose shell cannot run the workflow's jobs."""
    if IS_WINDOWS:
        raise SmlentfError(
            "The workflow needs a Unix shell, so on Windows use WSL: run `wsl --install`, and "
            "install smlentf there. Every other command works here."
        )


def collect_seldom() -> None:
    """Collect garbage rarely: the libraries' objects live to the end, so scans find nothing.

    Scanning while they load, and again at exit, would cost as much as analysing two tracks.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
