import csv
import io
import unicodedata
import zipfile

import openpyxl
import pyarrow as pa
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from running import collection_of
from smlentf import SmlentfError
from smlentf.core.names import name_key, tidy
from smlentf.experiment.synonyms import likely_synonyms
from smlentf.library.tables.escaping import escaped, write_csv
from smlentf.library.tables.formats import read_sheet

CLEAN = "path,tags\na/1.mp3,rock; loud\n007,jazz\nNA,jazz; 1e5\né.mp3,rock; null\n"
EXPECTED = {
    "a/1.mp3": {"rock", "loud"},
    "007": {"jazz"},
    "NA": {"jazz", "1e5"},
    "é.mp3": {"rock", "null"},
}
GRADES = "path,rock,loud,jazz,1e5,null\na/1.mp3,1,1,0,0,0\n007,0,0,1,0,0\nNA,0,0,1,1,0\né.mp3,1,0,0,0,1\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv", **settings):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return collection_of(tmp_path / name, **settings)

    return read


def tags(collection):
    return {track.id: set(track.tags) for track in collection.tracks}


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons, unquoted": CLEAN.replace(",", ";"),
    "title": "My music, 2020\nFile,export.csv\n\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("jazz\n", "jazz\n\n,\n  \n") + ",,\n",
    "header case and spaces": CLEAN.replace("path,tags", " Path , TAGS "),
    "header repeated": CLEAN.replace("007", "path,tags\n007"),
    "tag case and spaces": CLEAN.replace("é.mp3,rock", "é.mp3,  ROCK\xa0;;rock "),
    "quoted line break": CLEAN.replace("rock; loud", '"rock;\nloud"'),
    "Windows paths": CLEAN.replace("a/1", ".\\a\\1"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "commas in cells": 'path,tags\na/1.mp3,"rock, loud"\n007,jazz\nNA,"jazz, 1e5"\né.mp3,"rock, null"\n',
    "ragged": CLEAN.replace(",", "\t").replace("; ", "\t"),
    "a row for each tag": "tag,path\nrock,a/1.mp3\nloud,a/1.mp3\njazz,007\njazz,NA\n1e5,NA\nrock,é.mp3\nnull,é.mp3\n",
    "a column for each tag": GRADES,
    "ragged, with a column after": "path,tags,,year\na/1.mp3,rock,loud,1\n007,jazz,,2\nNA,jazz,1e5,3\né.mp3,rock,null,4\n",
    "exponents and wide digits": GRADES.replace(",1,", ",1E+00,").replace(",0", ",０"),
    "crosses and blanks": GRADES.replace(",1,", ",x,").replace(",0", ","),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "a location column": CLEAN.replace("path", "Location"),
    "lists under `tag`": 'path,tag\na/1.mp3,"rock, loud"\n007,jazz\nNA,"jazz, 1e5"\né.mp3,"rock, null"\n',
    "NUL between tags": CLEAN.replace("; ", "\0"),
    "backslashes between tags": CLEAN.replace("; ", "\\\\"),
    "slashes between tags": CLEAN.replace("; ", " / "),
    "tags in a comment": "path,tags\na/1.mp3,8A /* rock / loud */\n007,/* jazz */\nNA, /* jazz / 1e5 */\né.mp3,/* rock / null */\n",
    "bare quotes and tabs": 'title\tpath\ttags\n"A" (live)\ta/1.mp3\trock; loud\n"B\t007\tjazz\n12"\tNA\tjazz; 1e5\nD\té.mp3\trock; null\n',
    "bare quotes and commas": 'title,path,tags\n"A" (live),a/1.mp3,rock; loud\n"The "B" side","007","jazz"\nC,NA,jazz; 1e5\nD,é.mp3,rock; null\n',
    "numbers on the album": "track,path,tags\n01,a/1.mp3,rock; loud\n2/9,007,jazz\n01,NA,jazz; 1e5\n,é.mp3,rock; null\n",
    "decimal commas": GRADES.replace(",", ";").replace(";0", ";0,25"),
}


@pytest.mark.parametrize("form", SAME)
def test_an_ordinary_file_reads_as_the_clean_one(read, form):
    assert tags(read(SAME[form])) == EXPECTED


def test_several_named_columns(read):
    text = 'path,Genre,feel,year\na/1.mp3,rock,loud,1\n007,jazz,,2\nNA,,"jazz, 1e5",3\né.mp3,rock,null,4\n'
    assert tags(read(text, tag_columns="genre,Feel")) == EXPECTED
    assert tags(read(text)) == EXPECTED
    with pytest.raises(SmlentfError, match="tag_columns=.*Sort, vibe"):
        read(text.replace("Genre,feel", "Sort,vibe"))
    with pytest.raises(SmlentfError, match="no column 'fel'.*Did you mean 'feel'"):
        read(text, tag_columns="fel")


@pytest.mark.parametrize("text", [CLEAN, GRADES])
def test_excel(tmp_path, text):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the next sheet"])
    page = book.create_sheet()
    for row in [["My music"], [], *csv.reader(io.StringIO(text))]:
        page.append([float(cell) if cell in ("0", "1") else cell for cell in row])
    book.save(tmp_path / "t.XLSX")
    assert tags(collection_of(tmp_path / "t.XLSX")) == EXPECTED


