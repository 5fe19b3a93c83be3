"""Keep the journal of writes: a file for each run, with lines of JSON. See docs/formats.md."""

import json
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from smlentf.core import migrations
from smlentf.core.cache import data_folder
from smlentf.core.errors import SmlentfError
from smlentf.core.files import locked, write_text
from smlentf.core.platforms import plain, sync, sync_folder
from smlentf.core.tracks import FIELDS
from smlentf.tagfile.content import JOINER, Content
from smlentf.tagfile.pieces import Piece

FORMAT, VERSION = "smlentf-journal", 3
_DAMAGED = "line {} is damaged, so one file may keep its new tags; repair or delete that line"


class Step(msgspec.Struct, frozen=True):
    """Records how the bytes of a file changed, by its checksums and the way back."""

    old: str
    new: str
    back: str  # The pieces that make the old file from the new one, packed.

    @classmethod
    def of(cls, old: str, new: str, back: Sequence[Piece]) -> "Step":
        """Return the step between two checksums."""
        listed = [
            [each.start, each.stop] if isinstance(each, range) else each.hex() for each in back
        ]
        return cls(old, new, b64encode(zlib.compress(json.dumps(listed).encode())).decode())

    def pieces(self) -> list[Piece]:
        """Return the pieces that make the old file from the new one, unless they are damaged."""
        with suppress(ValueError, TypeError, zlib.error):
            listed = json.loads(zlib.decompress(b64decode(self.back)))
            return [
                bytes.fromhex(each) if isinstance(each, str) else range(*each) for each in listed
            ]
        return []


class Change(msgspec.Struct, omit_defaults=True):
    """Describes a change to some fields of one file. Once it is made, it has the last three."""

    path: str  # It is absolute, and not a link.
    before: dict[str, Content]
    after: dict[str, Content]
    audio: str = ""
    added_tags: list[str] = []  # The tags that the file did not have before, such as `id3`.
    step: Step | None = None

    def __post_init__(self) -> None:
        if not self.before.keys() == self.after.keys() <= set(FIELDS):
            raise ValueError("its fields are not known")

    @classmethod
    def between(cls, path: str, old: dict[str, Content], new: dict[str, Content]) -> "Change":
        """Return the change to those of a file's fields that differ."""
        names = [name for name in sorted(new) if not new[name].is_like(old[name])]
        return cls(path, {name: old[name] for name in names}, {name: new[name] for name in names})

    def rows(self) -> list[tuple[str, str, str, str]]:
        """Return the path, the field and its text before and after, for each field."""
        path = plain(self.path)
        return [
            (path, name, JOINER.join(self.before[name].values), JOINER.join(after.values))
            for name, after in self.after.items()
        ]


@dataclass
class WriteRun:
    """Holds what one journal says."""

    id: int
    time: str = "?"
    model: str = "?"
    keep_time: bool = False
    undoes: int | None = None  # The run that it took back, if it is an undo.
    changes: dict[str, Change] = field(default_factory=dict)  # By path.
    restored: set[str] = field(default_factory=set)  # The paths that `undo` has finished.
    is_undone: bool = False  # Whether `undo` has been through it, even if it left some files.
    undone_at: int = 0  # When that was, in nanoseconds.
    problems: list[str] = field(default_factory=list)  # Why it cannot be undone in full.
    cut_lines: list[int] = field(default_factory=list)

    @property
    def standing(self) -> list[Change]:
        """Return the changes that have not been taken back."""
        return [each for path, each in self.changes.items() if path not in self.restored]

    @property
    def state(self) -> str:
        """Say how far it has been undone: `yes`, `in part`, or nothing."""
        if self.is_undone and not (self.standing or self.problems):
            return "yes"
        return "in part" if self.is_undone or self.restored else ""


def journal_folder() -> Path:
    """Return where the journals are. It is not in the cache, which is safe to delete."""
    return data_folder() / "journal"


