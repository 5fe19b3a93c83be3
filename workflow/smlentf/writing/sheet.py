"""Write a delivery sheet: a row for each track, and a column for each field."""

from collections.abc import Sequence
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.facts import number
from smlentf.core.format_time import format_time
from smlentf.core.platforms import normalised
from smlentf.io.cache import cache_folder
from smlentf.io.files import atomic, file_digest
from smlentf.io.guard import Output, guard
from smlentf.io.tables.escaping import write_csv
from smlentf.io.tables.labels import GUESSED
from smlentf.model.choosing import Tag, TagOptions
from smlentf.model.tagger import Tagger
from smlentf.writing.proposals import Proposal, homes, proposals

_LIKELY, _WORTH_A_LOOK, _SURE = 0.5, 0.25, 0.8
_AMBER, _RED = "FFF2CC", "F8CBAD"
_CHECK = " probability"
Cell = tuple[str, float]
"""Holds a cell's text, and the lowest probability of the guesses in it, or 1 if it has none."""


def _record_of(path: Path) -> Path:
    """Return the file in the cache whose presence shows that a sheet is still as we wrote it."""
    return cache_folder("sheets") / file_digest(path)


def _worth_showing(proposal: Proposal, field_of: dict[str, tuple[str, str]]) -> Proposal:
    """Keep the likely guesses, and the best one in each field that would be left empty."""
    kept, filled = [], {field_of[tag][0] for tag in proposal.own}
    for tag in proposal.found.tags:
        if (tag.probability or 0) >= _LIKELY or field_of[tag.name][0] not in filled:
            kept.append(tag)
            filled.add(field_of[tag.name][0])
    return proposal._replace(found=proposal.found._replace(tags=kept))


def _field_cells(own: Sequence[str], guesses: Sequence[tuple[str, Tag]], joiner: str) -> list[Cell]:
    """Return the cell of a field's words, and the cell that says how sure each guess is."""
    checks = [
        f"{text} (score {tag.score:.2f})"
        if tag.probability is None
        else f"{text} {tag.probability:.0%}"
        for text, tag in guesses
    ]
    lowest = min((tag.probability or 1 for _, tag in guesses), default=1)
    words = dict.fromkeys([*own, *(text for text, _ in guesses)])
    return [(joiner.join(words), lowest), ("; ".join(checks), lowest)]


def _rows(tagger: Tagger, found: Sequence[Proposal], folder: Path) -> list[list[Cell]]:
    library, field_of = tagger.library, homes(tagger.model)
    fields = list(dict.fromkeys(field for field, _ in field_of.values()))
    facts = {
        name: library.fact(name) for name in ("artist", "title", "album", "bpm", "key", "year")
    }
    facts = {name: own for name, own in facts.items() if any(own) and name not in fields}
    lengths = (number("seconds", each) for each in library.fact("seconds"))
    facts["length"] = [format_time(each) if each else "" for each in lengths]
    headings = ["path", *facts, *(each for at in fields for each in (at, at + _CHECK)), GUESSED]
    joiner = tagger.settings.value_separator or "; "
    rows: list[list[Cell]] = [[(name, 1) for name in headings]]
    row_of = {track.id: row for row, track in enumerate(library.tracks)}
    for each in found:
        track = each.found.track
        path = normalised(track.path)
        written = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)
        texts = [written, *(own[row_of[track.id]] for own in facts.values())]
        cells: list[Cell] = [(text, 1) for text in texts]
        guesses = [(*field_of[tag.name], tag) for tag in each.guesses]
        for field in fields:
            own = [label.tag for label in track.counted if label.field == field and label.is_true]
            known = [text for at, text in map(field_of.__getitem__, each.own) if at == field]
            shown = {label.tag.casefold() for label in track.counted if label.field in fields}
            own += [text for text in known if text.casefold() not in shown]
            cells += _field_cells(
                own, [(text, tag) for at, text, tag in guesses if at == field], joiner
            )
        rows.append([*cells, ("; ".join(text for _, text, _ in guesses), 1)])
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
        book.save(partial)


def write_sheet(
    tagger: Tagger, options: TagOptions, path: Path, force: bool = False
) -> list[Proposal]:
    """Write the sheet, and return what is in it. It is meant to be checked, so it guesses more."""
    library, suffix = tagger.library, path.suffix.lower()
    if suffix not in (".xlsx", ".csv"):
        raise SmlentfError(
            f"{path}: a delivery sheet is a .xlsx or a .csv file; end its name in one of those."
        )
    inputs = [*library.sources, *tagger.protected_paths, *(track.path for track in library.tracks)]
    output = Output(path, "an unedited delivery sheet", lambda old: _record_of(old).exists())
    guard([output], inputs, force)
    is_default = options.top is None and options.min_probability is None
    if is_default and tagger.model.header.probabilities:
        options, field_of = options._replace(min_probability=_WORTH_A_LOOK), homes(tagger.model)
        found = [_worth_showing(each, field_of) for each in proposals(tagger, options)]
    else:
        found = list(proposals(tagger, options))
    if not found:
        raise SmlentfError("\n".join([*map(str, library.failures[:5]), f"{path}: is not written."]))
    rows = _rows(tagger, found, normalised(path).parent)
    if suffix == ".csv":
        write_csv(path, ([text for text, _ in row] for row in rows), mark=True)
    else:
        _write_workbook(path, rows)
    _record_of(path).touch()
    return found
