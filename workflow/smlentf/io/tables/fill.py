"""Fill the untagged rows of a user's table, as a new table in which nothing else has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from smlentf.core.errors import SmlentfError, some
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track, name_key
from smlentf.io.files import atomic
from smlentf.io.tables import delimited
from smlentf.io.tables.cells import Row
from smlentf.io.tables.escaping import write_csv
from smlentf.io.tables.formats import READ_ONLY_WORKBOOKS, XLSX
from smlentf.io.tables.tracks import Table, foreign_paths_note

Change = dict[int, Any]
"""New values of a row's cells by column: text, 0 or 1, or a list of tags for Parquet."""
Changes = dict[int, list[Change]]
"""By row number: the row's own change, and one more for each copy of it to be added."""


class Catalogue:
    def __init__(self, path: Path, settings: Settings) -> None:
        table, problems = Table(path.absolute(), settings), list[str]()
        self.entries = list(table.entries(problems))
        if problems:
            raise SmlentfError("\n".join(problems))
        self.sheet, self.layout, self._settings = table.sheet, table.layout, settings
        self.notes = table.notes + foreign_paths_note(self.entries, self.sheet.path.parent)
        self._format = path.suffix.lower()
        self._usual_column = self._usual_columns()
        tagged = {(entry.id, entry.path) for entry in self.entries if entry.weights}
        self.untagged = [entry for entry in self.entries if (entry.id, entry.path) not in tagged]
        if self._format in XLSX:
            self._open_workbook()

    def _open_workbook(self) -> None:
        from smlentf.io.tables.xlsx import Worksheet

        self._worksheet = Worksheet(self.sheet.path, self.sheet.name)
        locked = self._worksheet.locked_rows(set(self.layout.columns))
        if rows := [entry.row for entry in self.untagged if entry.row in locked]:
            self.untagged = [entry for entry in self.untagged if entry.row not in locked]
            self.notes.append(
                f"{len(rows)} row(s) are not filled, since their tags are in a merged cell or come "
                f"from a formula: {some(rows)}."
            )

    @property
    def suffix(self) -> str:
        """Of the new table. We cannot write the older workbook formats, or OpenDocument."""
        return ".csv" if self._format in READ_ONLY_WORKBOOKS else self.sheet.path.suffix

    def _usual_columns(self) -> dict[str, int]:
        """The column that each tag is usually written in."""
        if self.layout.kind == "grades":
            return {name_key(tag): column for column, tag in self.layout.columns.items()}
        uses: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for row in self.sheet.body():
            for column in self.layout.columns:
                for tag in self.layout.tags_in(row, column):
                    uses[name_key(tag)][column] += 1
        return {tag: columns.most_common(1)[0][0] for tag, columns in uses.items()}

    def check_vocabulary(self, vocabulary: list[str]) -> list[str]:
        """Raise if the table's encoding cannot hold a tag. Warn of tags that have no column."""
        if self.layout.kind == "grades":
            missing = [tag for tag in vocabulary if name_key(tag) not in self._usual_column]
            note = f"The table has no column for these tags, so it gets none: {some(missing)}."
            return [note] if missing else []
        for tag in vocabulary:
            try:
                tag.encode(self.sheet.encoding or "utf-8")
            except UnicodeError:
                raise SmlentfError(
                    f"{self.sheet.path}: its encoding, {self.sheet.encoding}, cannot hold the tag "
                    f"{tag!r}; save the table as UTF-8."
                ) from None
        return []

    def is_earlier_copy(self, path: Path, vocabulary: list[str]) -> bool:
        """Whether a file is this table, filled in, perhaps from before the table last changed.

        A filled table has no mark. It has the header and mostly the tracks and tags of this one,
        and differs from a mere backup in that its blanks were filled, with tags that we know.
        """
        try:
            other = Table(path.absolute(), self._settings)
            theirs = _tags_by_track(list(other.entries([])))
        except SmlentfError:
            return False
        ours = _tags_by_track(self.entries)
        agreeing = [track for track in theirs if ours.get(track) in (set(), theirs[track])]
        filled = {tag for track in agreeing if not ours[track] for tag in theirs[track]}
        return (
            other.sheet.header == self.sheet.header
            and 2 * len(agreeing) > len(theirs)
            and filled <= set(vocabulary).union(*ours.values())
            and (bool(filled) or all(theirs.values()) or theirs.items() <= ours.items())
        )

    def _changes(self, row: Row, tags: list[str]) -> list[Change]:
        layout, first = self.layout, next(iter(self.layout.columns))
        if layout.kind == "rows":
            return [{first: tag} for tag in tags]
        if layout.kind == "grades":
            chosen = {self._usual_column.get(name_key(tag)) for tag in tags}
            columns = (at for at in layout.columns if at in chosen or not row.cell(at))
            return [{column: int(column in chosen) for column in columns}]
        if self._spreads:
            return [dict(enumerate(tags, first))]
        lists = defaultdict(list)
        for tag in tags:
            lists[self._usual_column.get(name_key(tag), first)].append(tag)
        if self._format == ".parquet":
            return [lists]
        return [{column: layout.joined(column, names) for column, names in lists.items()}]

    @cached_property
    def _spreads(self) -> bool:
        """Whether the other rows have a field for each tag."""
        return self.layout.ragged and any(map(self.sheet.surplus, self.sheet.body()))

    def write(self, path: Path, tags_by_row: dict[int, list[str]]) -> None:
        changes = {
            row.number: self._changes(row, tags)
            for row in self.sheet.rows
            if (tags := tags_by_row.get(row.number))
        }
        if self._format in XLSX:
            self._write_workbook(path, changes)
        elif self._format in READ_ONLY_WORKBOOKS:
            write_csv(path, self._changed_rows(changes), mark=True)
        elif self._format == ".parquet":
            self._write_parquet(path, changes)
        else:
            delimited.write_changed(self.sheet, path, changes)

    def _changed_rows(self, changes: Changes) -> Iterator[list[Any]]:
        for row in self.sheet.rows:
            for change in changes.get(row.number, [{}]):
                cells = dict(enumerate(row.cells)) | change
                yield [cells.get(at, "") for at in range(max(cells, default=-1) + 1)]

    def _write_workbook(self, path: Path, changes: Changes) -> None:
        """Added rows go at the end, since inserting would break the formulas below."""
        cells = {number: own for number, (own, *_) in changes.items()}
        last = max(row.number for row in self.sheet.rows if any(row.cells))
        for number, (_, *added) in changes.items():
            copied = {at: cell for at, cell in enumerate(self.sheet.rows[number - 1].cells) if cell}
            cells |= {row: copied | change for row, change in enumerate(added, last + 1)}
            last += len(added)
        self._worksheet.save(path, cells)

    def _write_parquet(self, path: Path, changes: Changes) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        table = parquet.read_table(self.sheet.path)
        rows = [(row, change) for row in range(len(table)) for change in changes.get(row + 1, [{}])]
        table = table.take([row for row, _ in rows])
        for column in self.layout.columns:
            field = table.field(column)
            kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            is_list = pa.types.is_nested(kind)
            values = table[column].to_pylist()
            if all(value is None or value != value for value in values) and not is_list:
                kind = pa.int8() if self.layout.kind == "grades" else pa.string()
                values = [None] * len(values)
            for at, (_, change) in enumerate(rows):
                if (new := change.get(column)) is not None:
                    if isinstance(new, list) and not is_list:
                        new = self.layout.joined(column, new)
                    values[at] = pa.scalar(new).cast(kind).as_py()
            table = table.set_column(column, field.name, pa.array(values, kind))
        with atomic(path) as partial:
            parquet.write_table(table, partial)


def _tags_by_track(entries: list[Track]) -> dict[str, set[str]]:
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        tags[entry.id] |= entry.weights.keys()
    return dict(tags)
