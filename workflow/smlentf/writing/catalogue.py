"""Edit the cells of a user's table, for a new table in which nothing else has changed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from smlentf.core.aliases import Aliases
from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.io.tables.copies import CellChanges, write_copy
from smlentf.io.tables.formats import READ_ONLY_WORKBOOKS, XLSX
from smlentf.io.tables.labels import GUESSED, field_named, mark
from smlentf.io.tables.layout import grade, marked_tags
from smlentf.io.tables.tracks import TrackTable
from smlentf.io.tags.content import Mark
from smlentf.io.tags.words import Syntax, appended


class Catalogue:
    """Collects the changes to a table. Rows go by their numbers, as an editor shows them."""

    def __init__(self, path: Path, settings: Settings) -> None:
        table, problems = TrackTable(path.absolute(), settings), list[str]()
        self.entries = list(table.entries(problems))
        if problems:
            raise SmlentfError("\n".join(problems))
        self.sheet, self.layout, self.labels = table.sheet, table.layout, table.labels
        self._settings, self._format, self.notes = settings, path.suffix.lower(), list[str]()
        self._aliases = Aliases(settings.tag_aliases)
        self._rows = {row.number: row for row in self.sheet.body()}
        self._by_track: defaultdict[tuple[str, str], list[Track]] = defaultdict(list)
        for entry in self.entries:
            self._by_track[entry.id, entry.path].append(entry)
        self._by_row = {each.row: own for own in self._by_track.values() for each in own}
        self.columns = dict(self.labels.usual_columns)  # Where each tag goes, by its key.
        self._locked = self._locked_rows()
        self.open_columns = self._open_columns()
        # Each row's new cells and the marks of its guesses, then the same for each copy to add.
        self._versions: dict[int, list[tuple[CellChanges, list[str]]]] = {}
        self._answered: dict[int, Collection[str]] = {}  # The keys of the tags with an answer.
        self._new_columns: dict[int, str] = {}
        self.corrections: list[tuple[str, str, bool]] = []  # Each is a track, a tag and an answer.

    def rows_of(self, track: Track) -> list[Track]:
        """Return the entry of each row that a track of the library stands on."""
        return self._by_row.get(track.row, [])

    def _empty_columns(self, entry: Track) -> set[int]:
        """Return a row's empty columns. A guess is not empty, nor is a blank that stands for no."""
        row, layout = self._rows[entry.row], self.layout
        every, blank_is_no = set(layout.columns), self._settings.blank == "no"
        if layout.kind != "grades":
            empty = {column for column in every if not layout.tags_in(row, column)}
            return set() if blank_is_no and empty != every else empty
        if blank_is_no:
            return set() if layout.weights(row, self.sheet) else every
        empty = {column for column in every if not row.cell(column)}
        return empty if empty == every else empty & self.labels.asked_columns.keys()

    def _open_columns(self) -> dict[int, set[int]]:
        """Return, for each row that has any, the columns that are empty in all its track's rows."""
        found: dict[int, set[int]] = {}
        for entries in self._by_track.values():
            if empty := set.intersection(*map(self._empty_columns, entries)):
                found |= {each.row: empty for each in entries}
        if rows := sorted(found.keys() & self._locked):
            self.notes.append(
                f"{len(rows)} row(s) are not filled, since their tags are in a merged cell or come "
                f"from a formula: {some(rows)}."
            )
        return {number: own for number, own in found.items() if number not in self._locked}

    def _locked_rows(self) -> set[int]:
        if self._format not in XLSX:
            return set()
        from smlentf.io.tables.xlsx import Worksheet

        return Worksheet(self.sheet.path, self.sheet.name).locked_rows(set(self.layout.columns))

    @property
    def suffix(self) -> str:
        """Return the new table's suffix. We cannot write older workbooks, or OpenDocument."""
        return ".csv" if self._format in READ_ONLY_WORKBOOKS else self.sheet.path.suffix

    def place_tags(self, fields: Mapping[str, str]) -> None:
        """Find a column for each of a model's tags. `fields` has each one's field in training."""
        columns, layout = self.layout.columns, self.layout
        by_field = {self.labels.field(column): column for column in columns}
        knows_fields = len(columns) > 1 and not by_field.keys().isdisjoint(fields.values())
        for tag, field in fields.items() if layout.kind != "grades" else ():
            self._check_encoding(tag)
            if field in by_field or not knows_fields:
                self.columns.setdefault(name_key(tag), by_field.get(field, next(iter(columns))))
        if missing := [tag for tag in fields if name_key(tag) not in self.columns]:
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

    def is_earlier_copy(self, path: Path, vocabulary: list[str]) -> bool:
        """Tell whether a file is this table filled in, perhaps from before it last changed.

        It has the header and mostly the tracks and tags of this one. It differs from a mere backup
        in its column of guesses or, from a release that had none, in that its blanks were filled.
        """
        try:
            other = TrackTable(path.absolute(), self._settings)
            theirs = _tags_by_track(list(other.entries([])))
        except SmlentfError:
            return False
        ours = _tags_by_track(self.entries)
        agreeing = [track for track in theirs if ours.get(track) in (set(), theirs[track])]
        filled = {tag for track in agreeing if not ours[track] for tag in theirs[track]}
        named = [{*sheet.header} - {"", GUESSED} for sheet in (self.sheet, other.sheet)]
        is_marked = other.labels.guessed_column is not None
        is_filled = bool(filled) or all(theirs.values()) or theirs.items() <= ours.items()
        return (
            named[0] == named[1]
            and 2 * len(agreeing) > len(theirs)
            and filled <= set(vocabulary).union(*ours.values())
            and (is_marked or is_filled)
        )

    @cached_property
    def _spreads(self) -> bool:
        """Tell whether the other rows have a field for each tag."""
        return self.layout.ragged and any(map(self.sheet.surplus, self.sheet.body()))

    @cached_property
    def _width(self) -> int:
        used = (at for row in self._rows.values() for at, cell in enumerate(row.cells) if cell)
        return max(len(self.sheet.header), 1 + max(used, default=0))

    def _add_column(self, name: str) -> int:
        self._new_columns[column := self._width + len(self._new_columns)] = name
        return column

    @cached_property
    def _spare(self) -> int:
        """Return the column for a taught tag: the only one, or else grouping, as in a file."""
        if len(columns := self.layout.columns) == 1:
            return next(iter(columns))
        names = list(map(field_named, self.sheet.header))
        return names.index("grouping") if "grouping" in names else self._add_column("grouping")

    def _cell(self, number: int, column: int) -> Any:
        """Return a cell as it now stands. That of a column of true lists is a list."""
        row = self._rows[number]
        text = row.cells[column] if column < len(row.cells) else ""
        is_list = self._format == ".parquet" and text.endswith("\n")
        own = list(filter(None, text.splitlines())) if is_list else text
        return self._versions.setdefault(number, [({}, [])])[0][0].get(column, own)

    def _append(self, number: int, column: int, tags: list[str]) -> Any:
        """Return a cell with more tags, in the way of its column's other cells."""
        old = self._cell(number, column)
        if isinstance(old, list) or (self._format == ".parquet" and not old):
            return [*old, *tags]
        if not old.strip():
            return self.layout.joined(column, tags)
        if marked_tags(old):
            return appended(old, tags, "", are_guesses=False)
        return self.layout.joined(column, [old.rstrip(), *tags])

    def add(
        self, number: int, tags: Sequence[str], are_guesses: bool, with_zeros: bool = False
    ) -> None:
        """Add tags to a row. `with_zeros` also says no in its other columns of yes and no."""
        if not tags:
            return
        layout, first = self.layout, next(iter(self.layout.columns))
        change, marks = (versions := self._versions.setdefault(number, [({}, [])]))[0]
        named = list(tags)
        if layout.kind == "rows":
            weight = {} if layout.weight is None or are_guesses else {layout.weight: 1}
            new = [({first: tag} | weight, [tag] * are_guesses) for tag in tags]
            if not self._cell(number, first):
                versions.pop(0)
            versions += new
            return
        if layout.kind == "grades":
            # A column of ticks gets no 0, which would change what its blanks mean.
            asked = layout.columns if self._settings.blank == "no" else self.labels.asked_columns
            cells = {at: 0 for at in asked if with_zeros and not self._rows[number].cell(at)}
            cells |= {self.columns[key]: 1 for key in map(name_key, tags) if key in self.columns}
            named = [mark(layout.columns[at], value) for at, value in sorted(cells.items())]
            change |= cells
        elif self._spreads:
            empty = (at for at in count(first) if not self._cell(number, at))
            change |= dict(zip(empty, tags))
        else:
            lists = defaultdict(list)
            for tag in tags:
                column = self.columns.get(name_key(tag))
                lists[self._spare if column is None else column].append(tag)
            change |= {at: self._append(number, at, own) for at, own in lists.items()}
        marks += named if are_guesses else []

    def _remove(self, number: int, keys: Collection[str]) -> None:
        """Take some tags out of a row's lists, under any alias, and leave the rest as written."""
        row, layout = self._rows[number], self.layout
        for column, separator in layout.columns.items():
            words = layout.tags_in(row, column)
            denied = {name_key(tag) for tag in words if name_key(self._aliases.name(tag)) in keys}
            later = range(column + 1, len(row.cells)) if layout.ragged else ()
            for at in (column, *layout.nameless, *later) if denied else ():
                if isinstance(old := self._cell(number, at), list):
                    new: Any = [tag for tag in old if name_key(tag) not in denied]
                else:
                    new = Syntax(separator, Mark(separator="\\\\")).without(old, denied)
                self._versions[number][0][0].update({at: new} if new != old else {})

    def _grade(self, number: int, tag: str, is_true: bool) -> None:
        """Set the cell of a tag that has a column of its own, and add one for a taught tag."""
        if name_key(tag) not in self.columns:
            self.columns[name_key(tag)] = self._add_column(tag)
        column = self.columns[name_key(tag)]
        is_asked = column in self._new_columns or column in self.labels.asked_columns
        change, marks = self._versions.setdefault(number, [({}, [])])[0]
        change[column] = 1 if is_true else 0 if is_asked or self._settings.blank == "no" else ""
        marks[:] = [each for each in marks if name_key(each) != name_key(mark(tag, 0))]

    def correct(self, track: Track, taught: Collection[str]) -> None:
        """Write a person's answers into a track's rows. A confirmed guess loses its mark.

        Only a tag that is `taught`, by a yes on some track, gets a new column.
        """
        entries = [each for each in self.rows_of(track) if each.row not in self._locked]
        given = {name_key(tag) for each in entries for tag in each.tags}
        held = {name_key(label.tag) for each in entries for label in each.labels if label.is_true}
        # Guesses that a player had exported are marked, since the column will speak for them all.
        for each in entries if self.labels.guessed_column is None else ():
            ours = {label.tag for label in track.labels if label.origin == "guess"} & each.tags
            if ours := {tag for tag in ours - track.tags if name_key(tag) not in track.answers}:
                self._versions.setdefault(each.row, [({}, [])])[0][1].extend(sorted(ours))
        for key, (tag, _, _, is_true, *_) in track.answers.items() if entries else ():
            if self.layout.kind == "grades":
                is_new = (key not in given or not is_true) and (
                    key in self.columns or key in taught
                )
                for each in entries if is_new else ():
                    self._grade(each.row, tag, is_true)
            elif not is_true:
                for each in entries:
                    self._remove(each.row, [key])
            elif key not in held:
                self._check_encoding(tag)
                self.add(entries[0].row, [tag], are_guesses=False)
            if (key not in given) if is_true else key in held:
                self.corrections.append((entries[0].id, tag, is_true))
        for each in entries if track.answers else ():
            self._answered[each.row] = track.answers.keys()

    def _earlier_marks(self, number: int) -> str:
        """Return the marks that a row has already, without those of tags that have an answer."""
        text, keys = self._rows[number].cell(self.labels.guessed_column), self._answered.get(number)
        if not keys or grade(text) == 1:
            return text
        marks = (each.strip() for each in text.split(";"))
        names = ((each, self._aliases.name(each.removeprefix("not "))) for each in marks)
        return "; ".join(each for each, name in names if name_key(name) not in keys)

    def write(self, path: Path) -> None:
        """Write the table with its changes, and with the column that marks the guesses."""
        added, changes = dict(self._new_columns), {}
        if (guessed := self.labels.guessed_column) is None:
            written = (at for own in self._versions.values() for cells, _ in own for at in cells)
            guessed = max(self._width, 1 + max(written, default=0))
            added[guessed] = GUESSED
        for number in self._versions.keys() | self._answered.keys():
            earlier = self._earlier_marks(number)
            changes[number] = [
                cells | {guessed: "; ".join(filter(None, [earlier, *marks]))}
                for cells, marks in self._versions.get(number, [({}, [])])
            ]
        write_copy(self.sheet, self.layout, path, changes, added)


def _tags_by_track(entries: list[Track]) -> dict[str, set[str]]:
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        tags[entry.id] |= entry.weights.keys()
    return dict(tags)
