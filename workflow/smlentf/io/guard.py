"""Check once, before any work, that no output replaces a file that smlentf did not write."""

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import SmlentfError
from smlentf.core.platforms import real_path, same_name_key
from smlentf.io.files import file_id, try_writing_in


class Output(NamedTuple):
    path: Path | None  # None if it was not asked for.
    kind: str  # Such as "a model".
    is_ours: Callable[[Path], bool]  # Whether a file is an earlier output of this kind.
    remedy: str = "name another file"


def starts_with(text: str) -> Callable[[Path], bool]:
    """Return a test that recognises an output by its first bytes, such as a table's header."""

    def recognise(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(text.encode())) == text.encode()

    return recognise


def _check_writable(path: Path) -> None:
    folder = next(parent for parent in Path(real_path(path)).parents if parent.exists())
    try:
        try_writing_in(folder)
    except OSError as error:
        raise SmlentfError(
            f"{path}: cannot be written ({folder}: {error.strerror}); name another place."
        ) from None


def _check_replaceable(path: Path, output: Output, is_input: bool, force: bool) -> None:
    status = path.stat()
    if is_input:
        raise SmlentfError(f"{path}: is also an input, and is left alone; {output.remedy}.")
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise SmlentfError(f"{path}: is {what}, and is left alone; {output.remedy}.")
    if force:
        return
    remedy = f"{output.remedy}, or add --force to replace it"
    # The mode is asked too, since root may write to anything.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise SmlentfError(f"{path}: is read-only, and is left alone; {remedy}.")
    if status.st_size and not output.is_ours(path):
        raise SmlentfError(
            f"{path}: exists and is not {output.kind} that smlentf wrote, so it is left alone; "
            f"{remedy}."
        )


def guard(outputs: Sequence[Output], inputs: Iterable[str | Path | None], force: bool) -> None:
    """Raise unless every output can be written, and replaces only an earlier one of its kind.

    `force` lets it replace any file but an input.
    """
    asked = [(output.path, output) for output in outputs if output.path]
    existing = {file_id(path) for path, _ in asked} - {None}
    clashes = existing & {file_id(path) for path in inputs if path} if existing else set()
    seen = set()
    for path, output in asked:
        if (real := same_name_key(path)) in seen:
            raise SmlentfError(f"{path}: is named for two outputs; give each its own file.")
        seen.add(real)
        with suppress(FileNotFoundError, NotADirectoryError):
            _check_replaceable(path, output, file_id(path) in clashes, force)
        _check_writable(path)
