"""A user's table to tracks."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import MAX_TRACKS
from smlentf.core.names import name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Source, Track
from smlentf.io.paths import is_audio, locate, path_id
from smlentf.io.tables.answers import Answers
from smlentf.io.tables.cells import Row, Sheet, column_key
from smlentf.io.tables.formats import read_sheet
from smlentf.io.tables.layout import Layout, NoTagsError, find_layout

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
_ON_ALBUM = re.compile(r"[A-Za-z]?\d{1,3}(\s*(/|-|\.|of)\s*\d{1,3})?|")  # 7, 07/12, 2-07, B2.


class Names:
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
        """Whether the paths are bare names, of files that do not lie beside the table."""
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
        """As it is written. Taggers export the folder and the file's name apart."""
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


class Table:
    """A table of tracks, with warnings about how it is read."""

    def __init__(
        self, path: Path, settings: Settings, needs_tags: bool = True, limited: bool = False
    ) -> None:
        """Unless it `needs_tags`, it may lack any of `tag_columns`, or have no tags at all."""
        self.sheet, self._settings = read_sheet(path, settings.encoding), settings
        self.names = Names(self.sheet)
        self.notes = [*self.sheet.notes, *self.names.notes]
        if not needs_tags:
            header = set(map(column_key, self.sheet.header))
            present = [name for name in settings.tag_columns if column_key(name) in header]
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
        self.answers = Answers(self.sheet, self.layout, settings)

    def entries(self, problems: list[str], folder: Path | None = None) -> Iterator[Track]:
        """One for each row. Relative paths start in `folder`, by default the table's."""
        sheet, names, settings = self.sheet, self.names, self._settings
        artist, title, fold, split = map(sheet.column, ("artist", "title", "fold", "split"))
        given, folder = split if fold is None else fold, folder or sheet.path.parent
        threshold, album = settings.tag_threshold, sheet.column("album")
        asked = self.answers.asked
        for row in sheet.body():
            try:
                (weights, blank, unknown), written = self.answers.of(row), names.path(row)
                if not written and (names.path_column is not None or not row.cell(names.id_column)):
                    if weights:
                        raise ValueError("has tags but no path; fill it in, or remove the row")
                    continue
                path = locate(folder, written, settings.path_prefixes) if written else ""
                if "\0" in path:
                    raise ValueError("the path holds a NUL character; remove it")
                fold_name = ""
                try:
                    fold_name = "" if given is None else _fold(row.cell(given), fold is None)
                except ValueError:
                    if weights or asked - unknown:  # Only a row that says something needs one.
                        raise
                yield Track(
                    id=names.id(row),
                    path=path,
                    tags=frozenset(tag for tag, weight in weights.items() if weight >= threshold),
                    weights=weights,
                    artist=tidy(row.cell(artist)),
                    title=tidy(row.cell(title)),
                    fold=fold_name,
                    row=row.number,
                    album=tidy(row.cell(album)),
                    blank=blank,
                    unknown=unknown,
                )
            except ValueError as problem:
                problems.append(f"{sheet.path}, row {row.number}: {problem}.")


def foreign_paths_note(tracks: list[Track], folder: Path) -> list[str]:
    """A warning if absolute paths start in a place that is not on this machine."""
    outside = [track.path for track in tracks if not track.path.startswith(f"{folder}/")]
    starts = Counter("/".join(posixpath.dirname(path).split("/")[:3]) for path in outside)
    absent = [start for start in starts if start and not os.path.lexists(start)]
    if not absent:
        return []
    return [
        f"{sum(starts[start] for start in absent)} path(s) seem to be another machine's; say where "
        f"they are here, as in --config 'path_prefixes={absent[0]}=FOLDER'."
    ]


def read_table(path: Path, settings: Settings, *, needs_tags: bool, limited: bool) -> Source:
    """Rows that cannot be read are listed in its `problems`, all at once."""
    table = Table(path, settings, needs_tags, limited)
    has_split = table.sheet.column("fold") is None and table.sheet.column("split") is not None
    collection = Collection(str(path), [], [], notes=table.notes, has_split=has_split)
    collection.fields, collection.asked = table.answers.fields, table.answers.asked
    collection.read = list(dict.fromkeys(map(table.answers.field, table.layout.columns)))
    entries = list(table.entries(collection.problems))
    if guessed := sum(bool(row.cell(table.answers.guessed_column)) for row in table.sheet.body()):
        collection.notes.append(
            f"The guesses in {guessed} row(s) are not used; to accept one, take it out of the "
            "column `guessed`."
        )
    collection.notes += foreign_paths_note(entries, path.parent)
    return Source(collection, entries, row_per_tag=table.layout.kind == "rows")
