import shutil

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from running import read_rows, rows_of, smlentf, write_rows
from smlentf.settings import resolve
from smlentf.tagging.catalogue import Catalogue


def filled(path, **settings):
    catalogue, out = Catalogue(path, resolve(settings)), path.with_stem("new")
    catalogue.write(out, {track.row: ["=sad", "rock"] for track in catalogue.untagged})
    return out


@pytest.mark.parametrize(
    ("before", "after", "settings"),
    [
        (
            "\ufeffMine\r\n\r\nPath;Tags;gain\r\na;rock;-3\r\nb;;007\r\n",
            '\ufeffMine\r\n\r\nPath;Tags;gain\r\na;rock;-3\r\nb;"\'=sad; rock";007\r\n',
            {},
        ),
        ("path,tag\nb,\na,rock\n", "path,tag\nb,'=sad\nb,rock\na,rock\n", {}),
        ("path,rock,pop\na,1,0\nb,,\n", "path,rock,pop\na,1,0\nb,1,0\n", {}),
        ("path\ttags\na\trock\tpop\nb\n", "path\ttags\na\trock\tpop\nb\t'=sad\trock\n", {}),
        (
            'path,feel,genre\na,"x, =sad",rock\nb,,\n',
            'path,feel,genre\na,"x, =sad",rock\nb,\'=sad,rock\n',
            {"tag_columns": "feel,genre"},
        ),
    ],
)
def test_a_text_table_keeps_its_layout(tmp_path, before, after, settings):
    (tmp_path / "t.csv").write_bytes(before.encode())
    assert filled(tmp_path / "t.csv", **settings).read_bytes().decode() == after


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


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"tags": ["x", None]}, {"tags": ["x", "=sad; rock"]}),
        ({"tags": [["x, y"], []]}, {"tags": [["x, y"], ["=sad", "rock"]]}),
        ({"rock": [True, False], "pop": [0.5, None]}, {"rock": [True, True], "pop": [0.5, 0]}),
    ],
)
def test_parquet_stays_exact(tmp_path, before, after):
    parquet.write_table(pa.table({"path": ["a", "b"], **before}), tmp_path / "t.parquet")
    assert parquet.read_table(filled(tmp_path / "t.parquet")).to_pydict() == {
        "path": ["a", "b"],
        **after,
    }


def test_tag_fills_only_the_untagged_rows_of_a_new_table(music, model_file, tmp_path):
    rows = rows_of(music)
    table = write_rows(tmp_path / "t.csv", [{**rows[0], "tags": ""}, *rows[1:]])
    original = shutil.copy(table, tmp_path / "copy.csv")
    smlentf("tag", table, "--model", model_file, "--top", 2)
    first, *rest = read_rows(tmp_path / "t.tagged.csv")
    assert (
        rest == rows[1:]
        and len(tags := set(first["tags"].split("; "))) == 2
        and tags <= set(rows[0]["tags"].split("; "))
    )
    assert "exists already" in smlentf("tag", table, "--model", model_file, status=1).stderr
    assert (
        "left alone"
        in smlentf("tag", table, "--model", model_file, "--out", table, status=1).stderr
    )
    assert table.read_bytes() == original.read_bytes()
