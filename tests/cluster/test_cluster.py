"""Run with `make test-cluster`."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from slurm import ask, running_slurm, wait_for

from running import TOP, read_rows, smlentf, write_rows

NAMES = ["a b, c", 'it\'s "so"', "$HOME `x`", "{x}", "-dash", "音楽 é", "n" * 246]
CONFIG = "--config", "folds=2", "dimensions=4", "systems=smlentf", "tags_per_track=4"
CONFIG += ("tracks_per_job=100",)


@pytest.fixture(scope="module")
def cluster():
    with running_slurm():
        yield


@pytest.fixture(scope="module")
def table(music, tmp_path_factory):
    folder = shutil.copytree(music, tmp_path_factory.mktemp("cluster") / "my $music {x}")
    rows = read_rows(folder / "tracks.csv")
    for row, name in zip(rows, NAMES):
        row["path"] = (folder / row["path"]).rename(folder / f"{name}.wav").name
    return write_rows(folder / "tracks.csv", rows)


@pytest.fixture(scope="module")
def local(table, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    smlentf("run", table, "--out", out, *CONFIG)
    return (out / "summary.csv").read_text()


def as_filled_in(name):
    text = (
        (TOP / f"profiles/{name}/config.yaml")
        .read_text()
        .replace("latency-wait: 60", "latency-wait: 3")
    )
    if name == "generic":
        return text.partition("# PBS\n")[0] + text.partition("# Slurm\n")[2].replace(
            "#cluster", "cluster"
        )
    without_accounting = (
        "slurm-status-command: squeue\nslurm-init-seconds-before-status-checks: "
        "2\nseconds-between-status-checks: 2\n"
    )
    return re.sub("YOUR_[A-Z]+", "test", text) + without_accounting


@pytest.mark.parametrize("profile", ["slurm", "generic"])
def test_a_cluster_gives_the_local_numbers_though_a_job_is_cancelled(
    cluster, table, local, tmp_path, profile
):
    shutil.copytree(TOP / "profiles" / profile, tmp_path, dirs_exist_ok=True)
    (tmp_path / "config.yaml").write_text(as_filled_in(profile))
    earlier = set(ask("squeue", "-h", "-t", "all", "-o", "%i").split())
    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            smlentf,
            "run",
            table,
            "--out",
            tmp_path / "r",
            *CONFIG,
            "--verbose",
            "--",
            "--profile",
            tmp_path,
            cwd=tmp_path,
        )
        victim = wait_for(
            lambda: (
                ask("squeue", "-h", "-t", "running", "-o", "%i") or (run.done() and run.result())
            )
        ).split()[0]
        ask("scancel", victim)
        assert "Trying to restart job" in run.result().stderr
    assert (tmp_path / "r/summary.csv").read_text() == local
    jobs = [
        line.split() for line in ask("squeue", "-h", "-t", "all", "-o", "%i %T %m").splitlines()
    ]
    assert [job for job, state, _ in jobs if state == "CANCELLED" and job not in earlier] == [
        victim
    ]
    assert len(jobs) - len(earlier) < 20  # Features went in batches.


def test_a_cluster_tags_a_library_with_a_given_model(cluster, table, model_file, tmp_path):
    (tmp_path / "config.yaml").write_text(as_filled_in("slurm"))
    earlier = len(ask("squeue", "-h", "-t", "all").splitlines())
    config = "--config", f"model={model_file}", "tracks_per_job=20"
    smlentf(
        "run", table.parent, "--out", tmp_path / "r", *config, "--", "tags", "--profile", tmp_path
    )
    found = pd.read_parquet(tmp_path / "r/tagged.parquet")
    local = json.loads(
        smlentf("tag", table.parent, "--model", model_file, "--format", "json").stdout
    )
    assert dict(zip(found.path, map(list, found.tags))) == {
        track["path"]: [tag["tag"] for tag in track["tags"]] for track in local
    }
    assert len(ask("squeue", "-h", "-t", "all").splitlines()) - earlier >= 2
