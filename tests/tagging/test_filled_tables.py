import re
import shutil
import zipfile
from itertools import compress

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pyarrow import parquet

from running import read_rows, rows_of, smlentf, write_rows
from smlentf.systems.configure import resolve
from smlentf.tagging.writing.catalogue import Catalogue
from smlentf.tagging.writing.planned import BLANK, edited


def opened(path, **settings):
    return Catalogue(path, resolve({"collection": path, **settings}))


def filled(path, **settings):
    """Guess two tags wherever there is room."""
    catalogue, out, tags = opened(path, **settings), path.with_stem("new"), ["=sad", "rock"]
    catalogue.place_tags(dict.fromkeys(tags, ""), ())
    for entry in {(each.id, each.path): each for each in catalogue.entries}.values():
        fields = catalogue.fields_of(entry)
        for tag in compress(tags, np.broadcast_to(catalogue.takes(entry), 2)):
            name = catalogue.field_for(tag, "")
            before = fields.get(name, BLANK)
            fields[name] = edited(before, guesses=[tag])
            catalogue.change(entry, name, before, fields[name], with_zeros=True)
    catalogue.write(out)
    return out


@pytest.mark.parametrize(
    ("before", "after", "settings"),
    [
        (
            "\ufeffMine\r\n\r\nPath;Tags;gain\r\na;rock;-3\r\nb;;007\r\n",
            '\ufeffMine\r\n\r\nPath;Tags;gain;guessed\r\na;rock;-3;\r\nb;"@";007;"@"\r\n',
            {},
        ),
        (
            "path,tag\nb,\na,rock\n",
            "path,tag,guessed\nb,'=sad,'=sad\nb,rock,rock\na,rock,\n",
            {},
        ),
        (
            'path,phone,tags\r\n"-intro.mp3", +44,rock\n\n"b, ""c""\nd",\'+1,""\r\n-e,=1',
            'path,phone,tags,guessed\r\n"-intro.mp3", +44,rock,\n\n"b, ""c""\nd",\'+1,@,@\r\n-e,=1,@,@',
            {},
        ),
        (
            "track,path,tags\n1,a,rock\n1,b,\n2,c,\n",
            "track,path,tags,guessed\n1,a,rock,\n1,b,@,@\n2,c,@,@\n",
            {},
        ),
        (
            "path,tags\na,/* x */\nb,\n",
            "path,tags,guessed\na,/* x */,\nb,/* =sad / rock */,@\n",
            {},
        ),
        (
            "path,rock,pop\na,yes,\nb,no,no\nc,,\n",
            "path,rock,pop,guessed\na,yes,,\nb,no,no,\nc,1,0,rock; not pop\n",
            {"blank": "no"},
        ),
        (
            "path,rock,pop\na,yes,no\nb,no,no\nc,,no\n",
            "path,rock,pop,guessed\na,yes,no,\nb,no,no,\nc,1,no,rock\n",
            {},
        ),
        (
            "path,rock,pop\na,1,0\nb,,\n",
            "path,rock,pop,guessed\na,1,0,\nb,1,0,rock; not pop\n",
            {},
        ),
        (
            "path\ttags\na\trock\tpop\nb\n",
            "path\ttags\t\tguessed\na\trock\tpop\t\nb\t'=sad\trock\t@\n",
            {},
        ),
        (
            'path,feel,genre\na,"x, =sad",rock\nb,,\n',
            'path,feel,genre,guessed\na,"x, =sad",rock,\nb,\'=sad,rock,@\n',
            {"tag_columns": "feel,genre"},
        ),
    ],
)
def test_a_text_table_keeps_its_layout(tmp_path, before, after, settings):
    (tmp_path / "t.csv").write_bytes(before.encode())
    new = filled(tmp_path / "t.csv", **settings)
    assert new.read_bytes().decode() == after.replace("@", "'=sad; rock")
    old, again = (opened(path, **settings).entries for path in (tmp_path / "t.csv", new))
    assert {(each.id, each.tags) for each in again} == {(each.id, each.tags) for each in old}


