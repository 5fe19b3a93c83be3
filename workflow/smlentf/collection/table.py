"""A user's table to a collection."""

import os
import posixpath
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from smlentf.collection.layout import Layout, find_layout
from smlentf.collection.sheet import Sheet, read_sheet
from smlentf.collection.tracks import Collection, Track, assemble, name_key, tidy
from smlentf.errors import SmlentfError
from smlentf.limits import MAX_TRACKS

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")


def path_id(written: str) -> str:
    """The same for a path as Windows, macOS and Linux write it."""
    return posixpath.normpath(unicodedata.normalize("NFC", written).replace("\\", "/"))


def locate(folder: Path, written: str) -> str:
    """The file that a cell names; its accents may be stored in either Unicode form."""
    usual = os.path.join(folder, path_id(written))  # noqa: PTH118  (pathlib is slow at 30,000 rows)
    if written.isascii() and "\\" not in written:
        return usual
    forms: tuple[str, ...] = (
        usual,
        str(folder / written),
        str(folder / unicodedata.normalize("NFD", path_id(written))),
    )
    forms += (usual.replace("\xa0", " "),)  # As pasted from a web page.
    return next((form for form in forms if os.path.lexists(form)), usual)


def _fold(cell: str, has_split: bool) -> str:
    name = name_key(cell)
    if has_split and name not in _SPLITS:
        raise ValueError(f"the split is {cell!r}; write train, validation or test")
    if not name:
        raise ValueError("has no fold; give every tagged track one, or remove the column")
    with suppress(ValueError):
        name = f"{float(name):g}"  # 1, 01 and 1.0 are one fold.
    if name in ("nan", "inf", "na", "n/a") or name.startswith("#"):
        raise ValueError(f"the fold is {cell!r}; give it a number or a name")
    return _SPLITS[name] if has_split else name


def read_entries(
    sheet: Sheet, layout: Layout, folder: Path, threshold: float, problems: list[str]
) -> Iterator[Track]:
    """One entry for each row. Paths are relative to `folder`."""
    path, track, artist, title, fold, split = map(
        sheet.column, ("path", "track", "artist", "title", "fold", "split")
    )
    given = split if fold is None else fold
    for row in sheet.body():
        try:
            weights, written = layout.weights(row, sheet), row.cell(path)
            if not written and (path is not None or not row.cell(track)):
                if weights:
                    raise ValueError("has tags but no path; fill it in, or remove the row")
                continue
            if "\0" in written:
                raise ValueError("the path holds a NUL character; remove it")
            yield Track(
                id=tidy(row.cell(track)) or path_id(written),
                path=locate(folder, written) if written else "",
                tags=frozenset(tag for tag, weight in weights.items() if weight >= threshold),
                weights=weights,
                artist=tidy(row.cell(artist)),
                title=tidy(row.cell(title)),
                fold=_fold(row.cell(given), fold is None) if given is not None and weights else "",
                row=row.number,
            )
        except ValueError as problem:
            problems.append(f"{sheet.path}, row {row.number}: {problem}.")


def read_table(path: Path, settings: dict[str, Any]) -> Collection:
    """Rows that cannot be read are listed in the collection's `problems`, all at once."""
    sheet = read_sheet(path)
    has_split = sheet.column("fold") is None and sheet.column("split") is not None
    collection = Collection(str(path), [], [], has_split=has_split)
    key = sheet.column("path" if sheet.column("track") is None else "track")
    if len({row.cell(key) for row in sheet.body()}) > MAX_TRACKS:
        raise SmlentfError(
            f"{path}: has more tracks than the limit of {MAX_TRACKS:,}; use a part of it."
        )
    if sheet.other_sheets:
        collection.notes.append(
            f"Only the sheet {sheet.name!r} is read, not {', '.join(sheet.other_sheets)}."
        )
    layout = find_layout(sheet, settings, collection.notes)
    entries = list(
        read_entries(sheet, layout, path.parent, settings["tag_threshold"], collection.problems)
    )
    return assemble(collection, entries, settings, row_per_tag=layout.kind == "rows")
