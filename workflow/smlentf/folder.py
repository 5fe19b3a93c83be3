"""The results folder: one run at a time, and one collection."""

import os
import re
import shutil
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from smlentf.errors import SmlentfError
from smlentf.files import write_text
from smlentf.settings import PRESETS, Settings

_OUTPUTS = re.compile(
    r"(summary|tags|suggestions|comparisons|left_out|rare_tags|reliability|lambda_sweep|figure1"
    r"|table[12])\.csv|(features|metrics)/\w+\.parquet"
)


def lock(folder: Path) -> BaseFileLock:
    """Hold the folder until the result is dropped or the process ends, however it ends.

    With this lock in hand, any lock of Snakemake's must be left from a run that was killed.
    """
    (folder / "work").mkdir(parents=True, exist_ok=True)
    held = FileLock(folder / "work/lock", thread_local=False)
    try:
        held.acquire(timeout=0)
    except Timeout:
        raise SmlentfError(
            f"{folder}: another run is using this folder; wait for it, or choose another."
        ) from None
    shutil.rmtree(folder / ".snakemake/locks", ignore_errors=True)
    return held


def check_owner(settings: Settings) -> str:
    """Refuse a folder that holds another collection's results. Returns this collection's name."""
    folder, name = Path(settings["results"]), settings["collection"]
    for table in map(Path, filter(None, (name, settings["precomputed"]))):
        if _OUTPUTS.fullmatch(os.path.relpath(table.resolve(), folder.resolve())):
            raise SmlentfError(f"{table}: a result would replace it; choose another folder.")
    # Relative, so that a project's folder can be moved as a whole.
    owner = name if name in PRESETS else os.path.relpath(Path(name).resolve(), folder.resolve())
    mark = folder / "work/collection.txt"
    if mark.exists() and (previous := os.fsdecode(mark.read_bytes())) != owner:
        previous = (
            previous if previous in PRESETS else os.path.normpath(folder.resolve() / previous)
        )
        raise SmlentfError(
            f"{folder}: holds the results of {previous}; choose another folder. "
            f"If the table was only renamed, delete {mark}."
        )
    return owner


def begin(settings: Settings) -> None:
    folder = Path(settings["results"])
    write_text(folder / "work/collection.txt", check_owner(settings))
    shutil.rmtree(folder / "work/errors", ignore_errors=True)
    (folder / "work/errors").mkdir()
    (folder / "logs").mkdir(exist_ok=True)  # A scheduler opens its log there before a job starts.
    for abandoned in folder.rglob(".????????????????.partial"):
        abandoned.unlink(missing_ok=True)


def job_errors(folder: Path) -> str:
    """What the failed jobs said. Many may fail for one cause, so a few are enough."""
    messages = (path.read_text("utf-8") for path in sorted(folder.glob("work/errors/*")))
    return "\n".join(list(dict.fromkeys(messages))[:5])
