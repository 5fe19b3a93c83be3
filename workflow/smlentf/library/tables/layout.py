"""Find how a sheet stores its tags: as lists in cells, a row per tag or a graded column per tag."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from smlentf.core import lists
from smlentf.core.errors import SmlentfError, did_you_mean, some
from smlentf.core.names import name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import USUAL_FIELDS
from smlentf.library.tables.cells import Row, Sheet, column_key

_YES, _NO = ("true", "yes", "y", "x", "✓"), ("", "false", "no", "n")
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*(%?)")
_MARKS = "/* */"  # Rekordbox keeps its tags inside a comment, as /* A / B */.
_MARKED = re.compile(r"/\*\s*([^\s*].*?)\*/", re.DOTALL)
# A column is split at the first of these that it holds. The last three may be part of a tag.
_SEPARATORS = (";", "\0", "\\\\", _MARKS, ",", "|", " / ")
_DOUBTFUL = _SEPARATORS[-3:]
_MIXED = ", or ;"  # Rows with semicolons have been pasted into a column with commas.
_USUAL = (*USUAL_FIELDS, "subgenre", "style", "feel", "emotion", "instrument", "theme", "keyword")
_DESCRIBING = ("path", "track", "artist", "album", "title", "fold", "split")
_OURS = ("guessed", "answered", "checked")
# Players count these. In a library of single discs or of few plays, they hold only 0 and 1.
_COUNTED = re.compile(
    r"(disc|track|movement)( number| count| total)?|(play|skip)(s| count)|(my )?rating"
    r"|volume adjustment|compilation|bpm|year"
)
CHANCE = " probability"  # This ends the heading beside each column of tags in a delivery sheet.
# Columns whose text holds no separator, so that surplus fields after them can only be tags.
_PLAIN = {"path", "track", "track id", "artist id", "album id", "duration", "fold", "split", "tags"}


class NoTagsError(SmlentfError):
    """Reports that a table lists tracks but has no tags."""


@lru_cache(4096)
def grade(cell: str) -> float | None:
    """Return the weight from 0 to 1 that a cell states, or None if it states none."""
    word = name_key(cell)
    if word in _YES or word in _NO:
        return float(word in _YES)
    if not (number := _NUMBER.fullmatch(word)):
        return None
    value = float(number[1].replace(",", ".") + (number[2] or "")) / (100 if number[3] else 1)
    return value if value <= 1 else None


def marked_tags(text: str) -> str:
    """Return the tags that Rekordbox keeps in a comment, one per line."""
    return "\n".join(tag for each in _MARKED.findall(text) for tag in lists.split(each, (" / ",)))


def separators(separator: str) -> tuple[str, ...]:
    """Return the marks at which a column is split, with the usual one first."""
    return (",", ";") if separator == _MIXED else (separator,)


def _split(cell: str, separator: str) -> list[str]:
    """Split a cell into tags. Line breaks, NUL and a double backslash are never part of a tag."""
    if marked := marked_tags(cell):
        return marked.split("\n")
    lines = cell.replace("\0", "\n").replace("\\\\", "\n").splitlines()
    return [part for line in lines for part in lists.split(line, separators(separator))]


@dataclass(frozen=True)
class Layout:
    kind: Literal["lists", "rows", "grades"]
    columns: dict[int, str]  # By position: the separator of its lists, or the tag that it grades.
    ragged: bool = False  # Fields past the header are tags too.
    weight: int | None = None
    nameless: tuple[int, ...] = ()  # Columns with no name, beside the one column of lists.

    def tags_in(self, row: Row, column: int) -> list[str]:
        cells = [row.cell(at) for at in (column, *self.nameless)]
        cells += row.cells[column + 1 :] if self.ragged else []
        parts = (part for cell in cells for part in _split(cell, self.columns.get(column, ";")))
        return [tag for part in parts if (tag := tidy(part))]

    def joined(self, column: int, tags: list[str]) -> str:
        """Join tags into one cell, in the style of the column's other cells."""
        if self.columns.get(column) == _MARKS:
            return f"/* {' / '.join(tags)} */"
        return self.joiner(column).join(tags)

    def joiner(self, column: int) -> str:
        """Return the text that stands between two tags in a column of lists."""
        separator, *_ = separators(self.columns.get(column, ";"))
        if separator in (_MARKS, "\0"):
            return "; "
        return f"{separator} " if separator in (";", ",", "|") else separator

    def weights(self, row: Row, sheet: Sheet) -> dict[str, float]:
        """Return a row's tags and weights, or raise ValueError with the cause and the remedy."""
        header = sheet.header

        def graded(column: int) -> float:
            if (value := grade(row.cell(column))) is None:
                raise ValueError(
                    f"{row.cell(column)!r} in the column {header[column]!r} is not a weight from 0 "
                    "to 1; correct it, or name the columns of tags in tag_columns"
                )
            return value

        if not self.ragged and sheet.surplus(row):
            raise ValueError(
                f"has more fields than the header's {len(header)}; "
                "put quotes around any text that holds the separator"
            )
        if self.kind == "grades":
            return {
                tag: weight for column, tag in self.columns.items() if (weight := graded(column))
            }
        weight = graded(self.weight) if self.weight is not None and row.cell(self.weight) else 1.0
        return {tag: weight for column in self.columns for tag in self.tags_in(row, column)}


