"""Present the plan as a delivery sheet: a row for each track, and a column for each field."""

import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.facts import format_time, number
from smlentf.core.files import atomic
from smlentf.core.guard import Output, guard
from smlentf.core.platforms import normalised, real_path
from smlentf.core.tracks import home_of
from smlentf.library.paths import relative
from smlentf.library.tables.escaping import write_csv
from smlentf.library.tables.labels import CHECKED, GUESSED
from smlentf.library.tables.layout import CHANCE
from smlentf.tagfile.content import JOINER
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.destination import NewList
from smlentf.tagging.writing.plan import plan
from smlentf.tagging.writing.planned import Planned, PlannedGuess

_LIKELY, _WORTH_A_LOOK, _SURE = 0.5, 0.25, 0.8
_AMBER, _RED = "FFF2CC", "F8CBAD"
Cell = tuple[str, float]
"""Holds a cell's text, and the lowest probability of the guesses in it, or 1 if it has none."""


class _Columns:
    """Lays a sheet out as the model's own table is, so that its rows can be added to that table."""

    def __init__(self, model: Model, separator: str | None) -> None:
        self._in_table = model.header.training.columns if model.header.training else {}
        self._separator = separator
        self._places: dict[tuple[str, str], tuple[str, str]] = {}
        for tag, learned_in in zip(model.vocabulary, model.fields):
            home, text = home_of(tag, learned_in)
            is_in_table = learned_in in self._in_table
            self._places[home, text.casefold()] = (learned_in, tag) if is_in_table else (home, text)
        self.fields = list(dict.fromkeys(field for field, _ in self._places.values()))

    def heading(self, name: str) -> str:
        """Return the heading of a field or of a name such as `artist`."""
        return self._in_table.get(name, (name, ""))[0]

    def joiner(self, field: str) -> str:
        """Return the text that stands between two tags in a field."""
        return self._separator or self._in_table.get(field, ("", JOINER))[1]

    def place(self, home: str, word: str) -> tuple[str, str]:
        """Return the column of a word, and its text there."""
        field, text = self._places.get((home, word.casefold()), (home, word))
        return field, word if text.casefold() == word.casefold() else text


def _worth_showing(planned: Planned) -> list[PlannedGuess]:
    """Keep the likely guesses, those in the file, and the best in a field that would be empty."""
    kept, filled = [], {name for name, held in planned.after.items() if held.own}
    for guess in planned.guesses:
        if not guess.is_new or (guess.tag.probability or 0) >= _LIKELY or guess.field not in filled:
            kept.append(guess)
            filled.add(guess.field)
    return kept


def _how_sure(text: str, guess: PlannedGuess) -> str:
    if guess.tag.probability is not None:
        return f"{text} {guess.tag.probability:.0%}"
    return f"{text} (score {guess.tag.score:.2f})" if guess.tag.score else text


def _tag_cells(planned: Planned, columns: _Columns) -> list[Cell]:
    """Return a track's words and probabilities, field by field, and its list of guesses."""
    own, guesses = defaultdict(list), defaultdict[str, dict[str, PlannedGuess]](dict)
    for home, held in planned.after.items():
        for word in held.own:
            field, text = columns.place(home, word)
            own[field].append(text)
    for guess in planned.guesses:
        field, text = columns.place(guess.field, guess.word)
        if text not in own[field]:
            guesses[field][text] = guess
    cells: list[Cell] = []
    for field in columns.fields:
        lowest = min((each.tag.probability or 1 for each in guesses[field].values()), default=1)
        words = columns.joiner(field).join(dict.fromkeys([*own[field], *guesses[field]]))
        checks = JOINER.join(_how_sure(*each) for each in guesses[field].items())
        cells += [(words, lowest), (checks, lowest)]
    listed = JOINER.join(text for field in columns.fields for text in guesses[field])
    return [*cells, (listed, 1)]


