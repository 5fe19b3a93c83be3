"""Show what would be written, write exactly that, and undo any earlier write."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from smlentf.core.errors import Failure, SmlentfError
from smlentf.core.platforms import real_path
from smlentf.core.progress import counted
from smlentf.library.answers import load_answers
from smlentf.library.decisions import Answer
from smlentf.library.paths import is_inside
from smlentf.review.session import ReviewSession
from smlentf.tagfile.journal import Change, journals
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.writing.catalogue import Catalogue
from smlentf.tagging.writing.destination import FileOptions
from smlentf.tagging.writing.files import file_changes
from smlentf.tagging.writing.rewrite import name_of, write
from smlentf.tagging.writing.table import Filling, catalogue_of, fill_table
from smlentf.tagging.writing.undo import Undoing

Json = dict[str, Any]
_KEPT_PLANS, _LISTED_RUNS = 4, 20


class _Plan(NamedTuple):
    answers: list[Answer]  # Those that it was made with.
    changes: list[Change]
    filling: Filling | None
    tagger: str  # Its name in the journal.


class Applier:
    """Keeps each tab's plan under a number, until anything is written. Use it in one thread."""

    def __init__(self, session: ReviewSession) -> None:
        self._session, self._numbers = session, count(1)
        self._plans: dict[int, _Plan] = {}
        self.outcome: Json = {}  # Of the last write or undo, for a page that has been reloaded.
        self._answers_then: list[Answer] = []

    def _new_table(self, catalogue: Catalogue) -> Path:
        """Return a name that is free, since an earlier table may have been corrected by hand."""
        table = self._session.sources[0]
        endings = (f".tagged{f'-{n}' * (n > 1)}{catalogue.suffix}" for n in count(1))
        paths = (table.with_name(table.stem + ending) for ending in endings)
        return next(path for path in paths if not os.path.lexists(path))

    def plan(self, field: str | None) -> Json:
        """Work out what `apply` would write, and return its number, its rows and the failures."""
        session, rows = self._session, list[Sequence[str]]()
        session.read_again()  # Another program may have changed some tags.
        tagger = session.tagger(reads_again=True)
        failures, filling, changes = tagger.library.failures, None, []
        if session.is_table:
            out = self._new_table(catalogue := catalogue_of(tagger))
            rows += (filling := fill_table(tagger, catalogue, out, TagOptions())).rows()
        else:
            planned = file_changes(tagger, TagOptions(), FileOptions(field))
            changes = list(write(planned, "", failures, dry_run=True))
            rows += (row for change in changes for row in change.rows())
        if tagger.library.answers != self._answers_then:
            self.outcome = {}  # It would be taken for the outcome of this list.
        number = next(self._numbers)
        self._plans[number] = _Plan(tagger.library.answers, changes, filling, name_of(tagger.model))
        self._plans.pop(number - _KEPT_PLANS, None)
        table = filling.path.name if filling else ""
        return {"plan": number, "rows": rows, "failures": failures, "table": table}

    def apply(self, number: int) -> Json:
        """Write exactly what one plan showed, and return what came of it."""
        if (plan := self._plans.get(number)) is None:
            raise SmlentfError("This list is out of date, so nothing was written. Make it again.")
        if load_answers(self._session.settings()) != plan.answers:
            raise SmlentfError("There are newer answers than this list, so nothing was written.")
        self._plans.clear()
        self._answers_then = plan.answers
        if plan.filling:
            plan.filling.write()
            self.outcome = {"saved": str(plan.filling.path)}
        else:
            failures: list[Failure] = []
            changes = counted(plan.changes, len(plan.changes))
            changed = len(list(write(changes, plan.tagger, failures)))
            self.outcome = {"changed": changed, "failures": failures}
            self._session.read_again()
        return self.outcome

    def undo(self, run: int) -> Json:
        """Take back one write, and return what came of it."""
        self._plans.clear()
        undoing = Undoing(run, [source for source in self._session.sources if source.is_dir()])
        restored = len(list(counted(undoing.changes(), len(undoing.run.changes))))
        remedy = f"`smlentf undo {run} --force` takes smlentf's values out of it"
        saved = [Failure(name, f"{cause}; {remedy}") for name, cause in undoing.saved_since]
        failures = [*undoing.failures, *undoing.missing, *saved, *undoing.left_alone]
        self.outcome = {"restored": restored, "failures": failures}
        self._session.read_again()
        return self.outcome

    def earlier_writes(self) -> list[Json]:
        """List the last runs that changed any of the library's files, the newest first."""
        library, found = self._session.view.snapshot.library, list[Json]()
        paths, audio = {track.path for track in library.tracks}, set(library.recordings) - {""}
        folders = [Path(real_path(each)) for each in self._session.sources]

        def is_ours(change: Change) -> bool:
            has_moved = change.audio in audio and not os.path.lexists(change.path)
            is_below = any(is_inside(change.path, folder) for folder in folders)
            return change.path in paths or is_below or has_moved

        for journal in reversed(journals()):
            run = journal.read()
            if run.undoes is None and any(map(is_ours, run.changes.values())):
                state = {"yes": "undone", "in part": "partly undone", "": ""}[run.state]
                found.append(
                    {"run": run.id, "time": run.time, "files": len(run.changes), "state": state}
                )
            if len(found) == _LISTED_RUNS:
                break
        return found
