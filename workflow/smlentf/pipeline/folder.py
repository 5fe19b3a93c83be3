"""Keep a results folder to one run at a time, and to one collection."""

import atexit
import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path

from smlentf.core.errors import SmlentfError, warn
from smlentf.core.files import PARTIALS, locked, write_text
from smlentf.core.guard import Output, guard
from smlentf.core.settings import PRESETS, Settings
from smlentf.systems import registry
from smlentf.systems.configure import input_files
from smlentf.systems.system import table_names

_FIGURES = ("figure1", "systems", "rare_tags", "reliability", "lambda_sweep", "sweeps/*")
_TABLES = ("table1", "table2", "variants", "costs")
_RESULTS = (
    *(
        f"{name}.csv"
        for name in ("summary", "tags", "suggestions", "comparisons", "left_out", "folds")
    ),
    *(f"{name}.{suffix}" for name in _FIGURES for suffix in ("csv", "pdf", "png")),
    *(f"{name}.{suffix}" for name in _TABLES for suffix in ("csv", "md", "tex")),
    *(f"metrics/{name}.parquet" for name in ("folds", "tags", "reliability", "resamples")),
    *("report.html", "verdict.txt", "model.smlentf", "tagged.parquet", "metrics/about.json"),
    *("scores/*/fold*.parquet", "encoders/*.json"),
)
_MARK = "work/collection.txt"
SNAKEMAKE_REPORT = "snakemake-report.html"
_held = ExitStack()  # Holds the lock until the process ends, however it ends.
atexit.register(_held.close)  # While the modules that it needs are still there.


def lock(folder: Path) -> ExitStack:
    """Hold the folder until the result is closed. Snakemake's own lock would outlive a kill."""
    (folder / "work").mkdir(parents=True, exist_ok=True)
    held = ExitStack()
    try:
        if not held.enter_context(locked(folder / "work/lock", wait=False)):
            warn([f"{folder}: this file system has no locks, so start no second run in it."])
    except BlockingIOError:
        raise SmlentfError(
            f"{folder}: another run is using this folder; wait for it, or choose another."
        ) from None
    return held


def _mark(settings: Settings) -> str:
    """A preset's name; or the table's path, both from the folder and from the root."""
    if settings.preset:
        return settings.preset + settings.preset_part
    table = Path(settings.collection).resolve()
    return f"{os.path.relpath(table, settings.results_folder.resolve())}\0{table}"


def _other_owner(settings: Settings) -> str | None:
    """The collection whose results the folder holds, unless it is this one.

    The table, the folder or both may have been moved.
    """
    folder = settings.results_folder.resolve()
    if not (folder / _MARK).exists():
        return None
    mark = os.fsdecode((folder / _MARK).read_bytes())
    if mark in PRESETS or re.fullmatch(r"mtg-jamendo-\w+-\d", mark):
        return None if mark == _mark(settings) else mark
    table = Path(settings.collection).resolve()
    places = [Path(os.path.normpath(folder / path)) for path in mark.split("\0")]
    there = [place for place in places if place.exists()]
    if not settings.preset and (table in places or (not there and table.name == places[0].name)):
        return None
    return str((there or places)[-1])


def _result_patterns(settings: Settings) -> list[str]:
    names = [*registry.names("features"), *table_names(settings)]
    tables = [f"features/{name}{end}.parquet" for name in names for end in ("", "-" + "?" * 8)]
    return [*_RESULTS, *tables, *(["demo/*"] if settings.preset == "demo" else [])]


def is_result(path: str) -> bool:
    """Whether a path, taken from the results folder, would name one of its files."""
    patterns = (*_RESULTS, "features/*.parquet", "work/*.parquet", "work/*.npz")
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1000)


def _holds_results(folder: Path) -> bool:
    signs = _MARK, "work/dataset.parquet", "work/shards", "logs/render_demo.log"
    summary = folder / "summary.csv"
    return any((folder / name).exists() for name in signs) or (
        summary.is_file() and _start_of(summary).startswith(b"system,k,precision,precision_se,")
    )


def check(settings: Settings, inputs: Iterable[str | Path] = (), force: bool = False) -> None:
    """Refuse to replace an input, the user's own files, or another collection's results."""
    folder = settings.results_folder
    ours = _holds_results(folder)

    def is_ours(path: Path) -> bool:
        return ours or (path.name == "model.smlentf" and zipfile.is_zipfile(path))

    outputs = [
        Output(path, "a result", "choose another folder", is_ours)
        for pattern in _result_patterns(settings)
        for path in sorted(folder.glob(pattern))
    ]
    guard(outputs, (*input_files(settings), *inputs), force)
    if not force:
        _check_owner(settings)


def _check_owner(settings: Settings) -> None:
    folder = settings.results_folder
    if other := _other_owner(settings):
        raise SmlentfError(
            f"{folder}: holds the results of {other}; choose another folder. "
            f"If the table was only renamed, delete {folder / _MARK}."
        )


def enter(settings: Settings) -> None:
    """Make the results folder the working folder, and note where its collection is now."""
    if cache := os.environ.get("SMLENTF_CACHE"):
        os.environ["SMLENTF_CACHE"] = str(Path(cache).absolute())
    folder = settings.results_folder
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    mark = folder / _MARK
    has_moved = mark.exists() and os.fsdecode(mark.read_bytes()) != _mark(settings)
    if has_moved and not _other_owner(settings):
        write_text(mark, _mark(settings))
    report = folder / "report.html"  # `snakemake --report` takes that name too.
    if report.is_file() and b"<title>Snakemake Report</title>" in _start_of(report):
        report.replace(folder / SNAKEMAKE_REPORT)


def check_module(settings: Settings, folder: Path) -> str:
    """Check a module's folder without writing there, and return the mark for a job to write."""
    settings = settings.changed({"results": str(folder.absolute())})
    if _holds_results(folder):  # Other jobs may be at work there, so the files are left alone.
        _check_owner(settings)
    else:
        check(settings)
    return _mark(settings)


def claim(settings: Settings, force: bool) -> None:
    """Take the folder for this run."""
    folder = settings.results_folder
    check(settings, force=force)
    _held.enter_context(lock(folder))
    write_text(folder / _MARK, _mark(settings))
    (folder / "logs").mkdir(exist_ok=True)  # A copy of the generic profile may count on it.
    for abandoned in folder.rglob(PARTIALS):
        abandoned.unlink(missing_ok=True)


def _is_cut(path: Path) -> bool:
    if path.suffix == ".npz":
        return not zipfile.is_zipfile(path)
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return file.read() != b"PAR1"


def clear_damage(settings: Settings) -> None:
    """Remove the files that a power cut has left short, so that Snakemake makes them again."""
    folder, tables = settings.results_folder, _result_patterns(settings)
    if (folder / _MARK).exists():
        made = "work/*/**/*.npz", "work/dataset.parquet", "work/*/*.parquet", *tables
        for pattern in (each for each in made if each.endswith((".npz", ".parquet"))):
            for path in filter(_is_cut, folder.glob(pattern)):
                path.unlink()