def _values(rows: list[Row], column: int) -> list[str]:
    return [cell for row in rows if (cell := row.cell(column))]


def _holds_grades(values: list[str]) -> bool:
    """Tell whether most values are weights, so that a few mistakes are reported, not skipped."""
    return 2 * sum(grade(value) is not None for value in values) > len(values)


def _is_count(name: str, rows: list[Row], column: int) -> bool:
    """Tell a player's count from a tag: by its heading, or in any language by its being all 1."""
    return bool(_COUNTED.fullmatch(column_key(name))) or all(
        row.cell(column) == "1" for row in rows
    )


def _holds(cell: str, mark: str) -> bool:
    if mark == _MARKS:
        return bool(_MARKED.search(cell))
    return mark in (text := _MARKED.sub("", cell)) and (
        mark not in _DOUBTFUL
        or any(text[start:end] == mark for start, end in lists.cuts(text, (mark,)))
    )


def _is_mixed(cells: Iterable[str]) -> bool:
    """Tell whether most cells with commas list tags that the column also holds in other ways."""
    tags = {name_key(tag) for cell in cells for tag in _split(cell, ";")}
    lists_ = [set(map(name_key, _split(tag, ","))) for tag in tags if _holds(tag, ",")]
    uses = Counter([*tags, *(part for parts in lists_ for part in parts)])
    listing = sum(sum(uses[part] > 1 for part in parts) > 1 for parts in lists_)
    return len(lists_) > 1 and 2 * listing > len(lists_)


def _separator(
    sheet: Sheet,
    rows: list[Row],
    column: int,
    setting: str,
    notes: list[str],
    marks: tuple[str, ...] = _SEPARATORS,
) -> str:
    """Return the first of `marks` that the column holds, and add a warning if that is in doubt."""
    if setting != "auto":
        return setting
    name = sheet.header[column]
    cells = {row.number: row.cells[column] for row in rows if column < len(row.cells)}
    if sheet.path.suffix.lower() == ".parquet" and any(c.endswith("\n") for c in cells.values()):
        return "\n"  # A column of true lists.
    first_row = {
        mark: next((number for number, cell in cells.items() if _holds(cell, mark)), None)
        for mark in _SEPARATORS
    }
    chosen = next((mark for mark in marks if first_row[mark]), ";")
    if chosen == ";" and "," in marks and _is_mixed(set(cells.values())):
        notes.append(f"The column {name!r} is split at both ',' and ';'.")
        return _MIXED
    if chosen in _DOUBTFUL:
        notes.append(
            f"The column {name!r} is split at {chosen!r}; "
            "set tag_separator if that is part of a tag."
        )
    notes += [
        f"The column {name!r} is not split at {mark!r}, so in row {first_row[mark]} that is part "
        "of a tag; set tag_separator if it is not."
        for mark in _DOUBTFUL
        if mark != chosen and first_row[mark]
    ]
    if any(_MARKED.search(cell) and _MARKED.sub("", cell).strip() for cell in cells.values()):
        notes.append(f"In the column {name!r}, text beside {_MARKS} is not read as tags.")
    return chosen


def _named(sheet: Sheet, names: tuple[str, ...]) -> list[int]:
    keys = [column_key(name) for name in sheet.header]
    for name in names:
        if column_key(name) not in keys:
            advice = did_you_mean(name, sheet.header) or f" It has {some(sheet.header, 12)}."
            raise SmlentfError(
                f"{sheet.path}: has no column {name!r}, which tag_columns names.{advice}"
            )
    wanted = {column_key(name) for name in names}
    return [column for column, key in enumerate(keys) if key in wanted]


