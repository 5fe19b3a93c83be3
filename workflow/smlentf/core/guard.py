"""Check once, before any work, that an output replaces only an unedited one of smlentf's."""

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smlentf.core.cache import data_folder
from smlentf.core.errors import SmlentfError
from smlentf.core.files import (
    digest,
    file_digest,
    file_id,
    partials_in,
    remove_partials,
    try_writing_in,
)
from smlentf.core.platforms import real_path, same_name_key


class Output(NamedTuple):
    """Describes a file that a command will write."""

    path: Path | None  # None if it was not asked for.
    kind: str  # Such as "a model".
    remedy: str = "name another file"
    # Whether a file may be replaced, for the kinds that show that themselves.
    is_ours: Callable[[Path], bool] | None = None

    def _record(self, path: Path) -> Path:
        return data_folder() / "outputs" / f"{digest(self.kind)[:4]}-{file_digest(path)}"

    def remember(self) -> None:
        """Keep the hash of the file as it has just been written, so that it may be replaced."""
        if self.path and not self.is_ours:
            with suppress(OSError):  # The next run then only needs --force.
                (record := self._record(self.path)).parent.mkdir(parents=True, exist_ok=True)
                record.touch()

    def may_replace(self, path: Path) -> bool:
        """Tell whether a file is an earlier output of this kind that has not been edited."""
        return self.is_ours(path) if self.is_ours else self._record(path).exists()


def _check_writable(path: Path) -> None:
    target = Path(real_path(path))
    folder = next(parent for parent in target.parents if parent.exists())
    try:
        try_writing_in(folder)
    except OSError as error:
        raise SmlentfError(
            f"{path}: cannot be written ({folder}: {error.strerror}); name another place."
        ) from None
    remove_partials(target, partials_in(folder))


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
        raise SmlentfError(
            f"{path}: is read-only, and is left alone; {remedy}.", "file_is_kept", name=path.name
        )
    if status.st_size and not output.may_replace(path):
        raise SmlentfError(
            f"{path}: exists and is not {output.kind} as smlentf wrote it, so it is left alone; "
            f"{remedy}.",
            "file_is_kept",
            name=path.name,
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
