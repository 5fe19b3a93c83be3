"""The results folder: one run at a time, and one collection."""

import os
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import PRESETS, Settings
from smlentf.io.files import PARTIALS, write_text
from smlentf.io.guard import Output, guard
from smlentf.io.locks import locked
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
    *(f"metrics/{name}.parquet" for name in ("folds", "tags", "reliability")),
    *("report.html", "verdict.txt", "model.smlentf", "tagged.parquet", "metrics/about.json"),
    "scores/*/fold*.parquet",
)
_NEWER_HEADERS = {"folds": "track,repeat,fold\n", "systems": "system,k,roc_auc,"}
_MARK = "work/collection.txt"
SNAKEMAKE_REPORT = "snakemake-report.html"
FORCE = "SMLENTF_FORCE"
"""The variable by which the launcher passes --force on."""


def lock(folder: Path, warn: Callable[[str], None]) -> ExitStack:
    """Hold the folder until the result is closed or the process ends, however it ends."""
    (folder / "work").mkdir(parents=True, exist_ok=True)
    held = ExitStack()
    try:
        if not held.enter_context(locked(folder / "work/lock", wait=False)):
            warn(f"{folder}: this file system has no locks, so start no second run in this folder.")
    except BlockingIOError:
        raise SmlentfError(
            f"{folder}: another run is using this folder; wait for it, or choose another."
        ) from None
    shutil.rmtree(folder / "work/errors", ignore_errors=True)
    (folder / "work/errors").mkdir()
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


def _starts_with(path: Path, text: str) -> bool:
    with path.open("rb") as file:
        return file.read(len(text.encode())) == text.encode()


def _holds_results(folder: Path) -> bool:
    summary = folder / "summary.csv"
    return any((folder / name).exists() for name in (_MARK, "work/dataset.parquet")) or (
        summary.is_file() and _starts_with(summary, "system,k,precision,precision_se,")
    )


def _is_newer_result(path: Path) -> bool:
    """Tell whether a file is ours, though earlier releases left its name free for the user."""
    if (table := path.with_suffix(".csv")).exists():
        return _starts_with(table, _NEWER_HEADERS[path.stem])
    return (path.parent / "logs/folds.log").exists()  # Only this release and later ones write it.


def check_drawings(folder: Path, force: bool) -> None:
    """Refuse to draw over a file of the user's, among results that are otherwise ours."""
    paths = (folder / f"systems.{suffix}" for suffix in ("csv", "pdf", "png"))
    existing = filter(Path.exists, paths)
    guard([Output(path, "a result", "rename it", _is_newer_result) for path in existing], (), force)


def check(settings: Settings, inputs: Iterable[str | Path] = (), force: bool = False) -> None:
    """Refuse to replace an input, the user's own files, or another collection's results."""
    folder = settings.results_folder
    ours = _holds_results(folder)

    def is_ours(path: Path) -> bool:
        if path.parent == folder and path.stem in _NEWER_HEADERS:
            return ours and _is_newer_result(path)
        return ours or (path.name == "model.smlentf" and zipfile.is_zipfile(path))

    outputs = [
        Output(path, "a result", "choose another folder", is_ours)
        for pattern in _result_patterns(settings)
        for path in sorted(folder.glob(pattern))
    ]
    guard(outputs, (*input_files(settings), *inputs), force)
    if not force and (other := _other_owner(settings)):
        raise SmlentfError(
            f"{folder}: holds the results of {other}; choose another folder. "
            f"If the table was only renamed, delete {folder / _MARK}."
        )


def _is_cut(path: Path) -> bool:
    if path.suffix == ".npz":
        return not zipfile.is_zipfile(path)
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return file.read() != b"PAR1"


def _clear_damage(settings: Settings) -> None:
    """So that Snakemake makes those files again. Other damage is found by the job that reads it."""
    folder = settings.results_folder
    made = (
        *(f"work/{kind}/*/*.npz" for kind in ("shards", "graphs", "embeddings")),
        *(
            "work/weights/*.npz",
            "work/dataset.parquet",
            "work/repeats/*.parquet",
            "work/tagged/*.parquet",
        ),
        *(pattern for pattern in _result_patterns(settings) if pattern.endswith(".parquet")),
    )
    for pattern in made:
        for path in filter(_is_cut, folder.glob(pattern)):
            path.unlink()
    report = folder / "report.html"  # `snakemake --report` takes that name too.
    if report.is_file():
        with report.open("rb") as file:
            if b"<title>Snakemake Report</title>" in file.read(1000):
                report.replace(folder / SNAKEMAKE_REPORT)


def begin(settings: Settings) -> None:
    """After `check`, and with the lock held."""
    folder = settings.results_folder
    if (folder / _MARK).exists():
        _clear_damage(settings)
    write_text(folder / _MARK, _mark(settings))
    (folder / "logs").mkdir(exist_ok=True)
    for abandoned in folder.rglob(PARTIALS):
        abandoned.unlink(missing_ok=True)


def job_errors(folder: Path) -> str:
    """What the failed jobs said. Many may fail for one cause, so a few are enough."""
    messages = (path.read_text("utf-8") for path in sorted(folder.glob("work/errors/*")))
    return "\n".join(list(dict.fromkeys(messages))[:5])
