import csv
import io
import json
import os
import shutil
import sys

import pytest

from running import SMALL, command, read_rows, rows_of, smlentf, write_rows
from sounds import melody, write_audio


def table(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.mark.parametrize(
    "name",
    [[], ["run"], ["check"], ["train"], ["tag"], ["undo"], ["search"], ["review"], ["cache"]],
)
def test_help_imports_no_numerical_library(name):
    done = command(sys.executable, "-X", "importtime", "-m", "smlentf", *name, "--help")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {
        "numpy",
        "scipy",
        "pandas",
        "numba",
        "sklearn",
        "av",
    }


def test_train_reports_quality_and_keeps_text_as_text(music, tmp_path):
    rows = [{**row, "tags": row["tags"].replace("drums", "=drums[bold]")} for row in rows_of(music)]
    planted = next(row for row in rows if "=drums" in row["tags"] and "fast" in row["tags"])
    planted["tags"] = planted["tags"].replace("=drums[bold]", "")
    files = [
        part
        for name in ("model", "quality", "suggestions")
        for part in (f"--{name}", tmp_path / name)
    ]
    done = smlentf("train", write_rows(tmp_path / "t.csv", rows), *files)
    assert "=drums[bold]" in done.stdout and "filled in" in done.stdout
    assert {row["tag"]: row["trust"] for row in read_rows(tmp_path / "quality")}[
        "'=drums[bold]"
    ] == "good"
    assert (planted["track"], "'=drums[bold]", "probably missing") in [
        tuple(row.values())[:3] for row in read_rows(tmp_path / "suggestions")
    ]
    assert "'=drums[bold]" in [
        row["tag"]
        for row in table(
            smlentf(
                "tag",
                planted["path"],
                "--model",
                tmp_path / "model",
                "--top",
                "all",
                "--format",
                "csv",
            )
        )
    ]


def test_a_bad_file_is_named_and_stops_no_other(music, model_file, tmp_path):
    folder = shutil.copytree(music, tmp_path / "music")
    (folder / "broken.mp3").write_text("no sound")
    done = smlentf("tag", folder, "--model", model_file, "--top", 2, "--format", "csv", status=1)
    rows = table(done)
    assert (
        list(rows[0]) == ["path", "rank", "tag", "score"]
        and [row["rank"] for row in rows] == ["1", "2"] * 32
    )
    assert "broken.mp3: cannot be decoded" in done.stderr
    truth = {str(folder / row["path"]): row["tags"] for row in read_rows(music / "tracks.csv")}
    assert sum(row["tag"] in truth[row["path"]] for row in rows) > 55


def test_explanations_and_confident_tags(music, model_file):
    asked = (
        "tag",
        music / "piece-005.wav",
        "--model",
        model_file,
        "--explain",
        "--min-probability",
        0.6,
    )
    (track,) = json.loads(smlentf(*asked, "--format", "json").stdout)
    truth = {row["path"]: row["tags"] for row in read_rows(music / "tracks.csv")}
    assert all(tag["probability"] >= 0.6 for tag in track["tags"])
    assert all(
        tag["tag"] in truth[each["track"]] for tag in track["tags"] for each in tag["because"]
    )
    assert track["tags"][0]["because"][0]["track"] == "piece-005.wav"
    assert "Synthetic band 01 (piece-005.wav)" in smlentf(*asked).stdout


def test_search(music, model_file, tmp_path):
    search = "search", "--model", model_file, "--in", music, "--format", "csv", "--top", 3
    found = [
        row["path"]
        for row in table(smlentf(*search, "DRUMS", "fast", "--playlist", tmp_path / "p.m3u"))
    ]
    truth = {row["path"]: row["tags"] for row in rows_of(music)}
    assert len(found) == 3 and all(
        "drums" in truth[path] and "fast" in truth[path] for path in found
    )
    assert sorted((tmp_path / "p.m3u").read_text().splitlines()[3::2]) == sorted(found)
    copy = shutil.copy(music / "piece-009.wav", tmp_path)
    assert table(smlentf(*search, "--like", copy))[0]["path"].endswith("piece-009.wav")
    assert "Did you mean 'drums'" in smlentf(*search, "drms", status=1).stderr


def test_every_example_of_a_search_counts(music, model_file):
    def scores(*numbers):
        like = [part for n in numbers for part in ("--like", music / f"piece-00{n}.wav")]
        search = "search", "--model", model_file, "--in", music, "--format", "csv", "--top", "all"
        return {row["path"]: float(row["score"]) for row in table(smlentf(*search, *like))}

    one, other, both = scores(0), scores(9), scores(0, 9)
    assert len(both) == 30
    assert both == pytest.approx({path: (one[path] + other[path]) / 2 for path in both})


def test_a_folder_scan_takes_the_music_and_counts_the_rest(model_file, tmp_path):
    sound = write_audio(tmp_path / "a.m4a", melody()).read_bytes()
    wanted = ["...And So On/1.m4a", ".38 Special/1.m4a", "b.m4b", "c.MP4", "d.mp2", "e.webm"]
    unwanted = ["#recycle/1.m4a", "$RECYCLE.BIN/1.m4a", ".git/1.m4a", "._b.m4b", "1.jpg", "2.JPG"]
    for path in (tmp_path / "lib" / name for name in wanted + unwanted):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sound)
    (tmp_path / "lib/loop.mp3").symlink_to("loop.mp3")
    (tmp_path / "lib/up").symlink_to(".")
    search = "search", "--like", "a.m4a", "--in", "lib", "--model", model_file, "--format", "csv"
    done = smlentf(*search, cwd=tmp_path, status=1)
    assert sorted(row["path"] for row in table(done)) == [f"lib/{name}" for name in wanted]
    assert "loop.mp3: is missing" in done.stderr
    summary = "2 .jpg file(s), 2 recycle bin(s), 1 hidden or system folder(s), 1 macOS ._ file(s)"
    assert summary in done.stderr
    report = smlentf("check", "lib", cwd=tmp_path, status=1).stdout
    assert "7 audio files" in report and summary in report and "1 problem(s)" in report


