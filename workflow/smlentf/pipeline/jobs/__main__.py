"""Run one job: python __main__.py MODULE --log FILE [--NAME FILE...]..., with JSON on stdin.

The JSON and the files become the arguments of the module's `run`. If it takes `settings`, those
come from the run's file of resolved settings.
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
    """All goes to the log. Warnings and the progress of long loops also reach the terminal."""
    terminal = logging.StreamHandler()
    terminal.addFilter(
        lambda record: record.levelno >= logging.WARNING or record.name == "smlentf.core.progress"
    )
    terminal.setFormatter(logging.Formatter(f"{path.with_suffix('')}: %(message)s"))
    file = logging.FileHandler(path, "w", "utf-8", errors="backslashreplace")
    logging.raiseExceptions = False  # A full disk must give one error, not one a line.
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[file, terminal])
    logging.getLogger("smlentf").setLevel(logging.INFO)
    logging.captureWarnings(True)


def main() -> int:
    gc.set_threshold(1_000_000)  # Collecting while the libraries load is a sixth of a short job.
    # Import the package that this file is part of, and nothing else from the folder above it:
    # under conda, that folder may hold another environment's libraries.
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))
    import_module("smlentf")
    del sys.path[0]
    from smlentf.core.errors import DamagedError, SmlentfError, describe

    name, _, log_path, *arguments = sys.argv[1:]
    spec = json.load(sys.stdin)
    del spec["depends_on"]
    log = logging.getLogger("smlentf.pipeline.jobs")
    try:
        _start_log(Path(log_path))
        log.info("Started %s", name)
        run = import_module(f"smlentf.pipeline.jobs.{name}").run
        if "settings" in run.__annotations__:
            from smlentf.pipeline.handover import published

            spec["settings"] = published()
        run(**spec, **_files(arguments, run.__annotations__))
    except (SmlentfError, OSError, MemoryError) as error:
        log.info("%s", message := describe(error))
        if isinstance(error, DamagedError):
            error.path.unlink(missing_ok=True)  # So that the next run makes it again.
        try:  # The workflow shows it at its end, after Snakemake's own lines.
            kept = Path("work/errors", log_path.replace("/", "-"))
            kept.write_text(message, "utf-8", "backslashreplace")
        except OSError:
            print(message, file=sys.stderr)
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
