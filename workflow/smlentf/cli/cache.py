"""Print what `smlentf cache` found."""

import logging
import sys

import typer
from rich.filesize import decimal

from smlentf.cli.printer import Styled, Table, print_lines, print_table
from smlentf.core.errors import some
from smlentf.io.cache import cache_folder
from smlentf.library.prune import Usage

log = logging.getLogger(__name__)


def folders_to_keep(missing: list[str]) -> list[str]:
    """Ask whether some missing folders are gone for good. With nobody to ask, they are not."""
    if not missing:
        return []
    log.info("These folders are missing, perhaps on an unplugged drive: %s.", some(missing))
    if sys.stdin.isatty() and typer.confirm("Remove the analyses of their music too?", err=True):
        return []
    log.info("The analyses of their music are kept; --force removes them.")
    return missing


def show(rows: list[Usage], before_pruning: list[Usage] | None) -> None:
    total = Usage("total", sum(row.files for row in rows), sum(row.size for row in rows))
    print_lines(Styled(str(cache_folder()), "bold"))
    cells = ([row.what, f"{row.files:,}", decimal(row.size)] for row in (*rows, total))
    print_table(Table(["Holds", "Files", "Size"], cells, text_columns=(0,)))
    if before_pruning is not None:
        freed = sum(row.size for row in before_pruning) - total.size
        print_lines(f"Pruning freed {decimal(max(freed, 0))}.")
