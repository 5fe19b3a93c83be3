"""Put back the fields that a run has written."""

from collections.abc import Iterator
from contextlib import suppress

from smlentf.core.errors import AudioError, SmlentfError
from smlentf.io.tags.fields import read_tags
from smlentf.io.tags.journal import Change, Journal, journal_folder, journals, sole_writer
from smlentf.io.tags.rewrite import copy_beside
from smlentf.tagging.write import apply


class Undoing:
    """Of one run: by default, the last that has not been undone."""

    def __init__(self, number: int | None) -> None:
        self.journal = self._chosen(number)
        self.changed_since: list[tuple[str, str]] = []  # A file, and a field that is left alone.
        self.failures: list[tuple[str, str]] = []  # A file, and the cause.

    @staticmethod
    def _chosen(number: int | None) -> Journal:
        for each in reversed(journals()):
            if each.id == number or (number is None and not each.read().is_undone):
                return each
        if number is None:
            raise SmlentfError(f"There is nothing to undo; the journal is in {journal_folder()}.")
        raise SmlentfError(f"There is no run {number}; `smlentf undo --list` shows them.")

    def _reversed(self, change: Change) -> Change:
        """A field that is as it was before needs nothing: its write may have been cut off."""
        now = read_tags(change.path).fields
        names = [name for name in change.after if now[name] == change.after[name]]
        self.changed_since += [
            (change.path, name)
            for name in change.after
            if now[name] not in (change.after[name], change.before[name])
        ]
        return Change(
            change.path,
            {name: now[name] for name in names},
            {name: change.before[name] for name in names},
        )

    def run(self) -> Iterator[Change]:
        with sole_writer():
            for change in self.journal.read().changes:
                with suppress(OSError):
                    copy_beside(change.path).unlink()
                try:
                    if (back := self._reversed(change)).after:
                        apply(back)
                        yield back
                except AudioError as cause:
                    self.failures.append((change.path, str(cause)))
            self.journal.mark_undone()
