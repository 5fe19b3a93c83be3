"""The results folder: one run at a time, and one collection."""

import os
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import PRESETS, Settings
from smlentf.io.files import write_text
from smlentf.io.guard import Output, guard, starts_with
from smlentf.systems import registry
from smlentf.systems.configure import input_files

_FIGURES = ("figure1", "rare_tags", "reliability", "lambda_sweep")
_RESULTS = (
    *(f"{name}.csv" for name in ("summary", "tags", "suggestions", "comparisons", "left_out")),
    *(f"{name}.{suffix}" for name in _FIGURES for suffix in ("csv", "pdf", "png")),
    *(f"table{number}.{suffix}" for number in (1, 2) for suffix in ("csv", "md", "tex")),
    *(f"metrics/{name}.parquet" for name in ("folds", "tags", "reliability")),
    *("report.html", "model.smlentf", "metrics/about.json", "scores/*/fold*.parquet"),
)
_MARK = "work/collection.txt"
FORCE = "SMLENTF_FORCE"
"""The variable by which the launcher passes --force on."""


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


def _owner(settings: Settings) -> str:
    """The collection's name. A path is relative, so that a project can be moved as a whole."""
    folder, name = settings.results_folder, settings.collection
    return name if name in PRESETS else os.path.relpath(Path(name).resolve(), folder.resolve())


def _result_patterns(settings: Settings) -> list[str]:
    tables = [f"features/{name}.parquet" for name in registry.names("features")]
    return [*_RESULTS, *tables, *(["demo/*"] if settings.preset == "demo" else [])]


def _holds_results(folder: Path) -> bool:
    summary = folder / "summary.csv"
    return any((folder / name).exists() for name in (_MARK, "work/dataset.parquet")) or (
        summary.is_file() and starts_with("system,k,precision,precision_se,")(summary)
    )


def check(settings: Settings, inputs: Iterable[str | Path] = (), force: bool = False) -> None:
    """Refuse to replace an input, the user's own files, or another collection's results."""
    folder = settings.results_folder
    ours = _holds_results(folder)

    def is_ours(path: Path) -> bool:
        return ours or (path.name == "model.smlentf" and zipfile.is_zipfile(path))

    outputs = [
        Output(path, "a result", is_ours, "choose another folder")
        for pattern in _result_patterns(settings)
        for path in sorted(folder.glob(pattern))
    ]
    guard(outputs, (*input_files(settings), *inputs), force)
    mark = folder / _MARK
    if (
        not force
        and mark.exists()
        and (other := os.fsdecode(mark.read_bytes())) != _owner(settings)
    ):
        other = other if other in PRESETS else os.path.normpath(folder.resolve() / other)
        raise SmlentfError(
            f"{folder}: holds the results of {other}; choose another folder. "
            f"If the table was only renamed, delete {mark}."
        )


def _is_cut(path: Path) -> bool:
    if path.suffix == ".npz":
        return not zipfile.is_zipfile(path)
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return file.read() != b"PAR1"


def remove_cut_files(settings: Settings) -> None:
    """So that Snakemake makes them again. Other damage is found by the job that reads it."""
    folder = settings.results_folder
    if (folder / _MARK).exists():
        check(settings, force=True)  # An input is never removed.
        made = ("work/shards/*/*.npz", "work/graphs/*.npz", "work/embeddings/*/*.npz")
        tables = [pattern for pattern in _result_patterns(settings) if pattern.endswith(".parquet")]
        for pattern in (*made, "work/dataset.parquet", *tables):
            for path in filter(_is_cut, folder.glob(pattern)):
                path.unlink()


def begin(settings: Settings) -> None:
    folder = settings.results_folder
    check(settings, force=FORCE in os.environ)
    write_text(folder / _MARK, _owner(settings))
    shutil.rmtree(folder / "work/errors", ignore_errors=True)
    (folder / "work/errors").mkdir()
    (folder / "logs").mkdir(exist_ok=True)  # A scheduler opens its log there before a job starts.
    for abandoned in folder.rglob(".????????????????.partial"):
        abandoned.unlink(missing_ok=True)


def job_errors(folder: Path) -> str:
    """What the failed jobs said. Many may fail for one cause, so a few are enough."""
    messages = (path.read_text("utf-8") for path in sorted(folder.glob("work/errors/*")))
    return "\n".join(list(dict.fromkeys(messages))[:5])
