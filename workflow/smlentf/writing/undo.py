"""Take back a run: to the same bytes if nothing else has changed a file, or else field by field."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from smlentf.core.errors import AudioError, Failure, SmlentfError
from smlentf.core.settings import Settings
from smlentf.io.tags.content import JOINER, Content
from smlentf.io.tags.file import TaggedFile, open_tags, read_tags
from smlentf.io.tags.journal import (
    UNKNOWN_PLACE,
    Change,
    Journal,
    Step,
    WriteRun,
    journal_folder,
    journals,
    sole_writer,
)
from smlentf.io.tags.pieces import Piece, checksum, composed
from smlentf.io.tags.replace import remove_leftovers
from smlentf.writing.fields import FieldEditor
from smlentf.writing.moved import MovedFiles
from smlentf.writing.rewrite import Rewriter


class _Event(NamedTuple):
    """Says that a run wrote to a file, or that it was undone there field by field."""

    step: Step
    path: str
    run: int
    is_undo: bool


def _is_same(one: Content, other: Content) -> bool:
    return one.values == other.values and one.mark.tags == other.mark.tags


def _put_back(file: TaggedFile, name: str, before: Content, after: Content) -> Content | None:
    """Return a field's content without a change, or None if someone has edited it since."""
    now = file.tags.fields[name]
    if now.is_like(after) and all(at.partition("/")[0] in file.blocks for at in before.places):
        return before
    # Another program may have saved the same tags in other places, or joined them in another way.
    editor = FieldEditor(file, name, Settings(value_separator=before.mark.separator or None))
    theirs = [editor.without_guesses(each).values for each in (before, after, now)]
    if theirs[0] == theirs[1] and now.mark.tags == after.mark.tags:  # Only guesses were changed.
        # Version 1 did not read every place, so the owner's values may be beside its guesses.
        may_differ = name == "comment" or UNKNOWN_PLACE in after.places or theirs[1] == theirs[2]
        if may_differ and editor.takes_guesses(now, after_text=True):
            return replace(editor.with_guesses(now, before.mark.tags, renew=True), mark=before.mark)
    if not _is_same(now, after):
        return None
    kept = (at for at in now.places if at.startswith("id3v1") and before.values)
    places = {at: now.places[at] for at in kept}
    held = [at for at in now.places if now.values_in(at) and not at.startswith("id3v1")]
    for place in held or file.homes(name) if before.values else ():
        places[place] = [before.values if file.has_lists(place) else [JOINER.join(before.values)]]
    return Content(places, before.mark)


