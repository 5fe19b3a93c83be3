"""Define the errors that users are meant to read."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple


class SmlentfError(Exception):
    """Reports bad input. The message names the file, the cause and the remedy."""

    def __init__(self, message: str = "", code: str = "", **fields: object) -> None:
        """Take a `code` and its `fields` too, if the review page must word it in its own way."""
        super().__init__(message)
        self.code, self.fields = code, fields


def coded(code: str, **fields: object) -> dict[str, object]:
    """Return the `extra` of a warning that the review page words in its own way."""
    return {"code": code, "fields": fields}


class AudioError(SmlentfError):
    """Reports that one recording cannot be analysed. It is a kind of `SmlentfError`."""


class NoSoundError(AudioError):
    """Reports a recording that is silent or too short, as it will be whenever it is decoded."""


class DamagedError(SmlentfError):
    """Reports that a file which smlentf made, and can make again, is no longer as written."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(
            f"{path}: is damaged; run the same command again, and the file will be made anew."
        )
        self.path = Path(path)


class Failure(NamedTuple):
    """Names a file or a track that cannot be used, with the cause and the remedy."""

    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a sentence that suggests the nearest known names, or "" if none is near."""
    by_key = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_key, n=3, cutoff=cutoff)
    return f" Did you mean {' or '.join(repr(by_key[key]) for key in nearest)}?" if nearest else ""


def some(names: Sequence[object], most: int = 5) -> str:
    """List the first few names, and say how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + rest


def printable(text: str) -> str:
    """Return the text with terminal control codes spelt out as escapes."""
    return "".join(c if c.isprintable() or c == "\u200d" else ascii(c)[1:-1] for c in text)


def describe(error: BaseException) -> str:
    """Return one message for an error from smlentf or from the operating system."""
    if isinstance(error, MemoryError):
        return "Out of memory. Free some, or use fewer cores, and run the same command again."
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        remedy = "Check the path, its permissions and the free space, then run the command again."
        return f"{where}{error.strerror or error}. {remedy}"
    return str(error)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"Warning: {message}", file=sys.stderr)


@contextmanager
def short_errors() -> Iterator[None]:
    """End the program with the message of an error that the input caused, and no traceback."""
    try:
        yield
    except (SmlentfError, OSError) as error:
        sys.exit(f"Error: {describe(error)}")


def bad_tracks_error(failures: Sequence[Failure]) -> SmlentfError:
    """Return the error that stops a run, with a line for each bad track."""
    listed = "".join(f"  {failure}\n" for failure in failures)
    return SmlentfError(
        f"{len(failures)} track(s) cannot be used:\n{listed}Repair them, or leave them out with "
        "--config skip_bad_tracks=true."
    )