def write_xls(path, rows):
    book = xlwt.Workbook()
    page = book.add_sheet("Music")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            page.write(number, column, cell)
    book.save(path)


def write_ods(path, rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows
    )
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="Music">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


@pytest.mark.parametrize(("name", "write"), [("t.xls", write_xls), ("t.ods", write_ods)])
def test_other_workbooks(tmp_path, name, write):
    write(tmp_path / name, [["My music"], *csv.reader(io.StringIO(CLEAN))])
    collection = collection_of(tmp_path / name)
    assert tags(collection) == EXPECTED and collection.tracks[0].row == 4


def test_excels_escaped_line_break_separates_tags(tmp_path):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(CLEAN.replace("; ", "_x000D_"))):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert tags(collection_of(tmp_path / "t.xlsx")) == EXPECTED


def test_an_encoding_that_is_not_certain_is_named_and_can_be_set(read):
    def warned(collection):
        return "Windows-1252" in "".join(collection.notes)

    assert warned(read(CLEAN.encode("cp1252"))) and not warned(read(CLEAN + "Ã©§¤¶,😀😀\n" * 30))
    assert "й.mp3" in tags(read(CLEAN.replace("é", "й").encode("cp1251"), encoding="cp1251"))
    with pytest.raises(SmlentfError, match="t.csv: not utf-8 text"):
        read(CLEAN.encode("cp1252"), encoding="UTF8")
    with pytest.raises(SmlentfError, match="Bad setting encoding"):
        read(CLEAN, encoding="klingon")


def test_a_doubtful_separator_is_kept_in_the_tag_with_a_warning(read):
    lists = read(CLEAN.replace("loud", "Singer / Songwriter; Pop/Rock"))
    assert tags(lists)["a/1.mp3"] == {"rock", "Singer / Songwriter", "Pop/Rock"}
    assert "not split at ' / ', so in row 2" in "".join(lists.notes)
    rows = read(SAME["a row for each tag"].replace("loud", '"Folk, World"'))
    assert tags(rows)["a/1.mp3"] == {"rock", "Folk, World"}
    assert "not split at ',', so in row 3" in "".join(rows.notes)


def test_folds_that_differ_in_their_last_digit_stay_apart(read):
    text = "path,fold,tags\na,20240101,x\nb,20240102,y\nc,020240101.0,x\nd,20240102,y\n"
    assert [track.fold for track in read(text).tracks] == ["20240101", "20240102"] * 2


@pytest.mark.parametrize(
    ("columns", "cells", "prefixes"),
    [
        ("Path;Filename", "Café\\;é #+.mp3", ""),
        ("Filename;Path", "é #+.mp3;{here}/Café", ""),
        ("Path;Filename", "Café/é #+.mp3;é #+.mp3", ""),
        ("Directory;File name", "Café;é #+.mp3", ""),
        ("folder;path", "Rock;Café/é #+.mp3", ""),
        ("path", "Café/é #+.mp3", ""),
        ("path", "file://localhost{here}/Caf%C3%A9/%C3%A9%20#+.mp3", ""),
        ("path", "file://{here}/Café/é #+.mp3", ""),
        ("path", "C:\\Music\\Café\\é #+.mp3", "c:\\music\\={here},C:\\=/no"),
        ("path", "file://localhost/C:/Music/Caf%C3%A9/é #+.mp3", "{{'C:\\Music': '{here}'}}"),
        ("path", "\\\\nas\\Café\\é #+.mp3", "//nas={here}"),
        ("path", "/Users/me/Café/é #+.mp3", "/Users/m=/no,/Users/me={here}"),
    ],
)
def test_a_path_is_found_as_players_write_it(read, tmp_path, columns, cells, prefixes):
    (tmp_path / "Café").mkdir()
    (file := tmp_path / "Café" / unicodedata.normalize("NFD", "é #+.mp3")).touch()
    rows = [cells.format(here=tmp_path).replace("+", end) for end in "+xyz"]
    text = f"{columns};tags\n" + "".join(f"{row};t{at}\n" for at, row in enumerate(rows))
    tracks = read(text, path_prefixes=prefixes.format(here=tmp_path)).tracks
    assert len(tracks) == 4 and tracks[0].path == str(file)


def test_another_machines_paths_are_called_so(read):
    collection = read(CLEAN.replace("a/1", "C:\\Music\\Rock\\1"))
    assert collection.tracks[1].path == "C:/Music/Rock/1.mp3"
    assert "path_prefixes=C:/Music" in "".join(collection.notes)


@pytest.mark.parametrize("join", [sorted, "; ".join])
def test_parquet(tmp_path, join):
    parquet.write_table(
        pa.table({"path": list(EXPECTED), "tags": [join(each) for each in EXPECTED.values()]}),
        tmp_path / "t.parquet",
    )
    assert tags(collection_of(tmp_path / "t.parquet")) == EXPECTED


