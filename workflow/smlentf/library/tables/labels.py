"""Read the labels in each row of a table, and which of its fields and cells are blank."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from smlentf.core.names import category_of, name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import FIELDS, PLAYLIST, Label
from smlentf.library.aliases import Aliases
from smlentf.library.tables.cells import Row, Sheet, column_key
from smlentf.library.tables.layout import Layout, grade
from smlentf.tagfile.content import Applied

GUESSED, ANSWERED, CHECKED = "guessed", "answered", "checked"
_TICKS = (
    "x 1 y yes true ok done checked ja oui si sí wahr vrai verdadero ✓ ✔ ✔️ ☑ ☑️ ☒ ✅ √ ×".split()
)
_NO_TICKS = ("", "0", "-", "no", "n", "false", "nein", "non", "falsch", "faux", "falso", "☐")
_NONE: frozenset[tuple[str, bool, int]] = frozenset()
_ANSWER = re.compile(r"(?P<no>not )?(?P<tag>.+?)(?: #(?P<number>\d{1,6}))?")


def field_named(name: str) -> str:
    """Return the field of a column's name. `Comments` is the field `comment`."""
    key = column_key(name)
    return key.removesuffix("s") if key.removesuffix("s") in (*FIELDS, PLAYLIST) else key


def mark(tag: str, weight: float = 1) -> str:
    """Return the name of a guess in the column `guessed`."""
    return tag if weight else f"not {tag}"


def answer_text(answer: Applied) -> str:
    """Return the name of an answer in the column `answered`. A second one on a tag is numbered."""
    return mark(answer.tag, answer.is_yes) + (f" #{answer.number}" if answer.number > 1 else "")


def overruled_by(
    labels: Iterable[Label], written: Sequence[Applied], aliases: Aliases
) -> frozenset[tuple[str, bool, int]]:
    """Return those of some written answers that the owner's tags now contradict."""
    if not written:
        return _NONE
    own = {name_key(each.tag) for each in labels if each.origin == "owner" and each.is_true}
    names = ((each, aliases.name(each.tag)) for each in written)
    return frozenset(
        (name_key(tag), each.is_yes, each.number)
        for each, tag in names
        if each.is_yes == own.isdisjoint(map(name_key, (tag, category_of(tag)[1])))
    )


@lru_cache(2**12)
def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(tidy, text.split(";"))))


@lru_cache(2**16)
def _label(tag: str, field: str, is_guess: bool, grade: float, threshold: float) -> Label:
    """Return one shared copy of a label, since a large table repeats a few of them."""
    return Label(tag, field, "guess" if is_guess else "owner", grade >= threshold, grade)


class RowLabels(NamedTuple):
    """Holds the fields of a Track that come from the tags in its row."""

    labels: tuple[Label, ...]
    blank: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    overruled: frozenset[tuple[str, bool, int]] = frozenset()


