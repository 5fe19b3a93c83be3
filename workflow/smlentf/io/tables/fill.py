"""Fill the blank fields of a user's table, as a new table in which nothing else has changed."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.io.tables.answers import GUESSED, mark
from smlentf.io.tables.cells import Row
from smlentf.io.tables.copies import Change, Changes, write_copy
from smlentf.io.tables.formats import READ_ONLY_WORKBOOKS, XLSX
from smlentf.io.tables.tracks import Table, foreign_paths_note


class Catalogue:
    def __init__(self, path: Path, settings: Settings) -> None:
        table, problems = Table(path.absolute(), settings), list[str]()
        self.entries = list(table.entries(problems))
        if problems:
            raise SmlentfError("\n".join(problems))
        self.sheet, self.layout, self.answers = table.sheet, table.layout, table.answers
        self.notes = table.notes + foreign_paths_note(self.entries, self.sheet.path.parent)
        self._settings, self._format = settings, path.suffix.lower()
        self._rows = {row.number: row for row in self.sheet.body()}
        self.columns = dict(self.answers.usual_columns)  # Where each tag goes, by its key.
        self.open_columns = self._open_columns()  # By the number of the row.
        if self._format in XLSX:
            self._leave_locked_rows()

    def _empty_columns(self, entry: Track) -> set[int]:
        """A cell that holds a guess is not empty. Nor is one that stands for no."""
        row, layout = self._rows[entry.row], self.layout
        every, blank_is_no = set(layout.columns), self._settings.blank == "no"
        if layout.kind != "grades":
            empty = {column for column in every if not layout.tags_in(row, column)}
            return set() if blank_is_no and empty != every else empty
        if blank_is_no:
            return set() if layout.weights(row, self.sheet) else every
        empty = {column for column in every if not row.cell(column)}
        return empty if empty == every else empty & self.answers.asked_columns.keys()

    def _open_columns(self) -> dict[int, set[int]]:
        """Those that are empty in all of a track's rows."""
        by_track: dict[tuple[str, str], set[int]] = {}
        for entry in self.entries:
            empty = self._empty_columns(entry)
            by_track[entry.id, entry.path] = by_track.get((entry.id, entry.path), empty) & empty
        return {each.row: own for each in self.entries if (own := by_track[each.id, each.path])}

    def _leave_locked_rows(self) -> None:
        from smlentf.io.tables.xlsx import Worksheet

        locked = Worksheet(self.sheet.path, self.sheet.name).locked_rows(set(self.layout.columns))
        if rows := sorted(self.open_columns.keys() & locked):
            self.open_columns = {n: own for n, own in self.open_columns.items() if n not in locked}
            self.notes.append(
                f"{len(rows)} row(s) are not filled, since their tags are in a merged cell or come "
                f"from a formula: {some(rows)}."
            )

    @property
    def with_blanks(self) -> list[Track]:
        return [entry for entry in self.entries if entry.row in self.open_columns]

    @property
    def suffix(self) -> str:
        """Of the new table. We cannot write the older workbook formats, or OpenDocument."""
        return ".csv" if self._format in READ_ONLY_WORKBOOKS else self.sheet.path.suffix

    def place_tags(self, fields: Mapping[str, str]) -> None:
        """Find a column for each of a model's tags. `fields` has each one's field in training."""
        columns, layout = self.layout.columns, self.layout
        by_field = {self.answers.field(column): column for column in columns}
        knows_fields = len(columns) > 1 and not by_field.keys().isdisjoint(fields.values())
        for tag, field in fields.items() if layout.kind != "grades" else ():
            self._check_encoding(tag)
            if field in by_field or not knows_fields:
                self.columns.setdefault(name_key(tag), by_field.get(field, next(iter(columns))))
        if missing := [tag for tag in fields if name_key(tag) not in self.columns]:
            self.notes.append(
                f"The table has no column for these tags, so it gets none: {some(missing)}."
            )

    def _check_encoding(self, tag: str) -> None:
        try:
            tag.encode(self.sheet.encoding or "utf-8")
        except UnicodeError:
            raise SmlentfError(
                f"{self.sheet.path}: its encoding, {self.sheet.encoding}, cannot hold the tag "
                f"{tag!r}; save the table as UTF-8."
            ) from None

    def is_earlier_copy(self, path: Path, vocabulary: list[str]) -> bool:
        """Whether a file is this table, filled in, perhaps from before the table last changed.

        It has the header and mostly the tracks and tags of this one. It differs from a mere backup
        in its column of guesses or, from a release that had none, in that its blanks were filled.
        """
        try:
            other = Table(path.absolute(), self._settings)
            theirs = _tags_by_track(list(other.entries([])))
        except SmlentfError:
            return False
        ours = _tags_by_track(self.entries)
        agreeing = [track for track in theirs if ours.get(track) in (set(), theirs[track])]
        filled = {tag for track in agreeing if not ours[track] for tag in theirs[track]}
        named = [{*sheet.header} - {"", GUESSED} for sheet in (self.sheet, other.sheet)]
        is_marked = other.answers.guessed_column is not None
        is_filled = bool(filled) or all(theirs.values()) or theirs.items() <= ours.items()
        return (
            named[0] == named[1]
            and 2 * len(agreeing) > len(theirs)
            and filled <= set(vocabulary).union(*ours.values())
            and (is_marked or is_filled)
        )

    def _graded(self, row: Row, tags: list[str], with_zeros: bool) -> tuple[Change, list[str]]:
        """The new cells, and their marks. A column of ticks gets no 0, which would change what its
        blanks mean."""
        names, change = self.layout.columns, {}
        if with_zeros:
            asked = names if self._settings.blank == "no" else self.answers.asked_columns
            change = {at: 0 for at in sorted(asked) if not row.cell(at)}
        change |= {self.columns[key]: 1 for key in map(name_key, tags) if key in self.columns}
        return change, [mark(names[column], value) for column, value in sorted(change.items())]

    def _versions(
        self, row: Row, tags: list[str], with_zeros: bool
    ) -> list[tuple[Change, list[str]]]:
        """Of a row, each with the marks of its guesses."""
        layout, first = self.layout, next(iter(self.layout.columns))
        if layout.kind == "rows":
            return [({first: tag}, [tag]) for tag in tags]
        if layout.kind == "grades":
            return [self._graded(row, tags, with_zeros)]
        if self._spreads:
            return [(dict(enumerate(tags, first)), tags)]
        lists = defaultdict(list)
        for tag in tags:
            lists[self.columns.get(name_key(tag), first)].append(tag)
        if self._format == ".parquet":
            return [(lists, tags)]
        return [({column: layout.joined(column, names) for column, names in lists.items()}, tags)]

    @cached_property
    def _spreads(self) -> bool:
        """Whether the other rows have a field for each tag."""
        return self.layout.ragged and any(map(self.sheet.surplus, self.sheet.body()))

    def write(
        self,
        path: Path,
        tags_by_row: dict[int, list[str]],
        with_zeros: bool = True,
        sure: Mapping[int, frozenset[str]] = {},
    ) -> None:
        """`with_zeros` also says no, in a filled row's other columns of yes and no.

        A row's tags in `sure` are a person's, and are not marked.
        """
        versions = {
            number: self._versions(self._rows[number], tags, with_zeros)
            for number, tags in tags_by_row.items()
            if tags
        }
        changes: Changes = {}
        if (guessed := self.answers.guessed_column) is None:
            header = self.sheet.rows[self.sheet.header_at]
            used = (at for row in self._rows.values() for at, cell in enumerate(row.cells) if cell)
            written = (at for each in versions.values() for change, _ in each for at in change)
            guessed = 1 + max(len(self.sheet.header) - 1, max(used, default=0), *written)
            for row in self.sheet.rows[self.sheet.header_at :]:
                if row.cells == header.cells:
                    changes[row.number] = [{guessed: GUESSED}]
                elif self.sheet.delimiter and row.number in self._rows:
                    changes[row.number] = [{guessed: ""}]
        for number, each in versions.items():
            earlier = self._rows[number].cell(guessed)
            own = set(map(name_key, sure.get(number, ())))
            each = [
                (change, [m for m in marks if name_key(m) not in own]) for change, marks in each
            ]
            changes[number] = [
                change | {guessed: "; ".join(filter(None, [earlier, *marks]))}
                for change, marks in each
            ]
        write_copy(self.sheet, self.layout, path, changes)


def _tags_by_track(entries: list[Track]) -> dict[str, set[str]]:
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        tags[entry.id] |= entry.weights.keys()
    return dict(tags)
