"""Set up a job's log, its errors and its settings. Every script imports this first."""

import atexit
import gc
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

gc.set_threshold(1_000_000)  # Collecting while the libraries load is a sixth of a short job,
atexit.register(gc.freeze)  # and so is collecting them at its end.
if (Path(__file__).parents[1] / "smlentf").is_dir():  # A checkout runs its own code.
    sys.path.insert(0, str(Path(__file__).parents[1]))

import msgspec  # noqa: E402

from smlentf.core.errors import DamagedError, SmlentfError, describe  # noqa: E402
from smlentf.core.platforms import hold_to_one_thread  # noqa: E402
from smlentf.core.settings import Settings  # noqa: E402
from smlentf.core.tracks import Track  # noqa: E402

snakemake: Any = sys.modules["__main__"].snakemake
log, _LOG_FILE = logging.getLogger("smlentf.job"), snakemake.log[0]
_HAS_DISPLAY = "SMLENTF_PROGRESS" in os.environ  # Then pipeline/display.py shows the errors.


def _start_log() -> None:
    """Send everything to the log, and warnings and a long loop's progress to the terminal too."""
    terminal = logging.StreamHandler()
    terminal.addFilter(
        lambda record: (
            record.levelno >= logging.WARNING
            or (record.name == "smlentf.core.progress" and not _HAS_DISPLAY)
        )
    )
    start = _LOG_FILE.removesuffix(".log").replace("%", "%%")
    if _HAS_DISPLAY:
        start = "\r\x1b[KWarning" if sys.stderr.isatty() else "Warning"
    terminal.setFormatter(logging.Formatter(f"{start}: %(message)s"))
    file = logging.FileHandler(_LOG_FILE, "w", "utf-8", errors="backslashreplace")
    logging.raiseExceptions = False  # A full disk must give one error, not one a line.
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[file, terminal], force=True)
    logging.getLogger("smlentf").setLevel(logging.INFO)
    logging.captureWarnings(True)


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """End the log with a short message if the input was at fault, and else with a traceback."""
    if isinstance(error, DamagedError):
        error.path.unlink(missing_ok=True)  # So that the next run makes it again.
    if not isinstance(error, SmlentfError | OSError | MemoryError):
        log.log(logging.INFO if kind is KeyboardInterrupt else logging.ERROR, "", exc_info=error)
        return
    message, is_logged = f"\nError: {describe(error)}\n", False
    with suppress(OSError):
        with Path(_LOG_FILE).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(message)
        is_logged = True
    if not (is_logged and _HAS_DISPLAY):
        print(message, file=sys.stderr)


def _settings_of_run() -> Settings:
    """Return the run's settings. Only the paths of a job's own files show a module's `prefix`."""
    inside = snakemake.config["prefix"]
    results = Path(_LOG_FILE.partition(f"{inside}logs/")[0], inside).absolute()
    run = msgspec.convert(snakemake.config["settings"], Settings)
    data_dir = str(results / "demo") if run.preset == "demo" else run.data_dir
    return msgspec.structs.replace(run, results=str(results), data_dir=data_dir)


def part_settings(kind: str) -> Settings:
    """Return the settings of the part that a wildcard names, with any files that it reads."""
    paths = snakemake.config["paths"].get(f"{kind}/{snakemake.wildcards[kind]}", {})
    return settings.changed(paths | snakemake.params.get("settings", {}))


def tracks_of_batch() -> list[Track]:
    return [
        Track(name, str(settings.music_folder / path))
        for name, path in snakemake.params.paths.items()
    ]


def seed_of_repeat(values: Settings, repeat: int) -> int:
    return (values.seed + repeat) % 2**32


def repeat_and_fold() -> tuple[int, int]:
    """Return the number of the job's repeat, and that of its fold within the repeat."""
    return divmod(int(snakemake.wildcards.fold), snakemake.config["folds_per_repeat"])


def training_sample() -> tuple[int, ...]:
    """Return how many training tracks the job draws and by which seeds, if it does not use all."""
    return (*snakemake.params.sample, repeat_and_fold()[0]) if snakemake.params.sample else ()


def in_repeat(values: Settings) -> tuple[int, Settings]:
    """Return the fold's number within its repeat, and the settings with that repeat's seed."""
    repeat, fold = repeat_and_fold()
    return fold, values.changed({"seed": seed_of_repeat(values, repeat)})


sys.excepthook = _report
hold_to_one_thread()  # So that the numbers are the same on any number of cores.
_start_log()
settings = _settings_of_run()
