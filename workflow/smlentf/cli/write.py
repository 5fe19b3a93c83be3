"""Print what `smlentf tag --write` and `smlentf undo` change."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from smlentf.cli.printer import Line, Styled, Table, print_results, print_table
from smlentf.core import platforms
from smlentf.tagfile.journal import Change, journals
from smlentf.tagging.writing.rewrite import count_tags
from smlentf.tagging.writing.undo import Undoing

log = logging.getLogger(__name__)
_COLUMNS = ("path", "field", "before", "after")


def _only_the_mark(change: Change, name: str) -> str:
    """Say what changes in a field whose text stays the same."""
    before, after = change.before[name].mark, change.after[name].mark
    if not change.after[name].values and before.tags and not after.tags:
        return "open to guesses again"
    if len(before.tags) != len(after.tags):
        return "no longer a guess" if len(before.tags) > len(after.tags) else "a guess again"
    return "only its record of your answers changes"


def _paragraph(change: Change) -> list[Line]:
    lines: list[Line] = [[Styled(platforms.plain(change.path), "bold")]]
    for _, name, old, new in change.rows():
        if old == new:
            lines.append([f"  {name}: {old or '(blank)'}, {_only_the_mark(change, name)}"])
        else:
            lines.append([f"  {name}: {old or '(blank)'} -> {new or '(blank)'}"])
    return lines


def _show(changes: Iterator[Change], output: str) -> None:
    """Print each change as it is made."""
    rows = (row for change in changes for row in change.rows())
    items = (dict(zip(_COLUMNS, row)) for row in rows)
    print_results(output, table=map(_paragraph, changes), csv=chain([_COLUMNS], rows), json=items)


def show_writing(
    changes: Iterable[Change], output: str, dry_run: bool, separator: str, accepts: bool
) -> int:
    """Print the changes and their sum, even if the run is interrupted, and return their number."""
    files, counts = 0, Counter[str]()

    def counted(change: Change) -> Change:
        nonlocal files
        files += 1
        counts.update(count_tags(change, separator))
        return change

    try:
        _show(map(counted, changes), output)
    except BaseException:
        if not dry_run and files:
            log.info("Stopped after %d file(s). `smlentf undo` takes them back.", files)
        raise
    tags = "{added} tag(s) added, {changed} changed and {removed} removed".format_map(counts)
    if not files and accepts:
        log.info("No file is changed, since none of them holds a guess.")
    elif not files:
        log.info(
            "No file is changed. smlentf fills only blank fields, and by default only with tags "
            "that it is sure enough of."
        )
    elif dry_run:
        log.info("%d file(s) would be changed: %s. Leave out --dry-run to do that.", files, tags)
    else:
        log.info("Changed %d file(s): %s. `smlentf undo` takes that back.", files, tags)
    return files


def _advise(undoing: Undoing) -> None:
    """Name what an undo has left, and give the command that goes on with it."""
    number = undoing.run.id
    for file in (*undoing.saved_since, *undoing.left_alone):
        log.warning("%s.", file)
    for line in undoing.run.cut_lines:
        log.warning(
            "Line %d of this run's journal was cut short, as by a full disk, and is skipped.", line
        )
    if undoing.saved_since:
        folders = "".join(f" --in {shlex.quote(str(folder))}" for folder in undoing.folders)
        log.info(
            "%d file(s) are left alone because another program has saved them since, and you may "
            "have confirmed the guesses there. To take smlentf's values out of them, and keep "
            "whatever differs from those, run: smlentf undo %d --force%s",
            *(len(undoing.saved_since), number, folders),
        )
    if undoing.missing:
        log.info(
            "%d file(s) were not found. If they have moved, run: smlentf undo %d --in FOLDER",
            *(len(undoing.missing), number),
        )


def show_undoing(undoing: Undoing) -> None:
    """Undo a run, and print what was put back and what was not."""
    run, restored = undoing.run, list[str]()

    def noted(change: Change) -> Change:
        restored.append(change.path)
        return change

    _show(map(noted, undoing.changes()), "table")
    _advise(undoing)
    files = len(restored)
    if not (run.standing or run.problems):
        log.info("Run %d was undone already.", run.id)
    elif undoing.dry_run:
        log.info(
            "Run %d would be undone in %d file(s). Leave out --dry-run to do that.", run.id, files
        )
    elif undoing.failures:
        log.info(
            "Restored %d file(s), but run %d is not undone yet. `smlentf undo %d` tries the rest "
            "again.",
            *(files, run.id, run.id),
        )
    elif undoing.id:
        log.info(
            "Undid run %d in %d file(s). `smlentf undo %d` takes that back.",
            run.id,
            files,
            undoing.id,
        )
    else:
        log.info("No file is changed. Run %d stays as it is.", run.id)


def show_runs() -> None:
    """Print the table of runs."""
    rows = []
    for journal in journals():
        run = journal.read()
        rows.append([str(run.id), run.time, str(len(run.changes)), run.state, run.model])
        for problem in run.problems:
            log.warning("%s: %s.", journal.path, problem)
    if rows:
        print_table(Table(["ID", "Time", "Files", "Undone", "Model"], rows, (1, 3, 4)))
    else:
        log.info("No tags have been written.")
