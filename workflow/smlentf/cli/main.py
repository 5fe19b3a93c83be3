"""The entry point: threads, messages and errors, around the commands."""

import io
import logging
import re
import sys

from smlentf.cli.app import app
from smlentf.core.errors import SmlentfError, describe, printable
from smlentf.core.platforms import collect_seldom, expanded, hold_to_one_thread, plain


def spread_config(arguments: list[str]) -> list[str]:
    """Let one --config take several pairs, as Snakemake's does."""
    spread: list[str] = []
    for at, argument in enumerate(arguments):
        if argument == "--":
            return spread + arguments[at:]
        if spread[-2:-1] == ["--config"] and re.match(r"[\w-]+=", argument) and argument[0] != "-":
            spread.append("--config")
        spread.append(argument)
    return spread


def _safe(message: str) -> str:
    message = " ".join(map(plain, message.split(" ")))
    return "\n".join(map(printable, message.split("\n")))


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = _safe(record.getMessage())
        if record.exc_info:  # A fault of ours in the review page's server.
            message += f"\n{self.formatException(record.exc_info)}"
        return f"Warning: {message}" if record.levelno >= logging.WARNING else message


def main() -> None:
    collect_seldom()
    hold_to_one_thread()  # The cores are shared out by track or by job.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain())
    logging.getLogger("smlentf").addHandler(handler)
    for name in ("core.progress", "cli", "library", "tagging"):
        logging.getLogger(f"smlentf.{name}").setLevel(logging.INFO)
    try:
        app(spread_config(expanded(sys.argv[1:])), prog_name="smlentf")
    except (SmlentfError, OSError, MemoryError) as error:
        sys.exit(f"Error: {_safe(describe(error))}")
    finally:
        if index := sys.modules.get("smlentf.library.index"):
            index.save_index()