def _nameless_beside(header: list[str], rows: list[Row], column: int) -> tuple[int, ...]:
    """Find the unnamed columns that ragged rows become in a spreadsheet, except row numbers."""
    sides = range(column - 1, -1, -1), range(column + 1, len(header))
    beside = (at for side in sides for at in takewhile(lambda at: not header[at], side))
    return tuple(at for at in beside if not all(map(str.isdigit, _values(rows, at))))


def _tag_column(
    sheet: Sheet, rows: list[Row], column: int, setting: str, repeats: bool, notes: list[str]
) -> Layout:
    """Return the layout of a `tag` column: one tag per row if tracks repeat, else perhaps lists."""
    weight = sheet.column("weight")
    marks = (";",) if repeats else _SEPARATORS
    separator = _separator(sheet, rows, column, setting, notes, marks)
    has_lists = not repeats and any(len(_split(row.cell(column), separator)) > 1 for row in rows)
    return Layout("lists" if has_lists else "rows", {column: separator}, weight=weight)


def usual_tag_columns(sheet: Sheet) -> list[str]:
    """Return the names of the columns, such as Genre and Mood, that can only hold tags."""
    keys = set(map(column_key, sheet.header))
    return [
        name
        for name in sheet.header
        if column_key(name).removesuffix("s") in _USUAL or column_key(name) + CHANCE in keys
    ]


def _is_delivery_sheet(sheet: Sheet) -> bool:
    """Tell whether several columns of tags have their probabilities beside them."""
    keys = set(map(column_key, sheet.header))
    return sum(key + CHANCE in keys for key in keys) > 1 and sheet.column("guessed") is not None


def find_layout(sheet: Sheet, settings: Settings, repeats: bool, notes: list[str]) -> Layout:
    """Work out how a sheet stores its tags. `repeats` says whether any track has several rows."""
    header, rows = sheet.header, list(sheet.body())
    if settings.tag_columns:
        columns = _named(sheet, settings.tag_columns)
        graded = [column for column in columns if _holds_grades(_values(rows, column))]
        if graded and any(_values(rows, column) for column in set(columns) - set(graded)):
            raise SmlentfError(
                f"{sheet.path}: of the tag_columns, {header[graded[0]]!r} holds weights and "
                "others do not; name only columns of weights, or only columns of words."
            )
    elif _is_delivery_sheet(sheet):
        columns, graded = _named(sheet, tuple(usual_tag_columns(sheet))), []
    elif (column := sheet.column("tags")) is not None:
        columns, graded = [column], []
    elif (column := sheet.column("tag")) is not None:
        return _tag_column(sheet, rows, column, settings.tag_separator, repeats, notes)
    else:
        describing = {sheet.column(role) for role in (*_DESCRIBING, *_OURS)}
        if usual_tag_columns(sheet):
            describing |= {at for at, name in enumerate(header) if _is_count(name, rows, at)}
        others = [column for column, name in enumerate(header) if name and column not in describing]
        values = {column: _values(rows, column) for column in others}
        columns = [
            column for column in others if not values[column] or _holds_grades(values[column])
        ]
        graded = [column for column in columns if values[column]]
        unused = [header[column] for column in others if column not in columns]
        if len(graded) < (2 if unused else 1):
            if usual := usual_tag_columns(sheet):
                notes.append(
                    f"The columns {some(usual, 8)} are read as tags; to read other columns, set "
                    "tag_columns."
                )
                return find_layout(sheet, settings.changed({"tag_columns": usual}), repeats, notes)
            raise NoTagsError(
                f"{sheet.path}: has no `tags` column; add one, or name the columns that hold tags: "
                f"--config tag_columns=A,B. It has {some(header, 12)}."
            )
        if unused:
            notes.append(
                f"{len(unused)} column(s) hold no weights from 0 to 1 and are not read as tags: "
                f"{some(unused)}."
            )
    if graded:
        names = [tidy(header[column]) for column in columns]
        if len(set(names)) < len(names):
            raise SmlentfError(
                f"{sheet.path}: two columns are named {max(names, key=names.count)!r}; merge them."
            )
        return Layout("grades", dict(zip(columns, names)))
    shiftable = sheet.delimiter == "," and not _PLAIN.issuperset(map(column_key, header))
    ragged = columns == [len(header) - 1] and not shiftable
    nameless = _nameless_beside(header, rows, columns[0]) if len(columns) == 1 else ()
    if nameless or (ragged and sheet.delimiter != "\t" and any(map(sheet.surplus, rows))):
        notes.append(f"Cells with no heading beside {header[columns[0]]!r} are read as tags too.")
    separators = {at: _separator(sheet, rows, at, settings.tag_separator, notes) for at in columns}
    return Layout("lists", separators, ragged, nameless=nameless)
