"""Read the cells of CSV and TSV files, and put in new cells without changing any other byte."""

import codecs
import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.files import atomic
from smlentf.library.tables.cells import (
    HEADER_WITHIN,
    Row,
    Sheet,
    bounded,
    header_position,
    no_header,
)
from smlentf.library.tables.escaping import escaped, unescaped

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first that can read a file wins.
_OTHER_ENCODING = "name its encoding, such as --config encoding=shift_jis"


def _encoding(path: Path, content: bytes, setting: str | None) -> str:
    if setting is None:
        from charset_normalizer import from_bytes

        # A table is no prose, so a reading is not to be dropped for looking untidy.
        found = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100)
        if not found:
            raise SmlentfError(
                f"{path}: not UTF-8, UTF-16 or Windows-1252 text; if it is a table, "
                f"{_OTHER_ENCODING}."
            )
        setting = min((match.encoding for match in found), key=_ENCODINGS.index)
    name = codecs.lookup(setting).name.removesuffix("-sig")
    if name == "utf-16":
        return "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return name


def _lines(text: str) -> list[str]:
    """Split into lines with their ends. Unlike str.splitlines, break only where `csv` does."""
    return io.StringIO(text, newline="").readlines()


def _bare_cells(line: str, delimiter: str) -> list[str] | None:
    """Split a line whose quotation marks are not doubled, or return None if that is ambiguous."""
    cells = [cell.lstrip(" ") for cell in line.rstrip("\r\n").split(delimiter)]
    if delimiter != "\t" and any(cell.count('"') % 2 for cell in cells):
        return None
    return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _rows(path: Path, lines: list[str], delimiter: str) -> Iterator[Row]:
    done = 0
    while done < len(lines):
        first = done
        rest = (lines[at] for at in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            for cells in reader:
                spans_lines = first + reader.line_num > done + 1
                if spans_lines and delimiter == "\t" and "\t" in "".join(cells):
                    break  # A bare quotation mark has swallowed the next rows.
                yield Row(done + 1, [unescaped(c) if c[:1] == "'" else c for c in cells])
                done = first + reader.line_num
        if done < len(lines):
            if (bare := _bare_cells(lines[done], delimiter)) is None:
                raise SmlentfError(
                    f"{path}, row {done + 1}: a quotation mark is not closed or not doubled; "
                    "correct the row."
                )
            yield Row(done := done + 1, bare)


def _delimiter(lines: list[str]) -> str | None:
    """Return the delimiter that gives a header with the most columns, or None if none gives one."""
    widths = {}
    for delimiter in ",;\t|":
        first: list[Row] = []
        with suppress(csv.Error):
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            for cells in islice(reader, HEADER_WITHIN):
                first.append(Row(0, cells))
        if (at := header_position(first)) is not None:
            widths[delimiter] = len(first[at].cells)
    return max(widths, key=widths.__getitem__, default=None)


def read_text(path: Path, setting: str | None) -> tuple[str, str]:
    """Return a file's text and its encoding. `setting` is the encoding, if the user names one."""
    content = path.read_bytes()
    encoding = _encoding(path, content, setting)
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError:
        raise SmlentfError(f"{path}: not {encoding} text; {_OTHER_ENCODING}.") from None


def read_delimited(path: Path, setting: str | None) -> Sheet:
    text, encoding = read_text(path, setting)
    if not text.strip():
        raise SmlentfError(f"{path}: the file is empty; export the table again.")
    lines = _lines(text)
    delimiter = _delimiter(lines)
    rows = bounded(path, _rows(path, lines, delimiter)) if delimiter else []
    if not delimiter or (at := header_position(rows)) is None:
        unmarked = "\0" in text[:2]
        raise no_header(path, "\nFor UTF-16, add --config encoding=utf-16." if unmarked else "")
    notes: tuple[str, ...] = ()
    if encoding == "cp1252" and setting is None:
        notes = (
            f"{path.name} is not UTF-8, and is read as Windows-1252. If its letters come out "
            f"wrong, {_OTHER_ENCODING}.",
        )
    return Sheet(path, rows, at, delimiter, encoding, notes=notes)


def _as_written(record: str, row: Row, delimiter: str) -> list[str]:
    """Return the row's cells with their original quotes and spaces."""
    pieces = iter(record.split(delimiter))
    return [delimiter.join(islice(pieces, cell.count(delimiter) + 1)) for cell in row.cells]


def _field(value: str | int, delimiter: str) -> str:
    if value == "":  # The csv module would quote a lone empty field.
        return ""
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow([escaped(str(value))])
    return line.getvalue().removesuffix("\r\n")


def write_changed(
    sheet: Sheet, path: Path, changes: Mapping[int, Sequence[Mapping[int, str | int]]]
) -> None:
    """Write the table with `changes`: by row number, its new cells, then those of added copies."""
    lines = _lines(sheet.path.read_bytes().decode(sheet.encoding))
    usual_end = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    stops = [row.number - 1 for row in sheet.rows[1:]] + [len(lines)]
    for row, stop in zip(sheet.rows, stops):
        if row.number not in changes:
            continue
        whole = "".join(lines[row.number - 1 : stop])
        record, versions = whole.rstrip("\r\n"), []
        for change in changes[row.number]:
            cells = _as_written(record, row, sheet.delimiter)
            cells += [""] * (max(change, default=-1) + 1 - len(cells))
            for column, value in change.items():
                cells[column] = _field(value, sheet.delimiter)
            versions.append(sheet.delimiter.join(cells))
        end = whole[len(record) :]
        lines[row.number - 1 : stop] = [""] * (stop - row.number + 1)
        lines[row.number - 1] = (end or usual_end).join(versions) + end
    with atomic(path) as partial:
        partial.write_bytes("".join(lines).encode(sheet.encoding))
