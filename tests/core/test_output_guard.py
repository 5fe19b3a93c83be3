"""No output replaces what is not ours."""

import os
import shutil
import subprocess
import sys

import pytest

from running import TOP, read_rows, rows_of, smlentf, write_rows


@pytest.fixture
def home(music, tmp_path):
    """A user's folder: a table with one untagged track, and other files of theirs."""
    rows = rows_of(music)
    rows[0] |= {"path": shutil.copy(rows[0]["path"], tmp_path / "song.mp4"), "tags": ""}
    write_rows(tmp_path / "t.csv", rows)
    write_rows(tmp_path / "other.csv", [{**row, "track": f"x{at}"} for at, row in enumerate(rows)])
    (tmp_path / "mine.yaml").write_text("folds: 2\n")
    (tmp_path / "mine.m3u").write_text("#EXTM3U\n#EXTINF:215,A song\nsong.mp4\n")
    (tmp_path / "link").symlink_to("t.csv")
    os.mkfifo(tmp_path / "pipe")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(home, *arguments):
    before = contents(home)
    message = smlentf(*arguments, cwd=home, status=1).stderr
    assert contents(home) == before
    return message


TRAIN = "train", "t.csv", "--configfile", "mine.yaml"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model song.mp4 --force", "also an input"),
        ("--model mine.yaml --force", "also an input"),
        ("--model link --force", "also an input"),
        ("--model pipe --force", "a device or a pipe"),
        ("--model mine.m3u", "not a model"),
        ("--model m --quality other.csv", "add --force"),
        ("--model m --quality q.csv --suggestions ./q.csv", "two outputs"),
        ("--model t.csv/m", "cannot be written"),
    ],
)
def test_train_refuses_before_any_work(home, options, cause):
    # A bad track would be the error, if the audio were read first.
    rows = read_rows(home / "t.csv")
    if "t.csv/m" in options:
        write_rows(home / "t.csv", [*rows[:-1], {**rows[-1], "path": "gone.mp3"}])
    assert cause in refused(home, *TRAIN, *options.split())


def test_train_replaces_its_own_outputs_and_others_by_force(home):
    shutil.copy(TOP / "tests/stored/v1/smlentf.smlentf", home / "old.bin")
    (home / "m").symlink_to("old.bin")
    outputs = "--model", "m", "--quality", "q.csv", "--suggestions", "s.csv"
    for _ in range(2):
        smlentf(*TRAIN, *outputs, cwd=home)
    assert (home / "m").is_symlink() and b"landmarks" in (home / "old.bin").read_bytes()
    assert "not a table of quality" in refused(home, *TRAIN, "--model", "m", "--quality", "s.csv")
    smlentf(*TRAIN, "--model", "m", "--quality", "other.csv", "--force", cwd=home)
    assert read_rows(home / "other.csv") == read_rows(home / "q.csv")


def test_train_writes_its_files_though_nobody_reads_what_it_prints(home):
    command = [sys.executable, "-m", "smlentf", *TRAIN, "--model", "m", "--quality", "q.csv"]
    with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE) as train:
        train.stdout.close()
    assert len(read_rows(home / "q.csv")) == 15


def test_a_playlist_replaces_only_one_of_ours(home, music, model_file):
    search = "search", "drums", "--model", model_file, "--in", music, "--playlist"
    assert "not a playlist" in refused(home, *search, "mine.m3u")
    for _ in range(2):
        smlentf(*search, "old.m3u", cwd=home)
    assert "piece-" in (home / "old.m3u").read_text()
    (home / "old.m3u").chmod(0o444)
    assert "read-only" in refused(home, *search, "old.m3u")


def test_a_filled_table_replaces_only_an_earlier_one(home, model_file):
    fill = "tag", "t.csv", "--model", model_file, "--out"
    shutil.copy(home / "t.csv", home / "backup.csv")
    smlentf(*fill, "nightly.csv", cwd=home)
    rows = read_rows(home / "t.csv")
    rows[5]["tags"] = "flute"
    write_rows(home / "t.csv", [*rows[:-1], {**rows[0], "track": "new"}])
    smlentf(*fill, "nightly.csv", cwd=home)
    first, *rest = read_rows(home / "nightly.csv")
    assert rest[-1]["tags"] == first["tags"] != ""
    write_rows(home / "nightly.csv", [{**first, "tags": "my own word"}, *rest])
    for name in ("other.csv", "backup.csv", "nightly.csv"):
        assert "not a filled table" in refused(home, *fill, name)


def test_a_run_leaves_the_users_files_in_a_folder_that_never_held_results(home):
    shutil.copy(home / "other.csv", home / "tags.csv")
    run = "run", "t.csv", "--out", ".", "--config", "systems=frequent", "folds=2"
    assert "tags.csv: exists and is not a result" in refused(home, *run)
    smlentf(*run, "--force", cwd=home)
    assert read_rows(home / "tags.csv")[0]["system"] == "frequent"
    smlentf(*run, "--", "--dry-run", cwd=home)
