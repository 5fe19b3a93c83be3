"""Describe a user's table to the plan, and edit its cells for a copy that is otherwise the same."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import GENERAL, Track
from smlentf.library.tables.copies import CellChanges, write_copy
from smlentf.library.tables.formats import READ_ONLY_WORKBOOKS, XLSX
from smlentf.library.tables.labels import ANSWERED, GUESSED, answer_text, field_named, mark
from smlentf.library.tables.layout import grade, marked_tags, separators
from smlentf.library.tables.tracks import TrackTable
from smlentf.tagfile.content import Mark
from smlentf.tagfile.words import Held, Syntax, appended
from smlentf.tagging.writing.destination import Destination

_SPARE = "grouping"
_GUESSES, _ANSWERS = -1, -2  # These stand for two columns until the others have their places.


class Catalogue(Destination):
    """Collects the changes to a table. Rows go by their numbers, as an editor shows them.

    A column of lists is a field. Columns of grades are one field together.
    """

    keeps_names = True

    def __init__(self, path: Path, settings: Settings) -> None:
        table, problems = TrackTable(path.absolute(), settings, needs_tags=True), list[str]()
        self.entries = list(table.entries(problems))
        if problems:
            raise SmlentfError("\n".join(problems))
        self.sheet, self.layout, self.labels = table.sheet, table.layout, table.labels
        self._settings, self._format, self.notes = settings, path.suffix.lower(), list[str]()
        self._is_graded = self.layout.kind == "grades"
        self._rows = {row.number: row for row in self.sheet.body()}
        by_track: defaultdict[tuple[str, str], list[Track]] = defaultdict(list)
        for entry in self.entries:
            by_track[entry.id, entry.path].append(entry)
        self._by_row = {each.row: own for own in by_track.values() for each in own}
        self.columns = dict(self.labels.usual_columns)  # Where each tag goes, by its key.
        self._vocabulary: Sequence[str] = ()
        self._answered: Collection[str] = ()
        self._locked = self._locked_rows()
        # Each row's new cells, and then those of each copy of it to add.
        self._versions: dict[int, list[CellChanges]] = {}
        self._new_columns: dict[int, str] = {}

    def rows_of(self, track: Track) -> list[Track]:
        """Return the entry of each row that a track of the library stands on."""
        return self._by_row.get(track.row, [])

    def _locked_rows(self) -> set[int]:
        """Return the rows of a workbook whose tags cannot be changed."""
        if self._format not in XLSX:
            return set()
        from smlentf.library.tables.xlsx import Worksheet

        locked = Worksheet(self.sheet.path, self.sheet.name).locked_rows(set(self.layout.columns))
        if blank := sorted(at for at in locked & self._by_row.keys() if self._empty_columns(at)):
            self.notes.append(
                f"{len(blank)} row(s) are not filled, since their tags are in a merged cell or "
                f"come from a formula: {some(blank)}."
            )
        return locked

    @property
    def suffix(self) -> str:
        """Return the new table's suffix. We cannot write older workbooks, or OpenDocument."""
        return ".csv" if self._format in READ_ONLY_WORKBOOKS else self.sheet.path.suffix

    def place_tags(self, fields: Mapping[str, str], answered: Collection[str]) -> None:
        """Find a column for each of a model's tags. `fields` has each one's field in training.

        A tag that is `answered` with a yes somewhere gets a column, even if that must be added.
        """
        columns, self._vocabulary, self._answered = self.layout.columns, list(fields), answered
        by_field = {self.labels.field(column): column for column in columns}
        # A lone column takes every tag, unless it is a genre or a mood.
        is_sorted = len(columns) > 1 or not by_field.keys().isdisjoint(("genre", "mood"))
        knows_fields = is_sorted and not by_field.keys().isdisjoint(fields.values())
        for tag, field in fields.items() if not self._is_graded else ():
            self._check_encoding(tag)
            if field in by_field or not knows_fields:
                self.columns.setdefault(name_key(tag), by_field.get(field, next(iter(columns))))
        if missing := [tag for tag in fields if not self.field_for(tag, "")]:
            self.notes.append(
                "These tags are not written, because the table has no column for them: "
                f"{some(missing)}."
            )

    def _check_encoding(self, tag: str) -> None:
        try:
            tag.encode(self.sheet.encoding or "utf-8")
        except UnicodeError:
            raise SmlentfError(
                f"{self.sheet.path}: its encoding, {self.sheet.encoding}, cannot hold the tag "
                f"{tag!r}; save the table as UTF-8."
            ) from None

    def _field_of(self, column: int) -> str:
        return GENERAL if self._is_graded else self.labels.field(column) or GENERAL

    def field_for(self, tag: str, home: str) -> str:
        by_home = (at for at in self.layout.columns if self._field_of(at) == home != GENERAL)
        column = self.columns.get(name_key(tag), next(by_home, None))
        if column is not None:
            return self._field_of(column) if column in self.layout.columns else GENERAL
        if name_key(tag) not in self._answered:
            return ""
        first, *others = dict.fromkeys(map(self._field_of, self.layout.columns))
        return _SPARE if others or first in ("genre", "mood") else first

    def heading_of(self, field: str) -> str:
        if self._is_graded:
            return "each tag's own column"
        columns = (at for at, name in self._list_columns.items() if name == field)
        return next((self.sheet.header[at] for at in columns if at < len(self.sheet.header)), field)

    def is_shared(self, field: str) -> bool:
        return self._is_graded

    @cached_property
    def _list_columns(self) -> dict[int, str]:
        """Return the field of each column of lists, with a grouping that is not read as tags."""
        fields = {column: self._field_of(column) for column in self.layout.columns}
        names = list(map(field_named, self.sheet.header))
        return {names.index(_SPARE): _SPARE, **fields} if _SPARE in names else fields

    def _words(self, number: int) -> list[tuple[str, str]]:
        """Return the tags of a row as they are written, each with its field."""
        row, layout = self._rows[number], self.layout
        if self._is_graded:
            values = {tag: grade(row.cell(at)) or 0 for at, tag in layout.columns.items()}
            return [(GENERAL, tag) for tag, own in values.items() if own >= self.labels.threshold]
        return [
            (name, t) for at, name in self._list_columns.items() for t in layout.tags_in(row, at)
        ]

    def fields_of(self, track: Track) -> dict[str, Held]:
        """Return what a track's rows hold. A guess that no cell has is missing from its column."""
        words, marks = defaultdict[str, list[str]](list), defaultdict[str, Mark](Mark)
        for entry in self.rows_of(track):
            row, own = self._rows[entry.row], self._words(entry.row)
            for field, word in own:
                words[field].append(word)
            for tag in self.labels.guesses(row):
                holding = [field for field, word in own if name_key(word) == name_key(tag)]
                has_column = name_key(tag) in self.columns
                for field in holding or ([self.field_for(tag, "")] if has_column else []):
                    marks[field] = Mark((*marks[field].tags, tag), answers=marks[field].answers)
            for answer in self.labels.answers(row):
                field = self.field_for(answer.tag, "") or GENERAL
                marks[field] = Mark(marks[field].tags, answers=(*marks[field].answers, answer))
        return {
            name: Held(tuple(dict.fromkeys(words[name])), marks[name]) for name in {*words, *marks}
        }

    def _empty_columns(self, number: int) -> set[int]:
        """Return the columns in which a row's owner has said nothing. A blank may stand for no."""
        row, every = self._rows[number], set(self.layout.columns)
        empty = {column for column in every if not self.labels.is_owners(row, column)}
        if empty == every:
            return empty
        if self._settings.blank == "no":
            return set()
        return empty & self.labels.asked_columns.keys() if self._is_graded else empty

    def takes(self, track: Track) -> Array | bool:
        """Allow no guess in a row that is checked, since it would pass for the owner's there."""
        rows = [entry.row for entry in self.rows_of(track)]
        if not rows or any(
            at in self._locked or self.labels.is_checked(self._rows[at]) for at in rows
        ):
            return False
        empty = set.intersection(*map(self._empty_columns, rows))
        return np.isin(self._tag_columns, list(empty))

    @cached_property
    def _tag_columns(self) -> Array:
        return np.array([self.columns.get(name_key(tag), -1) for tag in self._vocabulary])

    @cached_property
    def _spreads(self) -> bool:
        """Tell whether the other rows have a field for each tag."""
        return self.layout.ragged and any(map(self.sheet.surplus, self.sheet.body()))

    @cached_property
    def _width(self) -> int:
        used = (at for row in self._rows.values() for at, cell in enumerate(row.cells) if cell)
        return max(len(self.sheet.header), 1 + max(used, default=0))

    def _new_column(self, name: str) -> int:
        """Return the column of a name that the table lacks, and add it if that is not yet done."""
        added = {own: column for column, own in self._new_columns.items()}
        column = added.get(name, self._width + len(added))
        self._new_columns[column] = name
        return column

    def _column_for(self, tag: str, field: str) -> int:
        if self._is_graded:
            by_name = {name: column for column, name in self.layout.columns.items()}
            column = by_name.get(tag, self.columns.get(name_key(tag)))
            return self._new_column(tag) if column is None else column
        columns = [column for column, name in self._list_columns.items() if name == field]
        if (usual := self.columns.get(name_key(tag))) in columns:
            return usual
        return columns[0] if columns else self._new_column(field)

    def _changes(self, number: int) -> CellChanges:
        return self._versions.setdefault(number, [{}])[0]

    def _cell(self, number: int, column: int) -> Any:
        """Return a cell as it now stands. That of a column of true lists is a list."""
        row = self._rows[number]
        text = row.cells[column] if column < len(row.cells) else ""
        is_list = self._format == ".parquet" and text.endswith("\n")
        own = list(filter(None, text.splitlines())) if is_list else text
        return self._changes(number).get(column, own)

    def _appended(self, number: int, column: int, tag: str) -> Any:
        """Return a cell with one more tag, in the way of its column's other cells."""
        old = self._cell(number, column)
        if isinstance(old, list) or (self._format == ".parquet" and not old):
            return [*old, tag]
        if not old.strip():
            return self.layout.joined(column, [tag])
        if marked_tags(old):
            return appended(old, [tag], "", are_guesses=False)
        return self.layout.joined(column, [old.rstrip(), tag])

    def _add(self, number: int, field: str, tag: str, is_guess: bool) -> None:
        self._check_encoding(tag)
        layout, changes = self.layout, self._changes(number)
        column, marks = self._column_for(tag, field), changes
        if self._is_graded:
            changes[column], tag = 1, layout.columns.get(column, tag)
        elif layout.kind == "rows":
            if self._cell(number, column):
                self._versions[number].append(marks := {_GUESSES: []})
            marks |= {column: tag} | ({} if layout.weight is None else {layout.weight: 1})
        elif self._spreads:
            changes[next(at for at in count(column) if not self._cell(number, at))] = tag
        else:
            changes[column] = self._appended(number, column, tag)
        if is_guess:
            marks[_GUESSES].append(tag)

    def _remove(self, number: int, field: str, words: Collection[str]) -> None:
        """Take some words out of a row, and leave the rest as it is written."""
        row, layout, changes = self._rows[number], self.layout, self._changes(number)
        if self._is_graded:
            for column, tag in layout.columns.items():
                changes |= {column: self._no(column)} if tag in words else {}
            return
        for column in (at for at, name in self._list_columns.items() if name == field):
            later = range(column + 1, len(row.cells)) if layout.ragged else ()
            first, *others = separators(layout.columns.get(column, ";"))
            syntax = Syntax(first, Mark(separator=others[0] if others else "\\\\"))
            for at in (column, *layout.nameless, *later):
                if isinstance(old := self._cell(number, at), list):
                    new: Any = [tag for tag in old if tidy(tag) not in words]
                else:
                    new = syntax.without(old, words)
                changes |= {at: new} if new != old else {}

    def _no(self, column: int) -> int | str:
        """Return the cell that says no. In a column of ticks, a 0 would change what blanks mean."""
        is_asked = column in self._new_columns or column in self.labels.asked_columns
        return 0 if is_asked or self._settings.blank == "no" else ""

    def _say_no(self, number: int, after: Held, with_zeros: bool) -> None:
        """Write the noes into columns of grades. `with_zeros` guesses no in the other blanks."""
        changes, row = self._changes(number), self._rows[number]
        for answer in after.mark.answers:
            if not answer.is_yes and self.field_for(answer.tag, ""):
                column = self._column_for(answer.tag, GENERAL)
                if not self.labels.is_owners(row, column) and column not in changes:
                    changes[column] = self._no(column)
        for column, tag in self.layout.columns.items():
            if column in changes and mark(tag, 0) in changes[_GUESSES]:
                changes[_GUESSES].remove(mark(tag, 0))
            elif (
                with_zeros
                and column not in changes
                and not row.cell(column)
                and self._no(column) == 0
            ):
                changes[column] = 0
                changes[_GUESSES].append(mark(tag, 0))

    def change(self, track: Track, field: str, before: Held, after: Held, with_zeros: bool) -> None:
        """Make a planned change to one field in a track's rows."""
        rows = [entry.row for entry in self.rows_of(track) if entry.row not in self._locked]
        unlisted = {*before.mark.tags} - {*after.mark.tags}
        for number in rows:
            listed = self._changes(number).get(_GUESSES, self.labels.guesses(self._rows[number]))
            self._changes(number)[_GUESSES] = [tag for tag in listed if tag not in unlisted]
            self._remove(number, field, {*before.words} - {*after.words})
        for number in rows[:1]:
            for word in after.words:
                if word not in before.words:
                    self._add(number, field, word, is_guess=word in after.guesses)
            if new := [each for each in after.mark.answers if each not in before.mark.answers]:
                changes, keys = self._changes(number), {name_key(each.tag) for each in new}
                old = changes.get(_ANSWERS, self.labels.answers(self._rows[number]))
                changes[_ANSWERS] = [each for each in old if name_key(each.tag) not in keys] + new
            if self._is_graded:
                self._say_no(number, after, with_zeros and after.guesses != before.guesses)

    def write(self, path: Path) -> None:
        """Write the table with its changes, and with the columns that list guesses and answers."""
        added, versions = (
            dict(self._new_columns),
            [c for own in self._versions.values() for c in own],
        )
        free = count(max(self._width, 1 + max((at for c in versions for at in c), default=0)))
        lists: list[tuple[int, str, int | None, Callable]]
        lists = [(_GUESSES, GUESSED, self.labels.guessed_column, str)]
        if any(_ANSWERS in changes for changes in versions):
            lists.append((_ANSWERS, ANSWERED, self.labels.answered_column, answer_text))
        for key, name, column, as_text in lists:
            if column is None:
                added[column := next(free)] = name
            for changes in versions:
                if key in changes or column in added:
                    changes[column] = "; ".join(map(as_text, changes.pop(key, ())))
        write_copy(self.sheet, self.layout, path, self._versions, added)
