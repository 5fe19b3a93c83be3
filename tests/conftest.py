import multiprocessing
import os
import shutil
import subprocess
import wave
from pathlib import Path

import mutagen
import numpy as np
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from running import SMALL, TOP, read_rows, smlentf
from sounds import write_audio

pytest_plugins = ["browsing"]
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[name] = "1"
threadpool_limits(1)  # NumPy is loaded already, and more threads would round differently.
os.environ["SMLENTF_CACHE"] = str(TOP / ".pytest_cache/smlentf")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip the tests that start a process")


@pytest.fixture(autouse=True, scope="session")
def without_processes(request):
    """With --quick, skip a test at the moment when it would start a program."""

    def skip(*_, **__):
        pytest.skip("starts a process")

    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("quick"):
            patch.setattr(subprocess.Popen, "_execute_child", skip)
            patch.setattr(multiprocessing.process.BaseProcess, "start", skip)
        yield


def pytest_runtest_setup(item):
    if item.config.getoption("quick") and "browser" in item.fixturenames:
        pytest.skip("starts a browser")


@pytest.fixture(autouse=True)
def own_journal(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Build a folder once for all of pytest-xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                shutil.rmtree(base / name, ignore_errors=True)  # A skip may have left half of it.
                (base / name).mkdir()
                make(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return build


@pytest.fixture(scope="session")
def music(once):
    """32 synthetic pieces by 8 bands, and their tracks.csv. Not to be changed."""
    from smlentf.library.collections.synthesis import write_demo

    return once("music", lambda folder: write_demo(folder, seed=0, count=32))


@pytest.fixture(scope="session")
def finished(once, music):
    """The results of a whole run on `music`. Not to be changed."""
    systems = "systems=smlentf,mle,smlentf+kernel,cortical,random,upper-bound"
    return once(
        "finished",
        lambda folder: smlentf(
            "run",
            music / "tracks.csv",
            "--out",
            folder,
            "--config",
            *SMALL,
            systems,
            "lambda_sweep=5",
            "--",
            "all",
            "model",
            cwd=folder,
        ),
    )


@pytest.fixture(scope="session")
def model_file(once, music):
    def make(folder):
        options = "--system", "cortical", "--config", *SMALL
        smlentf("train", music / "tracks.csv", "--model", folder / "m.smlentf", *options)

    return once("model", make) / "m.smlentf"


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SMLENTF_DATA", TOP.parent / "shared/data"))
    if not (folder / "cal500").is_dir():
        pytest.skip("needs real collections, which cannot ship; set SMLENTF_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def tagged_files(once, music):
    """Every fourth file is blank. The model knows genres, moods and the playlist `bass`."""

    def make(folder):
        (folder / "Music").mkdir()
        rows, bass = read_rows(music / "tracks.csv"), []
        for n, row in enumerate(rows):
            with wave.open(str(music / row["path"])) as file:
                sound = np.frombuffer(file.readframes(-1), "<i2") / 2**15
                path = write_audio(folder / f"Music/{n:02}.flac", sound, file.getframerate())
            tags = row["tags"].split("; ")
            if n % 4:
                file = mutagen.File(path)
                file["genre"], file["mood"] = "Dance" if "drums" in tags else "Still", tags[-2:]
                file.save()
                bass += [f"Music/{path.name}"] * ("bass" in tags)
        (folder / "low end.m3u").write_text("\n".join(bass))
        options = "--system", "cortical", "--config", "folds=4"
        smlentf("train", "Music", "low end.m3u", "--model", "m", *options, cwd=folder)

    return once("tagged-files", make)


@pytest.fixture
def home(tagged_files, tmp_path):
    return shutil.copytree(tagged_files, tmp_path / "home")
