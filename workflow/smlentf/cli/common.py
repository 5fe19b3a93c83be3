"""What the commands share."""

from pathlib import Path

from smlentf.cli.printer import print_error
from smlentf.core.errors import Failure, SmlentfError
from smlentf.core.parallel import all_cores
from smlentf.core.settings import Settings
from smlentf.systems.configure import Values, parse_pairs, read_file, resolve


def given(pairs: list[str] | None, file: Path | None) -> Values:
    return {**(read_file(file) if file else {}), **parse_pairs(pairs or [])}


def settings(collection: list[str], pairs: list[str] | None, file: Path | None) -> Settings:
    return resolve({**given(pairs, file), "collection": collection})


def cores(asked: int | None) -> int:
    return asked or all_cores()


def count(top: str | None, *words: str) -> int | str | None:
    if top in (None, "all", *words):
        return top
    if not top or not top.isdecimal() or not int(top):
        raise SmlentfError(
            f"--top {top}: give a number from 1 up, or {' or '.join(['all', *words])}."
        )
    return int(top)


def learns(model: Path | None, starter: bool) -> bool:
    """Tell whether a command uses the library's own tagger."""
    if model and starter:
        raise SmlentfError("--starter means no model of yours; leave out --starter or --model.")
    return not (model or starter)


def report_failures(failures: list[Failure]) -> int:
    """Name each bad file, and return the exit status."""
    for failure in failures:
        print_error(f"{failure}.")
    return int(bool(failures))
