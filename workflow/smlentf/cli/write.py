"""Print what `smlentf tag --write` and `smlentf undo` change."""

import csv
import json
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from rich.text import Text

from smlentf.cli.common import console, plain, print_table
from smlentf.core import platforms
from smlentf.io.tags.journal import Change, journals
from smlentf.writing.apply import count_tags
from smlentf.writing.undo import Undoing

log = logging.getLogger(__name__)
_COLUMNS = ("path", "field", "before", "after")


def _show(changes: Iterable[Change], output: str) -> Iterator[Change]:
    """Print each change as it is made, and yield it."""
    table, listed, out = csv.writer(sys.stdout, lineterminator="\n"), [], console()
    if output == "csv":
        table.writerow(_COLUMNS)
    for change in changes:
        yield change
        rows = change.rows()
        if output == "csv":
            table.writerows(rows)
        elif output == "json":
            listed += [dict(zip(_COLUMNS, row)) for row in rows]
        else:
            lines = [
                plain(f"  {name}: {old or '(blank)'} -> {new or '(blank)'}")
                for _, name, old, new in rows
            ]
            heading = plain(platforms.plain(change.path), "bold")
            out.print(Text("\n").join([heading, *lines]), soft_wrap=True)
    if output == "json":
        print(json.dumps(listed, indent=1))


def show_writing(changes: Iterable[Change], output: str, dry_run: bool, separator: str) -> None:
    """Print the changes and their sum, which is also given if the run is interrupted."""
    files, counts = 0, Counter[str]()
    try:
        for change in _show(changes, output):
            files += 1
            counts.update(count_tags(change, separator))
    except BaseException:
        if not dry_run and files:
            log.info("Stopped after %d file(s). `smlentf undo` takes them back.", files)
        raise
    tags = "{added} tag(s) added, {changed} changed and {removed} removed".format_map(counts)
    if not files:
        log.info(
            "No file is changed. smlentf fills only blank fields, and by default only with tags "
            "that it is sure enough of."
        )
    elif dry_run:
        log.info("%d file(s) would be changed: %s. Leave out --dry-run to do that.", files, tags)
    else:
        log.info("Changed %d file(s): %s. `smlentf undo` takes that back.", files, tags)


def show_undoing(undoing: Undoing) -> None:
    """Undo a run, and print what was put back and what was not."""
    files, run = sum(1 for _ in _show(undoing.changes(), "table")), undoing.run
    for field in undoing.left_alone:
        log.warning("%s.", field)
    for number in run.cut_lines:
        log.warning(
            "Line %d of this run's journal was cut short, as by a full disk, and is skipped.",
            number,
        )
    if undoing.failures:
        log.info(
            "Restored %d file(s), but run %d is not undone yet. `smlentf undo %d` tries the rest "
            "again, and an earlier run can be undone by its own ID.",
            *(files, run.id, run.id),
        )
    elif run.is_undone and not files:
        log.info("Run %d was undone already.", run.id)
    else:
        log.info("Undid run %d in %d file(s).", run.id, files)


def show_runs() -> None:
    """Print the table of runs."""
    rows = []
    for journal in journals():
        run = journal.read()
        state = "yes" if run.is_undone else "in part" if run.restored else ""
        rows.append([str(run.id), run.time, str(len(run.changes)), state, run.model])
        for problem in run.problems:
            log.warning("%s: %s.", journal.path, problem)
    if rows:
        print_table(["ID", "Time", "Files", "Undone", "Model"], rows, text_columns=(1, 3, 4))
    else:
        log.info("No tags have been written.")
