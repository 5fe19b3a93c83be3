"""The journal of writes: a file for each run, with a line for each change. See docs/writing.md."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from platformdirs import user_data_path

from smlentf.core.errors import SmlentfError
from smlentf.io.files import write_text
from smlentf.io.locks import take_lock

FORMAT, VERSION = "smlentf-journal", 1
Stored = dict[str, tuple[list[str], str]]
"""By field: its values, and the guess that is marked in it."""


class Change(NamedTuple):
    path: str  # Absolute, and no link.
    before: Stored
    after: Stored


def journal_folder() -> Path:
    """Not in the cache, which is safe to delete."""
    return user_data_path("smlentf") / "journal"


@contextmanager
def sole_writer() -> Iterator[None]:
    journal_folder().mkdir(parents=True, exist_ok=True)
    with (journal_folder() / "lock").open("ab") as file:
        try:
            take_lock(file, wait=False)
        except BlockingIOError:
            raise SmlentfError("Another smlentf is writing tags; wait for it to end.") from None
        yield


@dataclass(frozen=True)
class Journal:
    path: Path

    @classmethod
    def begin(cls, model: str) -> "Journal":
        """Its id is the next number. For the sole writer."""
        number = 1 + max((each.id for each in journals()), default=0)
        path = journal_folder() / f"{number}.jsonl"
        now = time.strftime("%Y-%m-%d %H:%M:%S")
        write_text(
            path, json.dumps({"format": FORMAT, "version": VERSION, "time": now, "model": model})
        )
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # Its name must outlast a power cut too.
            os.fsync(folder)
        os.close(folder)
        return cls(path)

    @property
    def id(self) -> int:
        return int(self.path.stem)

    def _append(self, line: dict[str, Any]) -> None:
        """A line starts with its break, so that one which was cut short harms no other."""
        try:
            with self.path.open("a", encoding="ascii") as file:
                file.write(f"\n{json.dumps(line)}")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None

    def record(self, change: Change) -> None:
        self._append(change._asdict())

    def mark_undone(self) -> None:
        self._append({"undone": True})

    def read(self) -> "Run":
        lines = []
        for line in self.path.read_bytes().splitlines():
            with suppress(ValueError):  # Its change was never made.
                lines.append(json.loads(line))
        try:
            if lines[0]["version"] > VERSION:
                raise SmlentfError(f"{self.path}: is from a newer smlentf; upgrade smlentf.")
            changes = [
                msgspec.convert([line[name] for name in Change._fields], Change)
                for line in lines
                if "path" in line
            ]
            is_undone = {"undone": True} in lines
            return Run(self.id, str(lines[0]["time"]), str(lines[0]["model"]), changes, is_undone)
        except (LookupError, TypeError, msgspec.ValidationError):
            raise SmlentfError(f"{self.path}: is damaged; move it out of its folder.") from None


class Run(NamedTuple):
    id: int
    time: str
    model: str
    changes: list[Change]
    is_undone: bool


def journals() -> list[Journal]:
    """The oldest first."""
    found = (Journal(path) for path in journal_folder().glob("*.jsonl") if path.stem.isdecimal())
    return sorted(found, key=lambda each: each.id)


def written_files() -> set[str]:
    return {change.path for each in journals() for change in each.read().changes}
