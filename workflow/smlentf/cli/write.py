"""Print what `smlentf tag --write` and `smlentf undo` change."""

import csv
import json
import logging
import sys
from collections.abc import Iterable

from rich.text import Text

from smlentf.cli.common import console, plain, print_table
from smlentf.io.tags.journal import Change, journals
from smlentf.tagging.undo import Undoing

log = logging.getLogger(__name__)
_COLUMNS = ("path", "field", "before", "after")


def _show(changes: Iterable[Change], output: str) -> int:
    """Returns the number of files."""
    files, table, listed, out = 0, csv.writer(sys.stdout, lineterminator="\n"), [], console()
    if output == "csv":
        table.writerow(_COLUMNS)
    for path, before, after in changes:
        files += 1
        rows = [
            (path, name, "; ".join(before[name][0]), "; ".join(after[name][0])) for name in after
        ]
        if output == "csv":
            table.writerows(rows)
        elif output == "json":
            listed += [dict(zip(_COLUMNS, row)) for row in rows]
        else:
            lines = [
                plain(f"  {name}: {old or '(blank)'} -> {new or '(blank)'}")
                for _, name, old, new in rows
            ]
            out.print(Text("\n").join([plain(path, "bold"), *lines]), soft_wrap=True)
    if output == "json":
        print(json.dumps(listed, indent=1))
    return files


def show_writing(changes: Iterable[Change], output: str, dry_run: bool) -> None:
    if not (files := _show(changes, output)):
        log.info("No file is changed. Only a blank field gets tags, and only those sure enough.")
    elif dry_run:
        log.info("%d file(s) would be changed. Without --dry-run, they are.", files)
    else:
        log.info("Changed %d file(s). `smlentf undo` takes that back.", files)


def show_undoing(undoing: Undoing) -> None:
    files = _show(undoing.run(), "table")
    for path, field in undoing.changed_since:
        log.warning("%s: its %s has changed since, and is left alone.", path, field)
    log.info("Undid run %d in %d file(s).", undoing.journal.id, files)
    if undoing.failures:
        log.info("Once the others are mended, `smlentf undo %d` tries again.", undoing.journal.id)


def show_runs() -> None:
    runs = [each.read() for each in journals()]
    if not runs:
        log.info("No tags have been written.")
        return
    rows = (
        [str(run.id), run.time, str(len(run.changes)), "yes" if run.is_undone else "", run.model]
        for run in runs
    )
    print_table(["ID", "Time", "Files", "Undone", "Model"], rows, text_columns=(1, 3, 4))
