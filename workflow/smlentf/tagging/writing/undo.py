"""Take back a run, in the files that still have the bytes that it left."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec.structs import replace

from smlentf.core.errors import AudioError, Failure, SmlentfError
from smlentf.core.settings import Settings
from smlentf.tagfile.content import Content
from smlentf.tagfile.file import TaggedFile, open_tags
from smlentf.tagfile.journal import Change, WriteRun, journal_folder, journals, sole_writer
from smlentf.tagfile.pieces import checksum
from smlentf.tagfile.words import Held
from smlentf.tagging.writing.files import editor_of
from smlentf.tagging.writing.moved import MovedFiles
from smlentf.tagging.writing.planned import edited
from smlentf.tagging.writing.rewrite import Rewriter


def _held(content: Content) -> Held:
    return Held.of(content.values, content.mark, "auto")


def _without_our_values(file: TaggedFile, name: str, before: Content, after: Content) -> Content:
    """Return a field without what a run put there. All that the owner has done since then stays."""
    now, editor = file.tags.fields[name], editor_of(file, name, Settings())
    if now.is_like(after) and all(at.partition("/")[0] in file.blocks for at in before.places):
        return before
    held, left = _held(now), _held(after)
    # Another program may have saved the same words in other places, or joined them in another way.
    if (held.words, held.owners_text, now.mark) == (left.words, left.owners_text, after.mark):
        return replace(editor.with_values(now, before.values), mark=before.mark)
    added = [word for word in held.guesses if word in left.guesses and word not in before.mark.tags]
    return editor.changed(now, held, edited(held, without=added)) if added else now


class Undoing:
    """Takes back one run, as a run of its own, so that it can be taken back in turn.

    By default, that is the last write that no undo has been through. `folders` are searched for
    files that have moved. `force` also changes the files that have been saved since.
    """

    def __init__(
        self,
        number: int | None,
        folders: Sequence[Path] = (),
        force: bool = False,
        dry_run: bool = False,
    ) -> None:
        self._journals = {each.id: each for each in journals()}
        self._runs = {number: each.read() for number, each in self._journals.items()}
        self.run = self._chosen(number, goes_on=force or bool(folders))
        self.folders, self.force, self.dry_run = folders, force, dry_run
        self._moved = MovedFiles(self.run, folders)
        self._rewriter = Rewriter(
            f"undo of {self.run.id}", self.run.keep_time, dry_run, self.run.id
        )
        self._last_to_leave = {  # The last run that left each checksum.
            change.step.new: run.id
            for run in self._runs.values()
            for change in run.standing
            if change.step and run.id > self.run.id and run.undoes is None
        }
        self._waits = False  # Whether a later run has to be undone first.
        self.saved_since: list[Failure] = []  # `force` would change these files.
        self.left_alone: list[Failure] = []  # Each is a file, and why it or a field of it stays.
        self.missing: list[Failure] = []
        self.failures: list[Failure] = []  # These could not be written, so the run stays open.

    def _chosen(self, number: int | None, goes_on: bool) -> WriteRun:
        """Return the run to undo. An option for files that were left `goes_on` with their run."""
        if number is not None:
            if number not in self._runs:
                raise SmlentfError(f"There is no run {number}; `smlentf undo --list` shows them.")
            return self._runs[number]
        writes = [run for run in self._runs.values() if run.undoes is None]
        writes = [run for run in writes if run.changes or run.problems]
        pending = next((run for run in reversed(writes) if not run.is_undone), None)
        passed = [run for run in writes if pending is None or run.id > pending.id]
        last = max(passed, key=lambda run: run.undone_at, default=None)
        if goes_on and last and last.standing:
            return last
        if pending is None:
            raise SmlentfError(f"There is nothing to undo; the journal is in {journal_folder()}.")
        return pending

    @property
    def id(self) -> int | None:
        """Return the number of this undo's own run, if it has changed any file."""
        journal = self._rewriter.journal
        return journal.id if journal and journal.read().changes else None

    def _note(self, number: int, line: dict[str, object]) -> None:
        if not self.dry_run:
            self._journals[number].append(line)

    def _restore_fields(self, change: Change, path: str) -> Change | None:
        with open_tags(path) as file:
            now = file.tags.fields
            back = {
                name: _without_our_values(file, name, change.before[name], after)
                for name, after in change.after.items()
            }
        for name, content in back.items():
            if set(_held(content).words) != set(_held(change.before[name]).words):
                why = f"its {name} has been edited since, and keeps what was put there"
                self.left_alone.append(Failure(path, why))
        reversal = Change.between(path, now, back)
        return self._rewriter.change_fields(reversal, change.added_tags) if reversal.after else None

    def _restore(self, change: Change, path: str) -> Iterator[Change]:
        """Take back the change to one file if that is safe, and yield what that does to it."""
        self._rewriter.clear_up(path)
        with open_tags(path) as file:
            now, fields = checksum(file.data), file.tags.fields
        if change.step:
            is_as_left, is_as_before = now == change.step.new, now == change.step.old
        else:  # Version 1 of the journal has no checksums, so the fields must tell.
            is_as_left, is_as_before = (
                all(fields[name].mark == own.mark for name, own in side.items())
                and all({*fields[name].values} >= {*own.values} for name, own in side.items())
                for side in (change.after, change.before)
            )
        if is_as_left and change.step:
            yield self._rewriter.restore_bytes(path, change)
        elif is_as_left or (self.force and not is_as_before):
            yield from filter(None, [self._restore_fields(change, path)])
        elif later := not is_as_before and self._last_to_leave.get(now):
            why = f"run {later} has changed it since, so it is left alone; undo that run first"
            self.left_alone.append(Failure(path, why))
            self._waits |= not self._runs[later].is_undone
            return
        elif not is_as_before:
            self.saved_since.append(Failure(path, "has been saved since, and is left alone"))
            return
        self._note(self.run.id, {"restored": change.path})

    def _finish(self) -> None:
        """Note that the run is undone. If it was an undo, what it took back stands again."""
        run, is_undone = self.run, True
        self._note(run.id, {"undone": True, "at": time.time_ns()})
        files = {name for each in run.changes.values() for name in (each.path, each.audio) if name}
        while run.undoes in self._runs and run.undoes < run.id:
            run, is_undone = self._runs[run.undoes], not is_undone
            for change in run.changes.values():
                if change.path in files or change.audio in files:
                    self._note(run.id, {"restored" if is_undone else "standing": change.path})
            self._note(run.id, {"undone": is_undone})

    def changes(self) -> Iterator[Change]:
        """Undo the run file by file, and yield each change."""
        journal = os.fspath(self._journals[self.run.id].path)
        with nullcontext() if self.dry_run else sole_writer():
            for change in self.run.standing:
                try:
                    path = self._moved.find(change)
                except AudioError as cause:
                    self.missing.append(Failure(change.path, str(cause)))
                    continue
                try:
                    yield from self._restore(change, path)
                except AudioError as cause:
                    self.failures.append(Failure(path, str(cause)))
            if not (self.failures or self._waits or self.run.is_undone):
                self._finish()
        self.failures += [Failure(journal, problem) for problem in self.run.problems]