def test_a_file_that_is_short_of_its_stated_length_is_tagged_and_listed(model_file, tmp_path):
    cut = write_audio(tmp_path / "cut.flac", melody(20))
    os.truncate(cut, cut.stat().st_size // 2)
    for _ in ("analysed", "cached"):
        done = smlentf("tag", cut, "--model", model_file, "--format", "json")
        assert json.loads(done.stdout)[0]["tags"] and "of a stated 20.0 s" in done.stderr
    assert "of a stated 20.0 s" in smlentf("check", tmp_path).stdout
    with (tmp_path / "large.wav").open("wb") as file:  # Now only the openings are decoded.
        file.truncate(101 * 2**20)
    report = smlentf("check", tmp_path, status=1).stdout
    assert "Only the start" in report and "of a stated 20.0 s" in report


def test_check_says_nothing_of_k(music):
    assert "k =" not in smlentf("check", music / "tracks.csv").stdout


def test_check_lists_every_problem_at_once(music, tmp_path):
    assert (
        "32 tracks, 8 artists, 15 tags"
        in smlentf("check", music / "tracks.csv", "--config", *SMALL).stdout
    )
    rows = rows_of(music)
    rows[0]["path"] = "gone.mp3"
    rows[1]["path"] = ""
    rows[2]["path"] = write_audio(tmp_path / "short.wav", melody(1))
    rows[3]["tags"] += "; Flutes"
    rows[4] |= {"path": "untagged.mp3", "tags": ""}
    report = smlentf("check", write_rows(tmp_path / "t.csv", rows), status=1).stdout
    for line in (
        "gone.mp3 (row 2): is missing",
        "row 3: has tags but no path",
        "short.wav (row 4): is too short",
        "untagged.mp3 (row 6): is missing",
        "3 problem(s)",
        "Flutes (1) / flute",
        "Rarest tags: Flutes (1)",
    ):
        assert line in report
