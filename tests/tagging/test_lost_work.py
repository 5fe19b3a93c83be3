"""No write, output or mishap loses what a person has made. The music is synthetic."""

import csv
import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import mutagen
import openpyxl
import pandas as pd
import pytest
from mutagen.id3 import ID3

import smlentf as package
from running import command, read_rows, smlentf, write_rows
from sounds import melody, write_audio

WRITE = "--model", "m", "--write", "--min-probability", 0.3, "--cores", 1
# This runs the command, and does something at each step of replacing a file.
WATCHED = """
import os, signal, sys
from smlentf.cli.main import main
def watch(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith({ending!r}):
        {action}
sys.addaudithook(watch)
main()
"""


def watched(ending, action):
    return [sys.executable, "-c", WATCHED.format(ending=ending, action=action)]


def learned(*sources, **settings):
    return {Path(each.path).name: each.tags for each in package.read_tracks(sources, **settings)}


def test_two_writers_with_their_own_journals_leave_a_whole_file(home, tmp_path):
    """Each is stopped just before its rename, and the second one's copy is then cut short."""
    path, writers = home / "Music/00.flac", []
    start = *watched("00.flac", "os.kill(os.getpid(), signal.SIGSTOP)"), "tag", path, *WRITE
    try:
        for name in ("one", "two"):
            before = set(home.glob("Music/.*"))
            options = {"cwd": home, "env": os.environ | {"XDG_DATA_HOME": str(tmp_path / name)}}
            writers.append(subprocess.Popen(list(map(str, start)), **options))
            os.waitpid(writers[-1].pid, os.WUNTRACED)
        copies = set(home.glob("Music/.*"))
        for copy in [each for each in copies if each.stat().st_nlink == 1]:
            os.truncate(copy, 100)
        writers[0].send_signal(signal.SIGCONT)
        assert copies.isdisjoint(before) and writers[0].wait(60) == 1
    finally:
        for writer in writers:
            writer.kill(), writer.wait()
    assert mutagen.File(path).info.length > 5


def test_a_reader_keeps_the_whole_old_file_and_the_folder_is_synced(home):
    path = home / "Music/00.flac"
    log_syncs = "import os; sync = os.fsync; os.fsync = lambda n: (print('synced', os.readlink(f'/proc/self/fd/{n}')), sync(n))"
    start = sys.executable, "-c", f"{log_syncs}\nfrom smlentf.cli.main import main\nmain()"
    for arguments in (("tag", path, *WRITE), ("undo",)):
        before = path.read_bytes()
        with path.open("rb") as reader:
            done = command(*start, *arguments, cwd=home)
            assert reader.read() == before != path.read_bytes()
        assert f"synced {path.parent}\n" in done.stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_file_never_changes_its_owner(home, may_give_away):
    os.chown(path := home / "Music/00.flac", 1234, 1234)
    as_a_user = "import os\ndef chown(*_): raise PermissionError\nos.chown = chown\n"
    code = "" if may_give_away else as_a_user
    start = sys.executable, "-c", f"{code}from smlentf.cli.main import main\nmain()"
    done = command(
        *start, "tag", path, *WRITE, "--keep-time", cwd=home, status=int(not may_give_away)
    )
    assert path.stat().st_uid == 1234 and ("genre" in mutagen.File(path)) == may_give_away
    assert may_give_away or "belongs to another user" in done.stderr


def test_a_small_model_replaces_a_large_one_only_by_force(home):
    few, before = [f"Music/{n:02}.flac" for n in (1, 2, 3, 5, 6, 7)], (home / "m").read_bytes()
    said = smlentf("train", *few, "--model", "m", cwd=home, status=1).stderr
    assert "32 tracks" in said and "only 6" in said and (home / "m").read_bytes() == before
    smlentf("train", *few, "--model", "m", "--force", cwd=home)
    assert (home / "m").read_bytes() != before


@pytest.mark.parametrize(
    "line",
    [
        "tag Music --model m --top 1 --playlists out.xml",
        "search Dance --in Music --model m --playlist out.xml",
        "train Music --model new --suggestions out.csv",
        "train Music --model new --quality out.csv",
        "tag t.csv --model m --top 1 --out out.csv",
        "tag Music --model m --out out.csv",
        "tag Music/00.flac --model m --timeline --plot out.svg",
    ],
)
def test_an_output_is_replaced_until_it_is_edited(home, line, tmp_path):
    write_rows(home / "t.csv", [{"path": f"Music/0{n}.flac", "genre": "Dance" * n} for n in (0, 1)])
    smlentf(*line.split(), cwd=home)
    out = home / line.split()[-1]
    # The cache is safe to delete, so it cannot be what knows our outputs.
    cache = shutil.copytree(Path(os.environ["SMLENTF_CACHE"], "kernels"), tmp_path / "c/kernels")
    smlentf(*line.split(), cwd=home, env=os.environ | {"SMLENTF_CACHE": str(cache.parent)})
    out.write_bytes(edited := out.read_bytes() + b"\n")
    assert "--force" in smlentf(*line.split(), cwd=home, status=1).stderr
    assert out.read_bytes() == edited
    smlentf(*line.split(), "--force", cwd=home)
    assert out.read_bytes() != edited


