"""Tempo, key, length and year as filters and columns, and results that can be read."""

import csv
import json
import shutil

import mediafile
import numpy as np
import pytest

import smlentf as package
from running import smlentf, write_rows
from smlentf.core.errors import SmlentfError
from smlentf.core.facts import musical_key
from smlentf.library.exports import read_export
from smlentf.tagfile.file import read_tags
from smlentf.tagging.search.where import condition
from sounds import melody, write_audio

CAMELOT_MINOR = "Abm Ebm Bbm Fm Cm Gm Dm Am Em Bm F#m Dbm".split()
CAMELOT_MAJOR = "B F# Db Ab Eb Bb F C G D A E".split()


def test_keys_match_across_notations():
    for number, (minor, major) in enumerate(zip(CAMELOT_MINOR, CAMELOT_MAJOR), 1):
        open_key = (number + 4) % 12 + 1
        assert {musical_key(each) for each in (minor, f"{number}A", f"{open_key}m")} == {minor}
        assert {musical_key(each) for each in (major, f"{number:02}b", f"{open_key}d")} == {major}
    same = "G#m", "g♯ minor", "A flat minor", "Abmin", "1A - Abm", "A♭m"
    assert set(map(musical_key, same)) == {"Abm"}
    assert [musical_key(each) for each in ("bb", "b", "Bm", "o", "13A", "")] == [
        "Bb",
        "B",
        "Bm",
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("bpm=90..110", {"90": True, "110.00": True, "89,9": True, "111": False, "fast": None}),
        ("bpm=128", {"127.98": True, "128.6": False, "": None}),
        ("length=..2:00", {"1:59": True, "120.4": True, "0:02:01": False}),
        ("year=1990..", {"1990-01-02": True, "24.12.1987": False, "20010911": True}),
        ("key=8A,9A", {"Am": True, "E minor": True, "C": False, "o": None}),
        ("feel=dark", {"Driving, Dark": True, "Darker": False, "": None}),
        ("title=Wait...*", {"wait... what": True, "Wait": False}),
        ("energy=7..", {"8": True, "3": False, "high": None}),
    ],
)
def test_conditions(text, verdicts):
    assert {value: condition(text).test(value) for value in verdicts} == verdicts


@pytest.mark.parametrize("text", ["bpm", "bpm>=90", "bpm=fast", "bpm=9..1", "key=H7", "year=.."])
def test_a_bad_condition_is_named(text):
    with pytest.raises(SmlentfError, match="--where"):
        condition(text)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "m4a", "opus", "wav", "aiff", "wv", "wma"])
def test_facts_are_read_where_beets_writes_them(tmp_path, suffix):
    codec = {"wv": "wavpack", "wma": "wmav2"}.get(suffix)
    path = write_audio(
        tmp_path / f"a.{suffix}", melody(1, 48_000), 48_000, codec=codec, bit_rate=64_000
    )
    file = mediafile.MediaFile(path)
    file.update({"bpm": 128, "initial_key": "Am", "year": 1999})
    file.save()
    found = dict(read_tags(path).facts)
    assert found | {"year": found["year"][:4]} == {"bpm": "128", "key": "Am", "year": "1999"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '<DJ_PLAYLISTS><COLLECTION><TRACK Location="file://localhost/a.mp3" AverageBpm="124.00" '
            'Tonality="8A" TotalTime="200" Year="0"/></COLLECTION></DJ_PLAYLISTS>',
            {"bpm": "124.00", "key": "8A", "seconds": "200"},
        ),
        (
            '<NML><COLLECTION><ENTRY><LOCATION DIR="/:" FILE="a.mp3"/><INFO PLAYTIME="200" '
            'RELEASE_DATE="2001/1/1"/><TEMPO BPM="99.5"/><MUSICAL_KEY VALUE="21"/></ENTRY></COLLECTION></NML>',
            {"bpm": "99.5", "key": "Am", "seconds": "200", "year": "2001/1/1"},
        ),
        (
            "<plist><dict><key>Tracks</key><dict><key>1</key><dict><key>BPM</key><integer>90</integer>"
            "<key>Total Time</key><integer>61500</integer></dict></dict></dict></plist>",
            {"bpm": "90", "seconds": "61.5"},
        ),
    ],
)
def test_facts_are_read_from_exports(tmp_path, text, expected):
    (tmp_path / "e.xml").write_text(text)
    assert dict(read_export(tmp_path / "e.xml").tracks[0].facts) == expected


def found(home, *arguments, source="Music"):
    search = "search", *arguments, "--model", "m", "--in", source, "--top", "all"
    done = smlentf(*search, "--format", "json", cwd=home)
    return json.loads(done.stdout), done.stderr


