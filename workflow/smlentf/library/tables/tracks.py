"""Read a user's table as tracks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from smlentf.core.errors import SmlentfError, some
from smlentf.core.facts import facts_of, usual_name
from smlentf.core.limits import MAX_TRACKS
from smlentf.core.names import name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import USUAL_FIELDS, Collection, Track
from smlentf.library.paths import is_audio, locate, path_id
from smlentf.library.tables.cells import Row, Sheet, column_key
from smlentf.library.tables.formats import read_sheet
from smlentf.library.tables.labels import TableLabels, field_named
from smlentf.library.tables.layout import Layout, NoTagsError, find_layout, usual_tag_columns

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
_ON_ALBUM = re.compile(r"[A-Za-z]?\d{1,3}(\s*(/|-|\.|of)\s*\d{1,3})?|")  # 7, 07/12, 2-07, B2.


class RowNames:
    """Reads each row's path and id."""

    def __init__(self, sheet: Sheet) -> None:
        self.path_column, self.id_column = sheet.column("path"), sheet.column("track")
        self._file_name = sheet.file_name_column()
        self._folder = self.path_column
        if self._file_name is None and self._needs_folder(sheet):
            self._folder, self._file_name = sheet.column("folder"), self.path_column
        self.notes: list[str] = []
        if self._has_album_numbers(sheet):
            self.id_column = None
            self.notes.append("The column `track` repeats its numbers, so it is not used as an id.")

    def _needs_folder(self, sheet: Sheet) -> bool:
        """Tell whether the paths are bare names of files that do not lie beside the table."""
        if self.path_column is None or sheet.column("folder") is None:
            return False
        names = (row.cell(self.path_column) for row in sheet.body())
        return not any(
            "/" in path_id(name) or os.path.lexists(sheet.path.parent / name)
            for name in names
            if name
        )

    def _has_album_numbers(self, sheet: Sheet) -> bool:
        column = self.id_column
        if column is None or column_key(sheet.header[column]) != "track":
            return False
        pairs = {(row.cell(column), self.path(row)) for row in sheet.body()}
        numbers = [number for number, path in pairs if number and path]
        return len(set(numbers)) < len(numbers) and all(map(_ON_ALBUM.fullmatch, numbers))

    def path(self, row: Row) -> str:
        """Return the path as it is written. Taggers export the folder and the name apart."""
        folder, name = row.cell(self._folder), row.cell(self._file_name)
        if is_audio(name) and not is_audio(folder):
            return f"{folder}/{name}" if folder else name
        return row.cell(self.path_column)

    def id(self, row: Row) -> str:
        return tidy(row.cell(self.id_column)) or path_id(self.path(row))


def _fold(cell: str, has_split: bool) -> str:
    name = name_key(cell)
    if has_split and name not in _SPLITS:
        raise ValueError(f"the split is {cell!r}; write train, validation or test")
    if not name:
        raise ValueError("has no fold; give every tagged track one, or remove the column")
    if whole := re.fullmatch(r"\+?0*(\d+)(\.0*)?", name):
        name = whole[1]  # 1, 01 and 1.0 are one fold.
    if name in ("nan", "inf", "na", "n/a") or name.startswith("#"):
        raise ValueError(f"the fold is {cell!r}; give it a number or a name")
    return _SPLITS[name] if has_split else name