def test_a_second_batch_joins_the_first_ones_playlists(home):
    def sort(*numbers):
        files = [f"Music/{number:02}.flac" for number in numbers]
        options = "--model", "m", "--min-probability", 0.5, "--playlists", "lists"
        said = smlentf("tag", *files, *options, cwd=home).stderr
        lists = {path.name: path.read_text() for path in (home / "lists").iterdir()}
        return lists, said

    first, _ = sort(*range(0, 28, 4))
    second, said = sort(28)
    assert all(text.split("\n", 2)[2] in second[name] for name, text in first.items())
    changed = [name for name in second if second[name] != first.get(name)]
    assert f"Wrote {len(changed)} playlist(s)" in said and sort(28)[0] == second


def test_pruning_keeps_the_analyses_of_an_unplugged_drive(home, tmp_path):
    options = {"cwd": home, "env": os.environ | {"SMLENTF_CACHE": str(tmp_path / "cache")}}
    shutil.copytree(Path(os.environ["SMLENTF_CACHE"], "kernels"), tmp_path / "cache/kernels")
    smlentf("tag", "Music/00.flac", "--model", "m", **options)
    (home / "Music").rename(home / "unplugged")
    said = smlentf("cache", "--prune", stdin=subprocess.DEVNULL, **options).stderr
    assert str(home / "Music") in said and list(tmp_path.glob("cache/store/features/**/*.npz"))
    smlentf("cache", "--prune", "--force", **options)
    assert not list(tmp_path.glob("cache/store/features/**/*.npz"))


@pytest.fixture
def catalogue(music, tmp_path):
    """A catalogue with commas and headings of its own, and a sheet of eight new tracks."""
    rows = []
    for number, row in enumerate(read_rows(music / "tracks.csv")):
        (folder := tmp_path / ("old" if number % 4 else "new")).mkdir(exist_ok=True)
        shutil.copy(music / row["path"], folder)
        tags = row["tags"].split("; ")
        own = {"File": f"old/{row['path']}", "Feel": ", ".join(tags[-3:]), "Keywords": tags[0]}
        rows += [own] * bool(number % 4)
    (tmp_path / "office").mkdir()
    write_rows(tmp_path / "office/c.csv", [row | {"File": f"../{row['File']}"} for row in rows])
    smlentf("train", "office/c.csv", "--model", "m", cwd=tmp_path)
    smlentf("tag", "new", "--model", "m", "--out", "office/sheet.csv", cwd=tmp_path)
    return tmp_path / "office"


def test_checked_rows_teach_whether_the_sheet_is_named_or_appended(catalogue):
    old, sheet = learned(catalogue / "c.csv"), pd.read_csv(catalogue / "sheet.csv", dtype=str)
    assert sheet.File.str.startswith("../new/").all() and sheet.Feel.str.contains(", ").any()
    sheet.loc[:5, "checked"] = ["x", "X", "TRUE", "✔", "no", "not yet"]
    sheet.to_csv(catalogue / "sheet.csv", index=False)
    pd.concat([pd.read_csv(catalogue / "c.csv"), sheet]).to_csv(catalogue / "all.csv", index=False)
    named = learned(catalogue / "c.csv", catalogue / "sheet.csv")
    assert named == learned(catalogue / "all.csv") and sum(map(bool, named.values())) == 24 + 4
    assert set().union(*named.values()) == set().union(*old.values())


def test_rows_with_semicolons_do_not_ruin_a_catalogue_with_commas(catalogue):
    old, rows = learned(catalogue / "c.csv"), read_rows(catalogue / "c.csv")
    rows[0]["Feel"] = rows[0]["Feel"].replace(",", ";")
    assert learned(write_rows(catalogue / "c.csv", rows)) == old


def test_an_x_in_the_column_guessed_takes_no_tag_away(catalogue):
    rows = [row | {"guessed": "x"} for row in read_rows(catalogue / "c.csv")]
    assert learned(write_rows(catalogue / "x.csv", rows)) == learned(catalogue / "c.csv")