def test_where_filters_and_counts_what_it_cannot_judge(home):
    for number in range(10):
        file = mediafile.MediaFile(home / f"Music/{number:02}.flac")
        file.update({"bpm": 85 + 5 * number, "initial_key": ("8A", "Am", "C")[number % 3]})
        file.save()
    every, _ = found(home, "Dance")
    rows, said = found(
        home, "Dance", "--where", "bpm=90..110", "--where", "key=1m", "--columns", "bpm,key"
    )
    wanted = {"Music/01.flac": "90", "Music/03.flac": "100", "Music/04.flac": "105"}
    assert {row["path"]: row["bpm"] for row in rows} == wanted
    assert [row["path"] for row in rows] == [row["path"] for row in every if row["path"] in wanted]
    assert "22 track(s) are left out because they have no bpm" in said
    assert list(every[0]) == ["rank", "path", "score"]
    model = package.load_model(home / "m")
    assert len(package.search(home / "Music", "Dance", model=model, where="bpm=..90")) == 2
    mistyped = "search", "Dance", "--model", "m", "--in", "Music", "--where", "bmp=1"
    assert "Did you mean 'bpm'" in smlentf(*mistyped, cwd=home, status=1).stderr


def test_a_tables_columns_outrank_the_files_and_stay_text(home):
    rows = [
        {
            "path": f"Music/{n:02}.flac",
            "Duration": f"2:{10 * n:02}",
            "Rights Holder": f"=own {n % 2}",
        }
        for n in range(6)
    ]
    write_rows(home / "t.csv", rows)
    where = "--where", "seconds=125..150", "--where", "rights_holder=*1"
    search = (
        "search",
        "Dance",
        "--model",
        "m",
        "--in",
        "t.csv",
        *where,
        "--columns",
        "Rights Holder",
    )
    lines = list(csv.DictReader(smlentf(*search, "--format", "csv", cwd=home).stdout.splitlines()))
    assert sorted(each["path"][-7:] for each in lines) == ["01.flac", "03.flac"]
    assert lines[0]["Rights Holder"] == "'=own 1"


def test_a_spreadsheets_lengths_are_read_and_words_for_tempo_hide_no_bpm(home):
    file = mediafile.MediaFile(home / "Music/00.flac")
    file.bpm = 125
    file.save()
    write_rows(home / "t.csv", [{"path": "Music/00.flac", "Length": "02:05:00", "Tempo": "Medium"}])
    rows, _ = found(home, "Dance", "--where", "seconds=125", "--where", "bpm=125", source="t.csv")
    assert len(rows) == 1


def test_the_table_tells_own_tags_from_guesses_and_new_leaves_them_out(home):
    file = mediafile.MediaFile(home / "Music/00.flac")
    file.update({"artist": "Björk [red]", "title": "Jóga"})
    file.save()
    write_rows(
        home / "m.decisions.csv", [{"path": "Music/04.flac", "tag": "Dance", "answer": "no"}]
    )
    rows, _ = found(home, "Dance", "--columns", "match,genre")
    assert all((row["match"] == "yours") == (row["genre"] == "Dance") for row in rows)
    new, _ = found(home, "Dance", "--new")
    guessed = [row["path"] for row in rows if row["match"] == "guess"]
    assert [row["path"] for row in new] == [path for path in guessed if path != "Music/04.flac"]
    assert 0 < len(new) < len(rows) - 5
    table = smlentf("search", "Dance", "--new", "--model", "m", "--in", "Music", cwd=home).stdout
    assert table.split()[:7] == ["Rank", "Score", "Match", "Artist", "Title", "Length", "Track"]
    assert any(
        all(w in line for w in ("guess", "Björk [red]", "Jóga", "0:")) for line in table.split("\n")
    )


@pytest.mark.parametrize("model", [("--model", "m"), ()])
def test_a_brief_in_one_string_gets_the_right_form(home, model):
    brief = "dark, no hand drums, 90 to 110 BPM, like this reference"
    said = smlentf("search", brief, *model, "--in", "Music", cwd=home, status=1).stderr
    assert "dark --not 'hand drums' --where bpm=90..110 --like FILE" in said


def test_check_lists_copies(home):
    shutil.copy(home / "Music/01.flac", home / "Music/again.flac")
    for name, seconds in (("x.mp3", 5), ("x.opus", 5), ("live.opus", 9)):
        file = mediafile.MediaFile(
            write_audio(home / "Music" / name, melody(seconds, 48_000) * np.float32(0.5), 48_000)
        )
        file.update({"artist": "A", "title": "T"})
        file.save()
    said = smlentf("check", "Music", cwd=home).stdout.replace(f"{home}/Music/", "")
    listed = said.partition("Copies of one recording\n")[2].partition("\n\n")[0]
    assert listed.split("\n") == ["  01.flac  =  again.flac", "  x.mp3  =  x.opus"]
