"""Define `smlentf cache`, and print what it finds."""

from __future__ import annotations

import logging
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from smlentf.cli.options import flag
from smlentf.cli.printer import Styled, Table, print_lines, print_table
from smlentf.core.errors import some

if TYPE_CHECKING:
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
    from smlentf.core.cache import cache_folder
    from smlentf.library.prune import Usage

    total = Usage("total", sum(row.files for row in rows), sum(row.size for row in rows))
    print_lines(Styled(str(cache_folder()), "bold"))
    cells = ([row.what, f"{row.files:,}", decimal(row.size)] for row in (*rows, total))
    print_table(Table(["Holds", "Files", "Size"], cells, text_columns=(0,)))
    if before_pruning is not None:
        freed = sum(row.size for row in before_pruning) - total.size
        print_lines(f"Pruning freed {decimal(max(freed, 0))}.")


def cache(
    prune: Annotated[
        bool,
        flag("--prune", help="Remove the analyses of files that are gone, and outdated ones."),
    ] = False,
    force: Annotated[
        bool, flag("--force", help="With --prune, do not ask about whole folders that are missing.")
    ] = False,
) -> None:
    """Show the size of the cache, which keeps the analyses of your music."""
    from smlentf.library import prune as stored

    before = None
    if prune:
        before = stored.usage()
        stored.prune([] if force else folders_to_keep(stored.missing_folders()))
    show(stored.usage(), before)