@pytest.mark.parametrize(
    "line",
    [
        "tag {} --top all",
        "tag {} --timeline",
        "tag {} --write --dry-run --top 3",
        "search Dance --in {} --columns title",
    ],
)
def test_users_text_stays_text_in_every_form(home, line):
    name = "=1+1\r\x1b[2J.flac"
    file = mutagen.File(shutil.copy(home / "Music/00.flac", home / name))
    file["title"], file["grouping"] = "@sum", "=2+2"
    file.save()
    write_rows(home / "m.decisions.csv", [{"path": "Music/00.flac", "tag": "=2+2", "answer": "no"}])
    start = sys.executable, "-m", "smlentf", *(each.format(name) for each in line.split())
    printed = {
        form: subprocess.check_output([*start, "--model", "m", "--format", form], cwd=home).decode()
        for form in ("table", "csv", "json")
    }
    assert not any(code in text for code in "\r\x1b" for text in printed.values())
    cells = [cell for row in csv.reader(io.StringIO(printed["csv"])) for cell in row]
    assert any("=1+1" in cell for cell in cells)
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    assert json.loads(printed["json"])[0]["path"].endswith(name)


def test_a_mood_outlasts_a_tagger_that_saves_id3v2_3(home):
    path = write_audio(home / "a.mp3", melody())
    ID3(path).delete(path)
    smlentf("tag", path, *WRITE, cwd=home)
    (tags := ID3(path)).update_to_v23()
    tags.save(v2_version=3)
    assert ID3(path)["TXXX:MOOD"].text
    assert "erased" not in smlentf("tag", path, *WRITE, cwd=home).stderr


def test_a_bare_wav_file_gets_its_genre_in_an_info_list(home, music):
    path = Path(shutil.copy(music / "piece-000.wav", home))
    smlentf("tag", path, *WRITE, cwd=home)
    genre = str(mutagen.File(path)["TCON"]).encode()
    assert b"INFOIGNR\6\0\0\0" + genre in path.read_bytes()[:100]
    smlentf("undo")
    assert path.read_bytes() == (music / "piece-000.wav").read_bytes()


def test_an_id3_tag_at_the_end_of_a_file_is_read_and_written(home):
    path = write_audio(home / "a.mp3", melody())
    ID3(path).delete(path)
    header = b"\4\0\x10\0\0\0\x10"
    before = path.read_bytes() + b"ID3" + header + b"TCON\0\0\0\6\0\0\3Polka" + b"3DI" + header
    path.write_bytes(before)
    assert learned(path) == {"a.mp3": {"Polka"}}
    said = smlentf("tag", path, *WRITE, cwd=home).stdout
    assert "mood:" in said and "genre:" not in said and learned(path) == {"a.mp3": {"Polka"}}
    smlentf("undo")
    assert path.read_bytes() == before


def test_a_dry_run_warns_of_hard_links(home):
    os.link(home / "Music/00.flac", home / "link.flac")
    assert "hard link" in smlentf("tag", "Music/00.flac", *WRITE, "--dry-run", cwd=home).stderr


def test_a_full_disk_is_named_for_a_workbook_and_for_the_cache(home, tmp_path):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    line = "tag", "Music", "--model", "m", "--cores", 1
    smlentf(*line, cwd=home)
    said = smlentf(*line, "--out", "s.xlsx", cwd=home, status=1, preexec_fn=full).stderr
    assert "Error: s.xlsx: File too large" in said
    environment = os.environ | {"SMLENTF_CACHE": str(tmp_path / "cache")}
    said = smlentf(*line, cwd=home, status=1, preexec_fn=full, env=environment).stderr
    assert f"{tmp_path / 'cache'}" in said


def test_the_copy_that_a_kill_leaves_goes_at_the_next_run(home):
    line = "tag", "Music", "--model", "m", "--out", "sheet.csv", "--cores", 1
    killing = watched("sheet.csv", "os.kill(os.getpid(), signal.SIGKILL)")
    command(*killing, *line, cwd=home, status=-signal.SIGKILL)
    assert list(home.glob(".*.partial"))
    smlentf(*line, cwd=home)
    assert not list(home.glob(".*.partial"))


@pytest.mark.parametrize("name", [" space.flac", "back\\slash.flac", "a\\b/c.flac", "é\\ d.flac"])
@pytest.mark.parametrize("out", ["--out s.csv", "--out s.xlsx", "--playlists lists"])
def test_an_odd_name_reads_back_from_a_sheet_and_from_a_playlist(home, name, out):
    (path := home / name).parent.mkdir(exist_ok=True)
    shutil.copy(home / "Music/01.flac", path)
    smlentf("tag", name, "--model", "m", *out.split(), cwd=home)
    source = next(home.glob("lists/*"), home / out.split()[1])
    assert [Path(each.path) for each in package.read_tracks(source)] == [path]
    if source.suffix == ".xlsx":
        assert openpyxl.load_workbook(source).active["A2"].value.endswith(name)
