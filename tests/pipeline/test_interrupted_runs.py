"""Runs that are killed, run out of room, or meet each other; and inputs past the limits."""

import errno
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

from running import SMALL, jobs, read_rows, rows_of, smlentf, write_rows
from smlentf import extract_features, load_model
from smlentf.tagging.model import modelfile
from sounds import melody, write_audio


def arguments(music, out):
    return "run", music / "tracks.csv", "--out", out, "--config", *SMALL, "systems=smlentf"


def assert_same_numbers(out, finished):
    expected = [
        row
        for row in read_rows(finished / "summary.csv")
        if row["system"] in ("smlentf", "frequent")
    ]
    assert read_rows(out / "summary.csv") == expected


def test_a_run_killed_at_each_stage_finishes_with_the_same_numbers(music, finished, tmp_path):
    out, kept = tmp_path / "r", None
    for stage in ("extract/*/*", "embed/*/*", "annotate/smlentf/*", "evaluate", "report"):
        run = subprocess.Popen(
            [sys.executable, "-m", "smlentf", *arguments(music, out)],
            cwd=tmp_path,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        while not any(out.glob(f"logs/{stage}.log")):
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGSTOP)
        if stage == "evaluate":
            kept = {path: path.stat().st_mtime_ns for path in out.glob("work/**/*.npz")}
            assert "another run is using" in smlentf(*arguments(music, out), status=1).stderr
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    assert set(jobs(smlentf(*arguments(music, out), "--verbose"))) <= {"draw", "report", "all"}
    assert kept and kept == {path: path.stat().st_mtime_ns for path in kept}
    assert_same_numbers(out, finished)


def test_a_run_that_cannot_write_finishes_once_it_can(music, finished, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    failed = smlentf(*arguments(music, tmp_path / "r"), status=1, preexec_fn=little_room)
    assert "File too large" in failed.stderr and "free space" in failed.stderr
    smlentf(*arguments(music, tmp_path / "r"))
    assert_same_numbers(tmp_path / "r", finished)
    assert not list(tmp_path.rglob("*.partial"))


def test_another_collection_is_kept_out_of_a_used_folder(music, finished, tmp_path):
    other = write_rows(tmp_path / "other.csv", rows_of(music))
    assert (
        f"holds the results of {music / 'tracks.csv'}"
        in smlentf("run", other, "--out", finished, status=1).stderr
    )


def test_a_result_never_replaces_the_table(music, tmp_path):
    table = write_rows(tmp_path / "tags.csv", rows_of(music))
    assert "also an input" in smlentf("run", table, "--out", tmp_path, "--force", status=1).stderr


def test_a_model_that_cannot_be_written_whole_leaves_the_old_one(model_file, tmp_path, monkeypatch):
    def full(member, *_, **__):
        member.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    target = shutil.copy(model_file, tmp_path)
    monkeypatch.setattr(modelfile.npy, "write_array", full)
    with pytest.raises(OSError, match="No space.*m.smlentf"):
        load_model(model_file).save(target)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [model_file.read_bytes()]


def refusal(*arguments):
    """The message, from a command that is capped at 2 GiB and 20 CPU seconds."""

    def caps():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = smlentf(*arguments, status=1, preexec_fn=caps)
    return done.stdout + done.stderr


def test_too_many_tracks_or_tags_are_refused(tmp_path):
    for rows, message in (
        (150_000, "more tracks than the limit"),
        (6000, "6,000 tags, past the limit"),
    ):
        (tmp_path / "t.csv").write_text(
            "path,tags\n" + "".join(f"{n}.mp3,t{n}\n" for n in range(rows))
        )
        assert message in refusal("run", tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["m.smlentf", "t.xlsx"])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.npy", b"0")
        archive.filelist[0].file_size = 2**36
    (path := tmp_path / name).write_bytes(packed.getvalue())
    assert "past the limit" in (
        refusal("check", path) if name == "t.xlsx" else refusal("tag", tmp_path, "--model", path)
    )


def test_a_recording_past_the_limit_is_cut_there(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("smlentf.audio.sound.MAX_SECONDS", 5)
    found = extract_features(write_audio(tmp_path / "a.wav", melody(9), codec="pcm_f32le"))
    for name, view in extract_features(melody(9)[:80_000], 16_000).items():
        np.testing.assert_array_equal(found[name], view)
    assert "longer than the limit" in caplog.text


@pytest.mark.parametrize("usable", [True, False])
def test_jobs_that_start_together_compile_once(tmp_path, usable):
    (tmp_path / "file").touch()  # Not even root can make a folder inside a file.
    environment = {
        **os.environ,
        "SMLENTF_CACHE": str(tmp_path / ("cache" if usable else "file/cache")),
        "TMPDIR": str(tmp_path),
        "NUMBA_DEBUG_CACHE": "1",
    }
    program = (
        "import numpy, smlentf; "
        "smlentf.extract_features(numpy.arange(64000) % 50, 16000, kind='modulations')"
    )
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, text=True
        )
        for _ in range(5)
    ]
    output = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0] * 5
    assert (output.count("data saved"), output.count("data loaded")) == (1, 4)