def _path_from(folder: Path, path: str) -> str:
    """Return a track's path from the sheet's folder, in a form that reads back as that track."""
    file = normalised(path)
    if not file.is_relative_to(folder):  # `..` leads out of the folder that a link points to.
        folder, file = Path(real_path(folder)), Path(real_path(file.parent), file.name)
    written = relative(normalised(file), normalised(folder)).as_posix()
    return f"./{written}" if written[0].isspace() else written


def _rows(tagger: Tagger, everyone: Sequence[Planned], folder: Path) -> list[list[Cell]]:
    library, columns = tagger.library, _Columns(tagger.model, tagger.settings.value_separator)
    facts = {
        name: library.fact(name) for name in ("artist", "title", "album", "bpm", "key", "year")
    }
    facts = {name: own for name, own in facts.items() if any(own) and name not in columns.fields}
    lengths = (number("seconds", each) for each in library.fact("seconds"))
    facts["length"] = [format_time(each) if each else "" for each in lengths]
    tags = (columns.heading(field) + ending for field in columns.fields for ending in ("", CHANCE))
    headings = [*map(columns.heading, ("path", *facts)), *tags, GUESSED, CHECKED]
    rows: list[list[Cell]] = [[(name, 1) for name in headings]]
    planned = {each.track.id: each for each in everyone}
    for row, track in enumerate(library.tracks):
        if track.id in planned:
            texts = [_path_from(folder, track.path), *(own[row] for own in facts.values())]
            cells = _tag_cells(planned[track.id], columns)
            rows.append([*((text, 1) for text in texts), *cells, ("", 1)])
    return rows


def _write_workbook(path: Path, rows: list[list[Cell]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    book = Workbook()
    page = book.worksheets[0]
    page.title, page.freeze_panes = "Tracks", "B2"
    for row, cells in enumerate(rows, 1):
        for column, (text, lowest) in enumerate(cells, 1):
            text = ILLEGAL_CHARACTERS_RE.sub("", text.encode(errors="replace").decode())
            cell = page.cell(row, column, text or None)
            cell.data_type = "s"  # Text that starts with = must not become a formula.
            if row == 1:
                cell.font = Font(bold=True)
            elif lowest < _SURE:
                cell.fill = PatternFill("solid", fgColor=_RED if lowest < _LIKELY else _AMBER)
    for column, cells_down in enumerate(zip(*rows), 1):
        longest = max(len(text) for text, _ in cells_down)
        page.column_dimensions[get_column_letter(column)].width = min(longest, 45) + 4
    page.auto_filter.ref = page.dimensions
    with atomic(path) as partial:
        book.save(content := io.BytesIO())  # On a full disk, a zip file would stay half closed.
        partial.write_bytes(content.getbuffer())


def write_sheet(
    tagger: Tagger, options: TagOptions, path: Path, force: bool = False
) -> list[Planned]:
    """Write the sheet, and return what is in it. It is meant to be checked, so it guesses more."""
    library, suffix = tagger.library, path.suffix.lower()
    if suffix not in (".xlsx", ".csv"):
        raise SmlentfError(
            f"{path}: a delivery sheet is a .xlsx or a .csv file; end its name in one of those."
        )
    inputs = [*library.sources, *tagger.protected_paths, *(track.path for track in library.tracks)]
    guard([output := Output(path, "a delivery sheet")], inputs, force)
    is_default = options.top is None and options.min_probability is None
    guesses_more = is_default and tagger.model.header.probabilities
    if guesses_more:
        options = options._replace(min_probability=_WORTH_A_LOOK)
    everyone = list(plan(tagger, options, NewList(library)))
    if not everyone:
        raise SmlentfError("\n".join([*map(str, library.failures[:5]), f"{path}: is not written."]))
    for planned in everyone if guesses_more else ():
        planned.guesses = _worth_showing(planned)
    rows = _rows(tagger, everyone, normalised(path).parent)
    if suffix == ".csv":
        write_csv(path, ([text for text, _ in row] for row in rows), mark=True)
    else:
        _write_workbook(path, rows)
    output.remember()
    return everyone