class TableLabels:
    """Reads a table's labels. A column of lists is a field, and columns of grades are one, "".

    Among those, a column is *asked* if it says no anywhere, and then a blank in it is unknown.
    In the others, which only have ticks, a blank is no unless the whole row is blank.
    """

    def __init__(self, sheet: Sheet, layout: Layout, settings: Settings) -> None:
        self._sheet, self._layout = sheet, layout
        # A column of grades was made on purpose, so its name is no placeholder.
        placeholders = () if layout.kind == "grades" else settings.placeholders
        self.aliases = Aliases(settings.tag_aliases, placeholders)
        self._blank_is_no = settings.blank == "no"
        self.threshold = settings.tag_threshold
        self._names = {
            at: "" if layout.kind == "grades" else field_named(sheet.header[at])
            for at in layout.columns
        }
        self.guessed_column, self.answered_column = sheet.column(GUESSED), sheet.column(ANSWERED)
        self._checked_column = sheet.column(CHECKED)
        self._sets: dict[frozenset[str], frozenset[str]] = {}
        self.asked_columns: dict[int, str] = {}  # With the key of each one's tag.
        self.usual_columns: dict[str, int] = {}  # By the key of a tag.
        if layout.kind == "grades":
            self._survey_grades()
        else:
            self._survey_lists()

    def _survey_grades(self) -> None:
        rows = list(self._sheet.body())
        for column, tag in self._layout.columns.items():
            if key := name_key(self.aliases.name(tag)):
                self.usual_columns.setdefault(key, column)
                if any(self._grade(row, column) == 0 for row in rows):
                    self.asked_columns[column] = key

    def _survey_lists(self) -> None:
        uses: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for row in self._sheet.body():
            for column in self._layout.columns:
                for tag in self.tags_in(row, column):
                    uses[name_key(tag)][column] += 1
        self.usual_columns = {key: columns.most_common(1)[0][0] for key, columns in uses.items()}

    def field(self, column: int) -> str:
        return self._names[column]

    @property
    def fields(self) -> dict[str, str]:
        return {key: self.field(column) for key, column in self.usual_columns.items()}

    @property
    def asked(self) -> frozenset[str]:
        return frozenset(() if self._blank_is_no else self.asked_columns.values())

    def is_checked(self, row: Row) -> bool:
        """Tell whether a row has a tick, which makes all its tags the owner's."""
        return name_key(row.cell(self._checked_column)) in _TICKS

    def unclear_ticks(self) -> list[str]:
        """Return the texts in the column `checked` that say neither yes nor no."""
        cells = dict.fromkeys(row.cell(self._checked_column) for row in self._sheet.body())
        return [cell for cell in cells if name_key(cell) not in (*_TICKS, *_NO_TICKS)]

    def guesses(self, row: Row) -> tuple[str, ...]:
        """Return what a row lists as guesses."""
        listed = _listed(row.cell(self.guessed_column))
        return () if not listed or self.is_checked(row) else listed

    def answers(self, row: Row) -> list[Applied]:
        """Return the answers that have been written into a row."""
        parts = filter(None, map(_ANSWER.fullmatch, _listed(row.cell(self.answered_column))))
        return [Applied(each["tag"], not each["no"], int(each["number"] or 1)) for each in parts]

    def _is_guess(self, row: Row, tag: str, weight: float = 1) -> bool:
        """Tell whether a row lists a tag as a guess, letter for letter."""
        listed = self.guesses(row)
        return (
            bool(listed) and f";{';'.join(_listed(mark(tag, weight)))};" in f";{';'.join(listed)};"
        )

    def _grade(self, row: Row, column: int) -> float | None:
        value = grade(cell) if (cell := row.cell(column)) else None
        if value is None or self._is_guess(row, self._layout.columns[column], value):
            return None
        return value

    def tags_in(self, row: Row, column: int) -> list[str]:
        """Return a person's tags in a column of lists."""
        own = (tag for tag in self._layout.tags_in(row, column) if not self._is_guess(row, tag))
        return list(filter(None, (self.aliases.name(tag, self.field(column)) for tag in own)))

    def is_owners(self, row: Row, column: int) -> bool:
        """Tell whether a cell says anything but guesses."""
        if self._layout.kind == "grades":
            return column in self._layout.columns and self._grade(row, column) is not None
        return not all(self._is_guess(row, tag) for tag in self._layout.tags_in(row, column))

    def _shared(self, names: set[str]) -> frozenset[str]:
        """Return one shared copy of a set, since most rows leave the same things blank."""
        return self._sets.setdefault(each := frozenset(names), each)

    def of(self, row: Row) -> RowLabels:
        """Read a row's labels, or raise ValueError with the cause and the remedy."""
        written, columns = self._layout.weights(row, self._sheet), self._layout.columns
        guesses = {tag for tag in written if self._is_guess(row, tag)}
        places = [(tag, "") for tag in written]
        if self._layout.kind != "grades":
            places = [(t, self._names[at]) for at in columns for t in self._layout.tags_in(row, at)]
        labels = self.aliases.labels(
            _label(tag, field, tag in guesses, written[tag], self.threshold)
            for tag, field in places
        )
        overruled = overruled_by(labels, self.answers(row), self.aliases)
        if self._blank_is_no:
            return RowLabels(labels, overruled=overruled)
        unknown = {name_key(self.aliases.name(tag)) for tag in guesses}
        if self._layout.kind == "grades":
            decided = {at for at in columns if self._grade(row, at) is not None}
            blank = set() if decided else {""}
            unknown |= set(self.asked_columns.values())
            unknown -= {name_key(self.aliases.name(columns[at])) for at in decided}
        else:
            blank = set(map(self.field, columns))
            blank -= {self.field(at) for at in columns if self.tags_in(row, at)}
            unknown = {key for key in unknown if self._field_of(key) not in blank}
        return RowLabels(labels, self._shared(blank), self._shared(unknown), overruled)

    def _field_of(self, key: str) -> str:
        return self.field(self.usual_columns.get(key, next(iter(self._layout.columns))))
