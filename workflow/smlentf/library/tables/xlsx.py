"""Put new cells into a copy of a workbook, by editing the sheet's XML.

A library that loads and saves the workbook would drop charts, rich text and the stored values of
formulas. Here every other byte is kept.
"""

import posixpath
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from smlentf.core.files import atomic

Cells = Mapping[int, str | int]
"""Holds new values by column, counted from 0."""

# Text cannot hold a raw `<` and these elements never nest, so patterns find them safely.
_ELEMENT = r"<(?:\w+:)?{0}(?P<attributes>\s[^>]*?)?(?:/>|(?<!/)>(?P<body>.*?)</(?:\w+:)?{0}>)"
_DATA, _ROW, _CELL, _MERGE, _DIMENSION = (
    re.compile(_ELEMENT.format(name), re.DOTALL)
    for name in ("sheetData", "row", "c", "mergeCell", "dimension")
)
_FORMULA = re.compile(r"<(\w+:)?f[\s/>]")
_UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _attribute(element: re.Match[str], name: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", element["attributes"] or "")
    return found[1] if found else ""


def _numbered(pattern: re.Pattern[str], xml: str | None) -> dict[int, re.Match[str]]:
    """Index rows by number or cells by column from 1. One with no address takes the next number."""
    elements, number = {}, 0
    for element in pattern.finditer(xml or ""):
        address = _attribute(element, "r")
        if letters := address.rstrip("0123456789"):
            number = column_index_from_string(letters)
        else:
            number = int(address or number + 1)
        elements[number] = element
    return elements


def _linked(archive: zipfile.ZipFile, part: str, key: str, value: str) -> str:
    """Return the part that `part` links to, found by the end of a link's Type or by its Id."""
    folder, name = posixpath.split(part)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    link = next(link for link in links if link.attrib[key].rpartition("/")[2] == value)
    return posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    book = _linked(archive, "", "Type", "officeDocument")
    sheets = ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in attributes.items() if key.endswith("}id"))
    return _linked(archive, book, "Id", link)


class Worksheet:
    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        with zipfile.ZipFile(path) as archive:
            self._part = _sheet_part(archive, name)
            self._xml = archive.read(self._part).decode("utf-8")
        data = _DATA.search(self._xml)
        assert data is not None  # The header was read from it.
        self._data, self._rows = data, _numbered(_ROW, data["body"])
        self._prefix = data[0][1 : data[0].index("sheetData")]

    def locked_rows(self, columns: set[int]) -> set[int]:
        """Return the rows where one of these columns holds a formula or shares a merged cell."""
        locked = set()
        for merge in _MERGE.finditer(self._xml, self._data.end()):
            left, top, right, bottom = range_boundaries(_attribute(merge, "ref"))
            covered = {column for column in columns if left <= column + 1 <= right}
            if covered and (bottom > top or covered != {left - 1}):
                locked |= set(range(top, bottom + 1))
        for number, row in self._rows.items():
            if _FORMULA.search(row[0]):
                cells = _numbered(_CELL, row["body"]).items()
                if any(at - 1 in columns and _FORMULA.search(cell[0]) for at, cell in cells):
                    locked.add(number)
        return locked

    def _element(self, name: str, body: str, attributes: str = "") -> str:
        return f"<{self._prefix}{name}{attributes}>{body}</{self._prefix}{name}>"

    def _cell(self, address: str, value: str | int, style: str) -> str:
        """Return the XML of a cell. Text is stored as text, so it is never a formula."""
        attributes = f' r="{address}"' + (f' s="{style}"' if style else "")
        if isinstance(value, int):
            return self._element("c", self._element("v", str(value)), attributes)
        text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value))
        inline = self._element("is", self._element("t", text, ' xml:space="preserve"'))
        return self._element("c", inline, f'{attributes} t="inlineStr"')

    def _row(self, number: int, values: Cells) -> str:
        row = self._rows.get(number)
        old = _numbered(_CELL, row["body"]) if row else {}
        cells = {at: cell[0] for at, cell in old.items()}
        for at, value in ((column + 1, value) for column, value in values.items()):
            style = _attribute(old[at], "s") if at in old else ""
            cells[at] = self._cell(f"{get_column_letter(at)}{number}", value, style)
        # `spans` is a hint of which columns are used, and may no longer hold.
        kept = re.sub(r' spans="[^"]*"', "", row["attributes"] or "") if row else f' r="{number}"'
        return self._element("row", "".join(cells[at] for at in sorted(cells)), kept)

    def save(self, path: Path, changes: Mapping[int, Cells]) -> None:
        """Write a copy of the workbook with `changes`, which is by row number and may add rows."""
        rows = {number: row[0] for number, row in self._rows.items()}
        rows |= {number: self._row(number, values) for number, values in changes.items()}
        start, stop = self._data.span("body")
        head = self._xml[:start]
        head = _DIMENSION.sub("", head)  # It is optional, and would hide new rows and columns.
        xml = head + "".join(rows[number] for number in sorted(rows)) + self._xml[stop:]
        with (
            atomic(path) as partial,
            zipfile.ZipFile(self._path) as old,
            zipfile.ZipFile(partial, "w") as new,
        ):
            for member in old.infolist():
                new.writestr(member, xml if member.filename == self._part else old.read(member))
