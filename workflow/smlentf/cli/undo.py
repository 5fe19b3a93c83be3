"""Define `smlentf undo`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from smlentf.cli.options import (
    flag,
)


def undo(
    number: Annotated[
        int | None,
        Argument(
            metavar="ID",
            help="The run to undo, which may itself be an undo. By default, each `undo` goes one "
            "write further back.",
        ),
    ] = None,
    folders: Annotated[
        list[Path] | None,
        Option(
            "--in", metavar="FOLDER", help="Look here for files that have moved. You may repeat it."
        ),
    ] = None,
    only_list: Annotated[bool, flag("--list", help="List the runs, and change nothing.")] = False,
    dry_run: Annotated[bool, flag("--dry-run", help="Show each change without making it.")] = False,
    force: Annotated[
        bool,
        flag("--force", help="Also take smlentf's values out of files that have been saved since."),
    ] = False,
) -> None:
    """Take back what a run of `tag --write` changed."""
    from smlentf.cli import common
    from smlentf.cli.write import show_runs, show_undoing
    from smlentf.tagging.writing.undo import Undoing

    if only_list:
        show_runs()
        return
    show_undoing(undoing := Undoing(number, folders or (), force, dry_run))
    raise typer.Exit(common.report_failures(undoing.missing + undoing.failures))
