"""Show what a write or an undo would do, and then do exactly that."""

import logging
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from smlentf.core.errors import AudioError, Failure, SmlentfError
from smlentf.core.files import digest, identity
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.core.progress import counted
from smlentf.core.tracks import Track
from smlentf.library.answers import load_answers
from smlentf.library.index import file_tags
from smlentf.library.library import Library
from smlentf.library.paths import is_inside
from smlentf.review.changes import PAGE, ChangeList, Shown, group_of
from smlentf.review.session import ReviewSession
from smlentf.review.snapshot import ScoredTagger, keys_of
from smlentf.tagfile.content import Mark
from smlentf.tagfile.file import read_tags
from smlentf.tagfile.journal import Change, Journal, journals
from smlentf.tagfile.replace import check_writable
from smlentf.tagfile.words import Held
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.search.rows import SearchRows
from smlentf.tagging.writing.catalogue import Catalogue
from smlentf.tagging.writing.destination import Destination, FileOptions, Files
from smlentf.tagging.writing.files import changes_of
from smlentf.tagging.writing.left_out import LeftOut, key_of
from smlentf.tagging.writing.plan import default_options, plan
from smlentf.tagging.writing.planned import Planned
from smlentf.tagging.writing.rewrite import count_tags, name_of, write
from smlentf.tagging.writing.table import catalogue_of, fill_table
from smlentf.tagging.writing.undo import Undoing

log = logging.getLogger(__name__)
Json = dict[str, Any]
_KEPT_LISTS, _LISTED_RUNS, _NAMED_WORDS = 6, 20, 4
_TRACKS_AT_FIRST, _SECONDS_AT_FIRST = 200, 0.7


class _Preview(NamedTuple):
    """Holds a list of changes. It can be written only if it has the tagger that made it."""

    changes: ChangeList
    tagger: Tagger | None = None
    destination: Destination | None = None
    is_undo: bool = False


def _can_be_written(planned: Planned, library: Library) -> bool:
    """Tell whether a file can take tags, and add it to the library's failures if it cannot."""
    try:
        if file_tags(planned.track.path) is None:
            read_tags(planned.track.path)  # This gives the cause.
        check_writable(real_path(planned.track.path))
    except (AudioError, OSError) as cause:
        library.fail(planned.track, getattr(cause, "strerror", None) or str(cause))
        return False
    return True


def _as_planned(change: Change, track: Track) -> Planned:
    before, after = (
        {name: Held.of(each.values, each.mark, "auto") for name, each in side.items()}
        for side in (change.before, change.after)
    )
    return Planned(track, before, before, after)


@lru_cache(4 * _LISTED_RUNS)
def _summary(journal: Journal, _version: object) -> tuple[list[Change], Json]:
    """Return a write's changes, and what they did in all."""
    run, counts, words = journal.read(), Counter[str](), Counter[str]()
    if run.undoes is not None:
        return [], {}
    for change in run.changes.values():
        counts += count_tags(change, "auto")
        planned = _as_planned(change, Track(""))
        for name, held in planned.after.items():
            words.update(set(held.words).difference(planned.before[name].words))
    return [replace(change, step=None) for change in run.changes.values()], {
        "run": run.id,
        "time": run.time,
        "files": len(run.changes),
        "tagger": Path(run.model).name,
        "tags": counts,
        "words": [word for word, _ in words.most_common(_NAMED_WORDS)],
        "state": {"yes": "undone", "in part": "partly undone", "": ""}[run.state],
    }


def _left_by(undoing: Undoing) -> list[Failure]:
    remedy = f"`smlentf undo {undoing.run.id} --force` takes smlentf's values out of it"
    saved = [Failure(name, f"{cause}; {remedy}") for name, cause in undoing.saved_since]
    missing = [Failure(name, "is no longer in this library") for name, _ in undoing.missing]
    return [*undoing.failures, *missing, *saved, *undoing.left_alone]