class TrackTable:
    """Reads a table of tracks, with warnings about how it is read."""

    def __init__(
        self, path: Path, settings: Settings, needs_tags: bool = True, limited: bool = False
    ) -> None:
        """Open a table. Unless it `needs_tags`, it may lack some `tag_columns`, or all tags."""
        self.sheet, self._settings = read_sheet(path, settings.encoding), settings
        self.names = RowNames(self.sheet)
        self.notes = [*self.sheet.notes, *self.names.notes]
        if not needs_tags:
            header = set(map(column_key, self.sheet.header))
            present = [name for name in settings.tag_columns if column_key(name) in header]
            has_usual = not set(map(field_named, header)).isdisjoint(USUAL_FIELDS)
            if has_usual and not (settings.tag_columns or header & {"tags", "tag"}):
                present = usual_tag_columns(self.sheet)
            settings = settings.changed({"tag_columns": present})
        ids = [self.names.id(row) for row in self.sheet.body()]
        if (tracks := len(set(ids))) > MAX_TRACKS and limited:
            raise SmlentfError(
                f"{path}: has more tracks than the limit of {MAX_TRACKS:,}; use a part of it."
            )
        try:
            self.layout = find_layout(self.sheet, settings, tracks < len(ids), self.notes)
        except NoTagsError:
            if needs_tags:
                raise
            self.layout = Layout("lists", {})
        self.labels = TableLabels(self.sheet, self.layout, settings)

    def _fact_columns(self) -> dict[str, int]:
        """Return the column of each name. One named `year` outranks one named `date`."""
        keys = [field_named(name) for name in self.sheet.header]
        columns = {usual_name(key): at for at, key in reversed(list(enumerate(keys))) if key}
        return columns | {key: at for at, key in enumerate(keys) if key in columns}

    def _has_clock_times(self, column: int | None) -> bool:
        """Tell whether lengths such as 2:05 have become 02:05:00, as they do in a spreadsheet."""
        cells = [cell for row in self.sheet.body() if (cell := row.cell(column))]
        return bool(cells) and all(re.fullmatch(r"\d+:\d\d:00", cell) for cell in cells)

    def entries(
        self, problems: list[str], folder: Path | None = None, with_facts: bool = False
    ) -> Iterator[Track]:
        """Yield a track for each row. Relative paths start in `folder`, or in the table's."""
        sheet, names, settings = self.sheet, self.names, self._settings
        artist, title, fold, split = map(sheet.column, ("artist", "title", "fold", "split"))
        given, folder = split if fold is None else fold, folder or sheet.path.parent
        album, asked = sheet.column("album"), self.labels.asked
        columns = self._fact_columns() if with_facts else {}
        has_clock_times = with_facts and self._has_clock_times(columns.get("seconds"))
        for row in sheet.body():
            try:
                (labels, blank, unknown, overruled), written = self.labels.of(row), names.path(row)
                has_tags = any(each.origin == "owner" for each in labels)
                if not written and (names.path_column is not None or not row.cell(names.id_column)):
                    if has_tags:
                        raise ValueError("has tags but no path; fill it in, or remove the row")
                    continue
                path = locate(folder, written, settings.path_prefixes) if written else ""
                if "\0" in path:
                    raise ValueError("the path holds a NUL character; remove it")
                fold_name = ""
                try:
                    fold_name = "" if given is None else _fold(row.cell(given), fold is None)
                except ValueError:
                    if has_tags or asked - unknown:  # Only a row that says something needs one.
                        raise
                facts = {name: row.cell(at) for name, at in columns.items()}
                facts |= {"seconds": facts["seconds"][:-3]} if has_clock_times else {}
                yield Track(
                    id=names.id(row),
                    path=path,
                    labels=labels,
                    artist=tidy(row.cell(artist)),
                    title=tidy(row.cell(title)),
                    fold=fold_name,
                    row=row.number,
                    album=tidy(row.cell(album)),
                    blank=blank,
                    unknown=unknown,
                    facts=facts_of(facts),
                    overruled=overruled,
                )
            except ValueError as problem:
                problems.append(f"{sheet.path}, row {row.number}: {problem}.")

    def _headings(self) -> dict[str, tuple[str, str]]:
        """Return the heading of each name and each list of tags, with what joins those tags."""
        sheet, layout = self.sheet, self.layout
        names = {role: sheet.column(role) for role in ("path", "artist", "title", "album")}
        headings = {role: (sheet.header[at], "") for role, at in names.items() if at is not None}
        for at in layout.columns if layout.kind != "grades" else ():
            headings.setdefault(self.labels.field(at), (sheet.header[at], layout.joiner(at)))
        return headings

    def source(self, with_facts: bool = False) -> Collection:
        """Return all its tracks. The rows that cannot be read are listed as problems."""
        sheet, labels = self.sheet, self.labels
        has_split = sheet.column("fold") is None and sheet.column("split") is not None
        about = Collection(str(sheet.path), notes=list(self.notes), has_split=has_split)
        about.fields, about.asked = labels.fields, labels.asked
        about.columns = self._headings()
        about.read = list(dict.fromkeys(map(labels.field, self.layout.columns)))
        if guessed := sum(bool(labels.guesses(row)) for row in sheet.body()):
            about.notes.append(
                f"The guesses in {guessed} row(s) are not used; to accept a row, put an x into its "
                "column `checked`."
            )
        if unclear := labels.unclear_ticks():
            about.notes.append(
                f"In the column `checked`, {some(list(map(repr, unclear)), 3)} is not a tick, so "
                "those rows' guesses are not used; put an x there to accept a row."
            )
        about.entries = list(self.entries(about.problems, with_facts=with_facts))
        about.row_per_tag = self.layout.kind == "rows"
        about.written = labels.aliases.written
        return about