@contextmanager
def sole_writer() -> Iterator[None]:
    """Hold the lock that lets one process at a time change tags."""
    journal_folder().mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(locked(journal_folder() / "lock", wait=False))
        except BlockingIOError:
            raise SmlentfError("Another smlentf is writing tags; wait for it to end.") from None
        yield


def _change(line: dict[str, Any]) -> Change:
    """Read the line of one file."""
    sides = {
        side: {name: migrations.journal_content(each) for name, each in line[side].items()}
        for side in ("before", "after")
    }
    return msgspec.convert(line | sides, Change)


def _is_cut_short(error: Exception) -> bool:
    """Tell whether a line was good JSON up to its end, or up to an unfinished word."""
    if not isinstance(error, json.JSONDecodeError) or error.doc[0] != "{":
        return False
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc) - len("u0000")


def _take_line(run: WriteRun, line: dict[str, Any]) -> None:
    if "format" in line:
        run.time, run.model = str(line["time"]), str(line["model"])
        run.keep_time = bool(line.get("keep_time"))
        run.undoes = msgspec.convert(line.get("undoes"), int | None)
    elif "path" in line:
        run.changes[line["path"]] = _change(line)
    elif "failed" in line:
        run.changes.pop(line["failed"], None)
    elif "restored" in line:
        run.restored.add(line["restored"])
    elif "standing" in line:
        run.restored.discard(line["standing"])
    elif not migrations.is_outdated_line(line):
        run.is_undone, run.undone_at = bool(line["undone"]), int(line.get("at", 0))


@dataclass(frozen=True)
class Journal:
    """Appends to the journal of one run, and reads it."""

    path: Path

    @classmethod
    def begin(cls, model: str, keep_time: bool, undoes: int | None = None) -> "Journal":
        """Start a journal under the next number. Only the sole writer may call this."""
        number = 1 + max((each.id for each in journals()), default=0)
        path = journal_folder() / f"{number}.jsonl"
        header = {"format": FORMAT, "version": VERSION, "time": time.strftime("%Y-%m-%d %H:%M:%S")}
        header |= {"model": model, "keep_time": keep_time, "undoes": undoes}
        write_text(path, json.dumps(header))
        sync_folder(path.parent)  # Its name must outlast a power cut too.
        return cls(path)

    @property
    def id(self) -> int:
        """Return the number of its run."""
        return int(self.path.stem)

    def append(self, line: object) -> None:
        """Add a line. It starts with its break, so that one which was cut short harms no other."""
        try:
            with self.path.open("a", encoding="ascii", newline="") as file:
                file.write(f"\n{json.dumps(msgspec.to_builtins(line))}")
                file.flush()
                sync(file.fileno())
        except OSError as error:
            raise SmlentfError(
                f"{self.path}: the journal cannot be written ({error.strerror}), so no more files "
                "are changed; make room there, and run the command again."
            ) from None

    def read(self) -> WriteRun:
        """Read as much of it as can be read, and list what cannot."""
        run, lines = WriteRun(self.id), self.path.read_bytes().splitlines()
        for number, text in ((at, each) for at, each in enumerate(lines, 1) if each.strip()):
            try:
                line = json.loads(text)
                if line.get("version", VERSION) > VERSION:
                    run.problems = ["is from a newer smlentf; upgrade smlentf"]
                    break
                # A kill or a full disk can cut a line short, but the run then writes no more files.
                if run.cut_lines and "path" in line and line["path"] not in run.changes:
                    run.problems.append(_DAMAGED.format(run.cut_lines.pop()))
                _take_line(run, line)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                if number > 1 and _is_cut_short(error):
                    run.cut_lines.append(number)
                else:
                    run.problems.append(_DAMAGED.format(number))
        return run


def journals() -> list[Journal]:
    """List the journals, the oldest first."""
    found = (Journal(path) for path in journal_folder().glob("*.jsonl") if path.stem.isdecimal())
    return sorted(found, key=lambda each: each.id)
