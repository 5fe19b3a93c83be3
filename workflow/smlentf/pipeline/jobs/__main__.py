"""Run one job: python __main__.py MODULE --log FILE [--NAME FILE...]..., with JSON on stdin.

The JSON's `arguments`, and the files, become the arguments of the module's `run`.
"""

import gc
import json
import logging
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any


def _files(arguments: list[str], annotations: dict[str, Any]) -> dict[str, Any]:
    lists: dict[str, list[Path]] = {}
    for argument in arguments:
        if argument.startswith("--"):
            current = lists[argument[2:]] = []
        else:
            current.append(Path(argument))
    return {
        name: paths if annotations.get(name) == list[Path] else next(iter(paths), None)
        for name, paths in lists.items()
    }


def _start_log(path: Path) -> None:
    """All goes to the log. Warnings also reach the terminal, and so does a long loop's progress,
    unless the run shows its own."""
    terminal, quiet = logging.StreamHandler(), "SMLENTF_PROGRESS" in os.environ
    terminal.addFilter(
        lambda record: (
            record.levelno >= logging.WARNING
            or (record.name == "smlentf.core.progress" and not quiet)
        )
    )
    start = f"{path.with_suffix('')}: ".replace("%", "%%")
    if quiet:
        start = "\r\x1b[KWarning: " if sys.stderr.isatty() else "Warning: "
    terminal.setFormatter(logging.Formatter(f"{start}%(message)s"))
    file = logging.FileHandler(path, "w", "utf-8", errors="backslashreplace")
    logging.raiseExceptions = False  # A full disk must give one error, not one a line.
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[file, terminal])
    logging.getLogger("smlentf").setLevel(logging.INFO)
    logging.captureWarnings(True)


def _run(name: str, arguments: dict[str, Any], files: list[str]) -> None:
    import msgspec

    from smlentf.core.settings import Settings

    run = import_module(f"smlentf.pipeline.jobs.{name}").run
    for key, kind in run.__annotations__.items():
        if kind is Settings:
            arguments[key] = msgspec.convert(arguments[key], Settings)
    run(**arguments, **_files(files, run.__annotations__))
    if index := sys.modules.get("smlentf.io.index"):
        index.save_index()


def _leave_error(message: str, errors: str | None) -> None:
    """The workflow shows it at its end, after Snakemake's own lines."""
    if errors:
        with suppress(OSError):
            Path(errors, os.urandom(8).hex()).write_text(message, "utf-8", "backslashreplace")
            return
    print(f"Error: {message}", file=sys.stderr)


def main() -> int:
    gc.set_threshold(1_000_000)  # Collecting while the libraries load is a sixth of a short job.
    # Import the package that this file is part of, and nothing else from the folder above it:
    # under conda, that folder may hold another environment's libraries.
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))
    import_module("smlentf")
    del sys.path[0]
    from smlentf.core.errors import DamagedError, SmlentfError, describe
    from smlentf.core.platforms import hold_to_one_thread

    hold_to_one_thread()  # So that the numbers are the same on any number of cores.
    name, _, log_path, *files = sys.argv[1:]
    order = json.load(sys.stdin)
    log, record = logging.getLogger("smlentf.pipeline.jobs"), Path(order["record"])
    try:
        _start_log(Path(log_path))
        log.info("Started %s", name)
        record.unlink(missing_ok=True)
        _run(name, order["arguments"], files)
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(order["digest"])
    except (SmlentfError, OSError, MemoryError) as error:
        log.info("%s", message := describe(error))
        if isinstance(error, DamagedError):
            error.path.unlink(missing_ok=True)  # So that the next run makes it again.
        _leave_error(message, order["errors"])
        return 1
    except Exception:
        log.error("%s", traceback.format_exc())
        return 1
    log.info("Done")
    return 0


if __name__ == "__main__":
    status = main()
    with suppress(OSError):
        logging.shutdown()
        sys.stderr.flush()
    os._exit(status)  # Tearing down the libraries would take as long as many a job.