def test_grades_are_kept_and_cut_at_the_threshold(read):
    track = read(GRADES.replace("007,0,0,1", "007,0.3,60%,1")).tracks[0]
    assert track.tags == {"loud", "jazz"} and track.weights == {"rock": 0.3, "loud": 0.6, "jazz": 1}


def test_a_file_stored_with_decomposed_accents_is_found(read, tmp_path):
    (stored := tmp_path / unicodedata.normalize("NFD", "é.mp3")).touch()
    assert stored.samefile(read(CLEAN).tracks[-1].path)


BROKEN = {
    "row 3: a quotation mark": CLEAN.replace("007", '"007'),
    "not UTF-8, UTF-16 or Windows-1252": CLEAN.encode() + b"\x81",
    "row 3: has tags but no path": CLEAN.replace("007", ""),
    "row 2: has more fields": "path,artist,tags\na,Earth, Wind,funk\n",
    "row 3: '7' in the column 'jazz'": GRADES.replace("007,0,0,1", "007,0,0,7"),
    "two columns are named 'tags'": "path,tags,Tags\n",
    "rows 2 and 3: the track '1' has a different path": "track_id,path,tags\n1,a,x\n1,b,y\n",
    "row 2: the split is 'dunno'": "path,split,tags\na,dunno,x\n",
    "row 2: the fold is '#N/A'": "path,fold,tags\na,#N/A,x\n",
    "row 3: has no fold": "path,fold,tags\na,1,x\nb,,y\n",
    "no header with a `path`": "a.mp3,rock\n",
    "is empty": "",
    "0 tagged track": "path,tags\n",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_named_with_its_row_and_cause(read, message):
    with pytest.raises(SmlentfError, match=f"t.csv.*{message}"):
        read(BROKEN[message])


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.xls"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(SmlentfError, match=f"{name}: .*(export it again|save the table)"):
        read(CLEAN, name)


def test_policies_are_applied_and_counted(read):
    collection = read(CLEAN + "007,rock\nnew.mp3,\nodd.mp3,odd\n", min_tag_tracks=2)
    assert tags(collection) == {
        "a/1.mp3": {"rock"},
        "007": {"jazz", "rock"},
        "NA": {"jazz"},
        "é.mp3": {"rock"},
    }
    assert [track.id for track, _ in collection.left_out] == ["new.mp3", "odd.mp3"]
    for note in (
        "1 repeated track",
        "4 tag(s) are left out",
        "2 tag(s) have fewer than 5",
        "2 untagged",
    ):
        assert note in "\n".join(collection.notes)


def test_likely_synonyms():
    names = [
        "Flute",
        "Flutes",
        "Hip-Hop",
        "hip hop",
        "Accordion",
        "Accordian",
        "1980s",
        "1990s",
        "major",
        "minor",
        "Bass",
        "Brass",
        "mood: Sad",
        "mood: Mad",
    ]
    assert likely_synonyms(names) == [
        ("Accordian", "Accordion"),
        ("Flute", "Flutes"),
        ("Hip-Hop", "hip hop"),
    ]


words = (
    st.text(
        st.characters(categories=["L", "N", "P", "S", "Zs"], exclude_characters=";,|"),
        min_size=1,
        max_size=8,
    )
    .map(tidy)
    .filter(bool)
)


@given(
    st.lists(words, min_size=4, max_size=6, unique_by=name_key),
    st.lists(
        st.text(st.characters(exclude_categories=["Cs"]), max_size=12), min_size=6, max_size=6
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_names_survive_any_dialect(tmp_path, names, titles, delimiter, line_end, mark):
    rows = [
        (title, f"{at}.mp3", f"{name}; {names[0]}")
        for at, (name, title) in enumerate(zip(names, titles))
    ]
    write_csv(
        tmp_path / "t.csv",
        [("title", "path", "tags"), *rows],
        delimiter=delimiter,
        line_end=line_end,
        mark=mark,
    )
    found = collection_of(tmp_path / "t.csv").tracks
    assert [(track.title, track.tags) for track in found] == [
        (tidy(title), {name, names[0]}) for name, title in zip(names, titles)
    ]


@given(
    st.sampled_from([text for text in SAME.values() if isinstance(text, str)]),
    st.lists(
        st.tuples(
            st.integers(0, 120), st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"\0"])
        ),
        max_size=4,
    ),
)
def test_a_mangled_table_is_read_or_refused_but_never_crashes(read, text, edits):
    content = bytearray(text.encode())
    for at, new in edits:
        content[at : at + 1] = new
    try:
        assert all(track.id and track.tags for track in read(bytes(content)).tracks)
    except SmlentfError as error:
        assert "t.csv" in str(error)


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@SUM(A1)", "'=quoted", "'tis", "-1+1"])
def test_text_never_becomes_a_formula_and_reads_back(tmp_path, text):
    write_csv(tmp_path / "t.csv", [("path", "title"), ("a", text)])
    assert escaped(text)[0] not in "=+-@" and escaped(text) in (tmp_path / "t.csv").read_text()
    assert read_sheet(tmp_path / "t.csv").rows[1].cells[1] == text
