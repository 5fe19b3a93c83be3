"""Fill the untagged rows of a user's table, as a new table in the same layout."""

import codecs
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from smlentf.collection.layout import find_layout
from smlentf.collection.sheet import WORKBOOKS, Row, read_sheet
from smlentf.collection.spreadsheet import write_csv
from smlentf.collection.table import read_entries
from smlentf.collection.tracks import Track, name_key
from smlentf.errors import SmlentfError
from smlentf.files import atomic
from smlentf.settings import Settings

Changes = dict[int, Any]
"""New values of a row's cells by column: a list of tags, a tag, or 0 or 1."""


class Catalogue:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.sheet = read_sheet(path.absolute())
        self.layout = find_layout(self.sheet, settings, [])
        problems: list[str] = []
        entries = list(
            read_entries(
                self.sheet, self.layout, self.sheet.path.parent, settings["tag_threshold"], problems
            )
        )
        if problems:
            raise SmlentfError("\n".join(problems))
        tagged = {entry.id for entry in entries if entry.weights}
        self.untagged: list[Track] = [entry for entry in entries if entry.id not in tagged]
        self._homes = self._usual_columns()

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

    def homeless(self, vocabulary: list[str]) -> list[str]:
        """The tags that a table with a column for each tag has no column for."""
        return [
            tag
            for tag in vocabulary
            if self.layout.kind == "grades" and name_key(tag) not in self._homes
        ]

    def _changes(self, tags: list[str]) -> list[Changes]:
        """One for the track's row, and one more for each row to be added."""
        first = next(iter(self.layout.columns))
        if self.layout.kind == "rows":
            return [{first: tag} for tag in tags]
        if self.layout.kind == "grades":
            chosen = {self._homes.get(name_key(tag)) for tag in tags}
            return [{column: int(column in chosen) for column in self.layout.columns}]
        lists = defaultdict(list)
        for tag in tags:
            lists[self._homes.get(name_key(tag), first)].append(tag)
        return [lists]

    def _in_cell(self, column: int, value: Any) -> Any:
        return f"{self.layout.columns[column]} ".join(value) if isinstance(value, list) else value

    def write(self, path: Path, tags_by_row: dict[int, list[str]]) -> None:
        changes = {row: self._changes(tags) for row, tags in tags_by_row.items() if tags}
        suffix = self.sheet.path.suffix.lower()
        write = (
            self._write_workbook
            if suffix in WORKBOOKS
            else self._write_parquet
            if suffix == ".parquet"
            else self._write_text
        )
        write(path, changes)

    def _write_text(self, path: Path, changes: dict[int, list[Changes]]) -> None:
        spread = self.layout.ragged and any(map(self.sheet.surplus, self.sheet.body()))

        def changed(row: Row, change: Changes) -> list[Any]:
            cells: list[Any] = row.cells + [""] * (max(change, default=-1) + 1 - len(row.cells))
            for column, value in change.items():
                cells[column : None if spread else column + 1] = (
                    value if spread else [self._in_cell(column, value)]
                )
            return cells

        original = self.sheet.path.read_bytes()
        write_csv(
            path,
            (
                changed(row, change)
                for row in self.sheet.rows
                for change in changes.get(row.number, [{}])
            ),
            delimiter=self.sheet.delimiter,
            line_end="\r\n" if b"\r\n" in original else "\n",
            mark=original.startswith(codecs.BOM_UTF8),
        )

    def _write_workbook(self, path: Path, changes: dict[int, list[Changes]]) -> None:
        """Added rows go at the end, since inserting would break the formulas below."""
        import openpyxl

        book = openpyxl.load_workbook(
            self.sheet.path, keep_vba=self.sheet.path.suffix.lower() == ".xlsm"
        )
        page, last = book[self.sheet.name], self.sheet.rows[-1].number
        for number, (own, *added) in changes.items():
            copied = {at: cell for at, cell in enumerate(self.sheet.rows[number - 1].cells) if cell}
            for row, change in [
                (number, own),
                *enumerate((copied | more for more in added), last + 1),
            ]:
                for column, value in change.items():
                    cell = page.cell(row, column + 1, self._in_cell(column, value))
                    if isinstance(cell.value, str):  # Never a formula, even after it is edited.
                        cell.data_type, cell.quotePrefix = "s", cell.value[0] in "=+-@"
            last += len(added)
        with atomic(path) as partial:
            book.save(partial)

    def _write_parquet(self, path: Path, changes: dict[int, list[Changes]]) -> None:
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
                kind, values = (
                    pa.int8() if self.layout.kind == "grades" else pa.string(),
                    [None] * len(values),
                )
            for at, (_, change) in enumerate(rows):
                if column in change:
                    new = change[column] if is_list else self._in_cell(column, change[column])
                    values[at] = pa.scalar(new).cast(kind).as_py()
            table = table.set_column(column, field.name, pa.array(values, kind))
        with atomic(path) as partial:
            parquet.write_table(table, partial)