class Undoing:
    """Takes back one run: by default, the last that has not been undone.

    `folders` are searched for files that have moved.
    """

    def __init__(self, number: int | None, folders: Sequence[Path] = ()) -> None:
        self._journals = {each.id: each for each in journals()}
        self._runs = [each.read() for each in self._journals.values()]
        self.run = self._chosen(number)
        self._moved = MovedFiles(self.run, folders)
        self._rewriter = Rewriter(self.run.keep_time)
        self.left_alone: list[Failure] = []  # Each is a file, and why a field stays.
        self.failures: list[Failure] = []
        self._events: defaultdict[str, list[_Event]] = defaultdict(list)  # By the new checksum.
        self._changes: defaultdict[str, list[tuple[WriteRun, Change]]] = defaultdict(list)
        for run in self._runs:
            for path, step in run.undo_steps:
                self._events[step.new].append(_Event(step, path, run.id, True))
            for change in run.changes.values():
                for key in filter(None, (change.path, change.audio)):
                    self._changes[key].append((run, change))
                if change.step:
                    self._events[change.step.new].append(
                        _Event(change.step, change.path, run.id, False)
                    )

    def _chosen(self, number: int | None) -> WriteRun:
        for run in reversed(self._runs):
            is_pending = not run.is_undone and bool(run.changes or run.problems)
            if run.id == number or (number is None and is_pending):
                return run
        if number is None:
            raise SmlentfError(f"There is nothing to undo; the journal is in {journal_folder()}.")
        raise SmlentfError(f"There is no run {number}; `smlentf undo --list` shows them.")

    @property
    def _journal(self) -> Journal:
        return self._journals[self.run.id]

    def _way_back(self, now: str, paths: Sequence[str]) -> list[Step]:
        """Return the steps back to bytes that lacked only this run, if the file ever had such."""
        steps: list[Step] = []
        written, undone = set[int](), set[int]()
        while written - undone != {self.run.id} or undone - written:
            earlier = [
                event
                for event in self._events[now]
                if (not steps or event.step.time < steps[-1].time)
                and (
                    event.path in paths
                    or not os.path.lexists(event.path)
                    or event.run == self.run.id
                )
            ]
            if not earlier:
                return []
            event = max(earlier, key=lambda each: each.step.time)
            (undone if event.is_undo else written).add(event.run)
            steps.append(event.step)
            now = event.step.old
        return steps

    def _history(self, change: Change, path: str) -> list[tuple[WriteRun, Change]]:
        """Return every run's change to the same file, the oldest first."""
        found = {
            run.id: (run, other)
            for key in (change.audio, path, change.path)
            for run, other in self._changes.get(key, ())
            if key != change.audio or not os.path.lexists(other.path)
        }
        return [found[number] for number in sorted(found)]

    def _hand_over(self, change: Change, path: str, name: str) -> bool:
        """Leave a field to the next run that changed it, which will then take back both changes."""
        for run, later in self._history(change, path):
            is_standing = not run.is_undone and later.path not in run.restored
            if run.id > self.run.id and is_standing and name in later.before:
                if not _is_same(later.before[name], change.after[name]):
                    return False
                later.before[name] = change.before[name]
                self._journals[run.id].append(later)
                why = (
                    f"run {run.id} has changed its {name} since; undo that run too, and both "
                    "changes are taken back"
                )
                self.left_alone.append(Failure(path, why))
                return True
        return False

    def _restore_fields(self, change: Change, path: str, unchanged: Step) -> None:
        """Put back each field that is still as the run left it."""
        names = [name for name in change.after if not self._hand_over(change, path, name)]
        with open_tags(path) as file:
            now, back = file.tags.fields, {}
            for name in names:
                old = _put_back(file, name, change.before[name], change.after[name])
                if old is not None:
                    back[name] = old
                # A field that is as it was before needs nothing: its write may have been cut off.
                elif not _is_same(now[name], change.before[name]):
                    self.left_alone.append(
                        Failure(path, f"its {name} has changed since, and is left alone")
                    )

        def record(made: Change) -> None:
            self._journal.append({"undoing": path, "step": made.step})

        reversal = Change(path, {name: now[name] for name in back}, back)
        if back:
            added = [tag for _, each in self._history(change, path) for tag in each.added_tags]
            self._rewriter.change_fields(reversal, record, added)
        elif len(names) < len(change.after):
            record(replace(reversal, step=unchanged))

    def _restore(self, change: Change) -> Change:
        """Take back the change to one file, and return what that did to its fields."""
        path = self._moved.find(change)
        remove_leftovers(path)
        with open_tags(path) as file:
            before, now = file.tags.fields, checksum(file.data)
            steps = self._way_back(now, (path, change.path))
            pieces: list[Piece] = [range(len(file.data))]
            unchanged = Step.now(now, now, pieces)
            for step in steps:
                pieces = composed(pieces, step.pieces())
            is_exact = bool(steps) and checksum(file.data, pieces) == steps[-1].old
        if is_exact:
            self._rewriter.change_bytes(path, pieces, now, steps[-1].old)
        else:
            self._restore_fields(change, path, unchanged)
        return Change.between(path, before, read_tags(path).fields)

    def changes(self) -> Iterator[Change]:
        """Undo the run file by file, and yield each change. It counts as undone if none fails."""
        self.failures += [
            Failure(str(self._journal.path), problem) for problem in self.run.problems
        ]
        with sole_writer():
            for change in self.run.changes.values():
                if change.path in self.run.restored:
                    continue
                try:
                    made = self._restore(change)
                except AudioError as cause:
                    self.failures.append(Failure(change.path, str(cause)))
                    continue
                self._journal.append({"restored": change.path})
                if made.after:
                    yield made
            self._rewriter.warn_of_creation_times()
            if not self.failures and not self.run.is_undone:
                self._journal.append({"undone": True})
