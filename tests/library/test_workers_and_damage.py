"""Memory, threads and workers over many files; and caches that are damaged or cannot be written."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from running import SMALL, command, jobs, read_rows, smlentf
from smlentf import SmlentfError
from smlentf.core.npz import load_arrays, save_arrays
from sounds import melody, write_audio

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
MANY_FILES = """
import gc, sys, smlentf
gc.set_threshold(int(sys.argv[2]))
for count in (20, 200):
    for _ in range(count):
        smlentf.extract_features(sys.argv[1], kind="modulations")
    status = dict(line.split(":") for line in open("/proc/self/status"))
    print(status["Threads"], status["VmRSS"].split()[0])
"""


@linux
@pytest.mark.parametrize("threshold", [700, 200_000])
def test_memory_and_threads_do_not_grow_with_the_files(tmp_path, threshold):
    clip = write_audio(tmp_path / "a.mp3", melody(4, 44_100), 44_100, "stereo")
    printed = command(sys.executable, "-c", MANY_FILES, clip, threshold).stdout
    threads, kilobytes, threads_later, kilobytes_later = map(int, printed.split())
    assert threads_later == threads and kilobytes_later < kilobytes + 8000


def workers(parent):
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return [pid for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@linux
@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_workers_end_with_their_parent(music, model_file, tmp_path, how):
    arguments = "-m", "smlentf", "tag", music, "--model", model_file, "--cores", "2"
    with (tmp_path / "said").open("w") as said:
        parent = subprocess.Popen(
            [sys.executable, *arguments],
            env={**os.environ, "SMLENTF_CACHE": str(tmp_path)},
            stdout=said,
            stderr=said,
            start_new_session=True,
        )
    while len(started := workers(parent.pid)) < 2:
        assert parent.poll() is None
        time.sleep(0.01)
    time.sleep(0.05)  # They are importing now.
    if how == "kill":
        parent.kill()
    else:
        os.killpg(parent.pid, signal.SIGINT)
    parent.wait()
    deadline = time.monotonic() + 20
    while (left := list(filter(running, started))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for pid in left:
        os.kill(int(pid), signal.SIGKILL)
    assert not left
    assert how == "kill" or "Traceback" not in (tmp_path / "said").read_text()


def test_damaged_kernels_are_compiled_again(music, model_file, tmp_path):
    def tags():
        environment = {**os.environ, "SMLENTF_CACHE": str(tmp_path)}
        return smlentf("tag", music / "piece-000.wav", "--model", model_file, env=environment)

    before = tags().stdout
    shutil.rmtree(tmp_path / "store")
    assert [os.truncate(path, 0) for path in tmp_path.rglob("*.nb?")]
    assert tags().stdout == before


def test_no_flipped_bit_in_stored_arrays_goes_unnoticed(tmp_path):
    path = tmp_path / "a.npz"
    save_arrays(path, {"a": np.arange(3.0), "b": np.ones((2, 2))})
    assert list(load_arrays(path)) == list(np.load(path)) == ["a", "b"]
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        path.write_bytes(whole[:at] + bytes([byte ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(SmlentfError, match="a.npz: is damaged"):
            load_arrays(path)


def test_a_run_makes_its_damaged_files_again(music, tmp_path):
    out = tmp_path / "r"
    run = "run", music / "tracks.csv", "--out", out, "--config", *SMALL, "systems=pca"
    smlentf(*run)
    before, table = read_rows(out / "summary.csv"), out / "features/modulations.parquet"
    for path in (table, *out.glob("work/shards/*/*.npz")):
        os.truncate(path, 500)
    assert jobs(smlentf(*run, "--verbose"))["extract"] and read_rows(out / "summary.csv") == before

    content = bytearray(table.read_bytes())
    content[len(content) // 2] ^= 1
    table.write_bytes(content)
    assert "modulations.parquet: is damaged" in smlentf(*run, "--cores", 1, status=1).stderr
    smlentf(*run)
    assert read_rows(out / "summary.csv") == before


def test_a_run_needs_no_writable_home(music, tmp_path):
    (tmp_path / "home").touch()  # Not even root can make a folder inside a file.
    environment = {**os.environ, "HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    for name in ("SMLENTF_CACHE", "XDG_CACHE_HOME"):
        environment.pop(name, None)
    run = "run", music / "tracks.csv", "--out", tmp_path / "r", "--config", *SMALL, "systems=random"
    smlentf(*run, env=environment)
    assert (tmp_path / "r/report.html").exists()


def test_with_numbas_compiler_turned_off_the_error_is_one_line(music, model_file, tmp_path):
    environment = {**os.environ, "SMLENTF_CACHE": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    done = smlentf("tag", music / "piece-000.wav", "--model", model_file, env=environment, status=1)
    assert done.stderr.strip().endswith("unset NUMBA_DISABLE_JIT.")