def test_a_workbook_keeps_its_formulas_and_gets_none(tmp_path):
    book = openpyxl.Workbook()
    for row in (["path", "tags", "sum"], ["a", "rock", "=1+1"], ["b"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    page = openpyxl.load_workbook(filled(tmp_path / "t.xlsx")).active
    assert (page["B3"].value, page["B3"].data_type, page["C2"].data_type) == (
        "=sad; rock",
        "s",
        "f",
    )


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_text_table_keeps_its_encoding(tmp_path, encoding):
    text = 'title\tpath\ttags{0}\r"É" (live)\ta\t{1}{2}\rB\tb\tpop{3}\r'
    (tmp_path / "t.txt").write_bytes(text.format(*[""] * 4).encode(encoding))
    expected = text.format("\tguessed", "'=sad; rock", "\t'=sad; rock", "\t")
    assert filled(tmp_path / "t.txt").read_bytes() == expected.encode(encoding)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_workbook_changes_in_its_filled_cells_alone(tmp_path):
    book, sheet = openpyxl.Workbook(), "xl/worksheets/sheet1.xml"
    rich = CellRichText("plain ", TextBlock(InlineFont(b=True), "bold"))
    rows = [["path", "tags", "note"], ["a", "rock", rich], ['="b"&1', None, 3], ["c"], ["d"]]
    for row in [*rows, ["e", '=""']]:
        book.active.append(row)
    book.active.merge_cells("B4:B5")
    book.active["B3"].font = Font(italic=True)
    book.save(tmp_path / "t.xlsx")
    before = parts(tmp_path / "t.xlsx")
    before[sheet], stored = re.subn(  # As a spreadsheet stores a formula's value.
        r'<c r="A3">(<f>.*?</f>)<v ?/>', r'<c r="A3" t="str">\1<v>b1</v>', before[sheet]
    )
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        for name, content in before.items():
            archive.writestr(name, content)

    new = filled(tmp_path / "t.xlsx")
    page, after = openpyxl.load_workbook(new, data_only=True).active, parts(new)
    assert stored and [cell.value for cell in page[3]] == ["b1", "=sad; rock", 3, "=sad; rock"]
    assert page["B3"].font.italic
    for each in (before, after):
        each[sheet] = re.sub(r'<c r="(B3|D[13])".*?(?=<c |</row)|<dimension.*?>', "", each[sheet])
    assert after == before
    assert "formula: 4, 5, 6." in opened(tmp_path / "t.xlsx").notes[0]


def test_a_workbook_with_a_row_for_each_tag_gets_its_new_rows_at_the_end(tmp_path):
    book = openpyxl.Workbook()
    for row in (["path", "tag"], ["<b>"], ["a", "rock"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    page = openpyxl.load_workbook(filled(tmp_path / "t.xlsx")).active
    assert list(page.values)[1:] == [
        ("<b>", "=sad", "=sad"),
        ("a", "rock", None),
        ("<b>", "rock", "rock"),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"tags": ["x", None]}, {"tags": ["x", "=sad; rock"]}),
        ({"tags": [["x, y"], []]}, {"tags": [["x, y"], ["=sad", "rock"]]}),
        ({"rock": [True, None], "pop": [0.0, None]}, {"rock": [True, True], "pop": [0, 0]}),
    ],
)
def test_parquet_stays_exact(tmp_path, before, after):
    parquet.write_table(pa.table({"path": ["a", "b"], **before}), tmp_path / "t.parquet")
    found = parquet.read_table(filled(tmp_path / "t.parquet")).to_pydict()
    assert [bool(marks) for marks in found.pop("guessed")] == [False, True]
    assert found == {"path": ["a", "b"], **after}


def test_tag_fills_only_the_untagged_rows_of_a_new_table(music, model_file, tmp_path):
    rows = rows_of(music)
    table = write_rows(tmp_path / "t.csv", [{**rows[0], "tags": ""}, *rows[1:]])
    original = shutil.copy(table, tmp_path / "copy.csv")
    smlentf("tag", table, "--model", model_file, "--top", 2)
    first, *rest = read_rows(tmp_path / "t.tagged.csv")
    assert (
        rest == [{**row, "guessed": ""} for row in rows[1:]]
        and first["guessed"] == first["tags"]
        and len(tags := set(first["tags"].split("; "))) == 2
        and tags <= set(rows[0]["tags"].split("; "))
    )
    smlentf("tag", table, "--model", model_file, "--top", 1)  # The copy is unedited.
    assert (
        "left alone"
        in smlentf("tag", table, "--model", model_file, "--out", table, status=1).stderr
    )
    assert table.read_bytes() == original.read_bytes()