class Applier:
    """Keeps each tab's list of changes under a number, until anything is written."""

    def __init__(self, session: ReviewSession) -> None:
        self._session, self._numbers = session, count(1)
        self._previews: dict[int, _Preview] = {}
        self.outcome: Json = {}  # Of the last write or undo, for a page that has been reloaded.
        self._answers_then: object = []

    def _keep(self, preview: _Preview) -> int:
        self._previews[number := next(self._numbers)] = preview
        self._previews.pop(number - _KEPT_LISTS, None)
        return number

    def _preview(self, number: int) -> _Preview:
        if (preview := self._previews.get(number)) is None:
            raise SmlentfError("This list is out of date. Make it again.", "out_of_date")
        return preview

    def _new_table(self, catalogue: Catalogue) -> Path:
        """Return a name that is free, since an earlier table may have been corrected by hand."""
        table = self._session.sources[0]
        endings = (f".tagged{f'-{n}' * (n > 1)}{catalogue.suffix}" for n in count(1))
        paths = (table.with_name(table.stem + ending) for ending in endings)
        return next(path for path in paths if not os.path.lexists(path))

    def first_page(self, field: str | None) -> int:
        """Plan the first albums from what is in memory, to be shown until `plan` has ended."""
        snapshot, tagger = self._session.view.snapshot, self._session.tagger()
        library, scored = snapshot.library, snapshot.from_stored_scores(tagger)
        destination = snapshot.destination(tagger)
        if not self._session.is_table:
            destination = Files(library, FileOptions(field))
        albums = defaultdict(list)
        for row in snapshot.usable:
            albums[group_of(library.tracks[row])].append(row)
        rows, found = [row for own in albums.values() for row in own], []
        end = time.monotonic() + _SECONDS_AT_FIRST
        for start in range(0, len(rows), _TRACKS_AT_FIRST):
            some_rows = rows[start : start + _TRACKS_AT_FIRST]
            row_of = {library.tracks[row].id: row for row in some_rows}
            tracks = [library.tracks[row] for row in some_rows]
            planned = plan(scored, default_options(tagger.model), destination, tracks)
            found += [(snapshot.keys[row_of[p.track.id]], p) for p in planned if p.changed_fields]
            if len(found) >= PAGE or time.monotonic() > end:
                break
        return self._keep(_Preview(ChangeList(found[:PAGE], destination.heading_of)))

    def plan(self, field: str | None) -> Json:
        """Work out what `apply` would write from the files as they are now, and number it."""
        session = self._session
        session.read_again()  # Another program may have changed some tags.
        tagger = session.tagger(reads_again=True)
        library, options = tagger.library, default_options(tagger.model)
        scored = ScoredTagger(tagger, SearchRows(library, tagger.parts, tagger).scores)
        destination = (
            catalogue_of(tagger) if session.is_table else Files(library, FileOptions(field))
        )
        everyone = counted(plan(scored, options, destination), len(library.tracks))
        changed = [each for each in everyone if each.changed_fields]
        table = ""
        if isinstance(destination, Catalogue):
            table = self._new_table(destination).name
            for note in destination.notes:
                log.warning("%s", note)
        else:
            changed = [each for each in changed if _can_be_written(each, library)]
        if library.answers != self._answers_then:
            self.outcome = {}  # It would be taken for the outcome of this list.
        keys = dict(zip((track.id for track in library.tracks), keys_of(library)))
        changes = ChangeList(((keys[p.track.id], p) for p in changed), destination.heading_of)
        number = self._keep(_Preview(changes, tagger, destination))
        return {"list": number, "failures": library.failures, "table": table}

    def page(self, number: int, text: str = "", shown: Shown = "all", page: int = 1) -> Json:
        """Describe one page of a list."""
        preview = self._preview(number)
        left_out = LeftOut() if preview.is_undo else self._session.left_out.get()
        return preview.changes.page(left_out, text, shown, page)

    def leave_out(self, number: int, kind: str, name: str, is_left_out: bool) -> None:
        """Take a track, an album or a word off every list, or put it back."""
        changes, kept = self._preview(number).changes, self._session.left_out
        field = "words" if kind == "word" else "tracks"
        keys = [name_key(name) if kind == "word" else name]
        if kind == "album" and name.isdecimal():
            keys = changes.keys_of(int(name))
        old = set(getattr(kept.get(), field))
        kept.change(**{field: sorted(old.union(keys) if is_left_out else old.difference(keys))})

    def file_changes(self, number: int) -> Iterator[Change]:
        """Yield what is left of a plan, as changes to the text of the files."""
        changes, tagger, *_ = self._preview(number)
        assert tagger is not None
        planned = changes.to_write(self._session.left_out.get())
        return changes_of(counted(planned, len(planned)), tagger.library)

    def apply(self, number: int, version: str) -> Json:
        """Write exactly what one list showed, and return what came of it."""
        changes, tagger, destination, _ = self._preview(number)
        left_out = self._session.left_out.get()
        if tagger is None or version != digest(left_out.tracks, left_out.words):
            raise SmlentfError("This list is out of date. Make it again.", "out_of_date")
        if load_answers(self._session.settings()) != tagger.library.answers:
            raise SmlentfError("There are newer answers than this list.", "out_of_date")
        to_make, library = self.file_changes(number), tagger.library
        self._previews.clear()
        self._answers_then = library.answers
        if isinstance(destination, Catalogue):
            path, options = self._new_table(destination), default_options(tagger.model)
            fill_table(
                tagger, destination, path, options, planned=changes.to_write(left_out)
            ).write()
            self.outcome = {"saved": str(path)}
        else:
            library.failures.clear()  # The list has shown those.
            changed = len(list(write(to_make, name_of(tagger.model), library.failures)))
            self.outcome = {"changed": changed, "failures": library.failures}
            self._session.read_again()
        return self.outcome

    def _undoing(self, run: int, dry_run: bool) -> tuple[Undoing, list[Change]]:
        folders = [source for source in self._session.sources if source.is_dir()]
        undoing = Undoing(run, folders, dry_run=dry_run)
        return undoing, list(counted(undoing.changes(), len(undoing.run.changes)))

    def plan_undo(self, run: int) -> Json:
        """Try an undo on copies of the files, and number the list of what it would do."""
        undoing, changes = self._undoing(run, dry_run=True)
        with self._session.lock:
            tracks = self._session.view.snapshot.library.tracks
        by_path = {real_path(track.path): track for track in tracks}
        listed = ChangeList(
            (
                key_of(each.audio),
                _as_planned(each, by_path.get(each.path, Track("", each.path, title=each.path))),
            )
            for each in changes
        )
        return {"list": self._keep(_Preview(listed, is_undo=True)), "failures": _left_by(undoing)}

    def undo(self, run: int) -> Json:
        """Take back one write, and return what came of it."""
        self._previews.clear()
        undoing, changes = self._undoing(run, dry_run=False)
        self.outcome = {"restored": len(changes), "failures": _left_by(undoing)}
        self._session.read_again()
        return self.outcome

    def earlier_writes(self) -> list[Json]:
        """List the last runs that changed any of the library's files, the newest first."""
        with self._session.lock:
            library, found = self._session.view.snapshot.library, list[Json]()
        paths, by_recording = (
            {t.path for t in library.tracks},
            dict(zip(library.recordings, library.tracks)),
        )
        folders = [Path(real_path(each)) for each in self._session.sources]

        def has_moved_here(change: Change) -> bool:
            """Tell a written file under a new name from a copy that was never written to."""
            if not (track := change.audio and by_recording.get(change.audio)):
                return False
            marks = {name: mark for name, _, mark in library.file_tags[track.id].fields}
            is_written = all(
                (marks.get(at) or Mark()) == new.mark for at, new in change.after.items()
            )
            return is_written and not os.path.lexists(change.path)

        def is_ours(change: Change) -> bool:
            is_below = (is_inside(change.path, folder) for folder in folders)
            return change.path in paths or any(is_below) or has_moved_here(change)

        for journal in reversed(journals()):
            changes, summary = _summary(journal, identity(journal.path))
            if any(map(is_ours, changes)):
                found.append(summary)
            if len(found) == _LISTED_RUNS:
                break
        return found
