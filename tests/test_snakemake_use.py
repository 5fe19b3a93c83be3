"""The workflow as Snakemake's users expect it: a module, real paths, reruns and reports."""

import errno
import fcntl
import shutil
import zipfile

import pytest

from running import jobs, read_rows, smlentf, snakemake, write_rows
from smlentf.pipeline import folder

PARENT = """
import smlentf

configfile: "mine.yaml"

rule all:
    input: "best.txt"

module tagging:
    snakefile: smlentf.SNAKEFILE
    config: config

use rule * from tagging as tagging_*

module second:
    snakefile: smlentf.SNAKEFILE
    config: {**config, "seed": 1, "systems": ["frequent"]}
    prefix: "second"

use rule * from second as second_*

rule best:
    input: "note.txt", "out/summary.csv", "second/out/summary.csv"
    output: "best.txt"
    params: config["greeting"]
    shell: "echo {params} | cat - {input} > {output}"
"""


def project(music, place):
    place.mkdir(exist_ok=True)
    rows = read_rows(music / "tracks.csv")[::4]
    for row in rows:
        shutil.copy(music / row["path"], place)
    write_rows(place / "t.csv", rows)
    return place


def test_it_is_a_module_of_a_workflow_with_its_own_rule_input_and_settings(music, tmp_path):
    project(music, tmp_path)
    (tmp_path / "Snakefile").write_text(PARENT)
    (tmp_path / "note.txt").write_text("a note\n")
    (tmp_path / "mine.yaml").write_text(
        "{greeting: hello, collection: t.csv, results: out, systems: [cortical], folds: 2,"
        " tracks_per_job: 100}"
    )
    ran = jobs(snakemake(top=tmp_path, cwd=tmp_path))
    assert (ran["tagging_annotate"], ran["second_annotate"], ran["best"]) == (4, 2, 1)
    best = (tmp_path / "best.txt").read_text()
    assert best.startswith("hello\na note\nsystem,k,") and best.count("\ncortical,") == 1
    assert not jobs(snakemake(top=tmp_path, cwd=tmp_path))
    changed = jobs(snakemake("-n", "--config", "tags_per_track=2", top=tmp_path, cwd=tmp_path))
    assert set(changed) == {"tagging_evaluate", "second_evaluate", "best", "all"}


SETTINGS = (
    *("folds=2", "dimensions=2", "tracks_per_job=100", "max_sweeps=5"),
    *("systems=cortical", "lambda_sweep=5"),
)
BARE = "--config", "collection=t.csv", "results=out/r", *SETTINGS


@pytest.fixture(scope="module")
def done(once, music):
    return once("project", lambda place: snakemake(*BARE, cwd=project(music, place)))


@pytest.fixture
def moved(done, tmp_path):
    """A finished project, somewhere else."""
    return shutil.copytree(done, tmp_path / "deeper/project")


def test_a_moved_project_and_moved_results_are_up_to_date_for_either_command(moved):
    assert not jobs(snakemake(*BARE, cwd=moved))
    (moved / "out/r").rename(moved / "r")
    again = smlentf("run", "t.csv", "--out", "r", "--config", *SETTINGS, cwd=moved).stderr
    assert "Nothing to be done" in again and "ranks tracks best" in again


def test_any_deleted_output_is_made_again(moved):
    results = moved / "out/r"
    declared = snakemake("--summary", *BARE, cwd=moved).stdout
    kept = [path for path in results.rglob("*") if path.is_file()]
    others = ("work", "logs", "benchmarks")
    outputs = [path for path in kept if path.relative_to(results).parts[0] not in others]
    assert len(outputs) > 40
    assert not [path for path in outputs if f"{path.relative_to(moved)}\t" not in declared]
    gone = ["reliability.pdf", "lambda_sweep.csv", "tags.csv", "scores/cortical/fold1.parquet"]
    before = {name: (results / name).read_bytes() for name in gone}
    for name, rule in zip(gone, ("draw", "draw", "evaluate", "annotate")):
        (results / name).rename(moved / "aside")
        assert rule in jobs(snakemake("-n", *BARE, cwd=moved))
        (moved / "aside").rename(results / name)
    (results / "benchmarks/annotate/cortical/fold0.tsv").unlink()
    for name in gone:
        (results / name).unlink()
    assert jobs(snakemake(*BARE, cwd=moved))["annotate"] == 2
    assert {name: (results / name).read_bytes() for name in gone} == before


def test_an_output_is_asked_for_by_any_of_its_paths(moved):
    (moved / "out/r/table1.tex").unlink()
    for target in ("out/r/table1.tex", moved / "out/r/table1.tex", "table1.tex"):
        assert jobs(snakemake(target, "-n", *BARE, cwd=moved)) == {"draw": 1}


def test_snakemakes_report_has_our_captions_and_leaves_our_report(moved):
    ours = (moved / "out/r/report.html").read_bytes()
    try:
        snakemake("--report", "all.zip", *BARE, cwd=moved)
    except AssertionError as error:
        if "Failed to download" not in str(error):
            raise
        pytest.skip("Snakemake's report fetches its scripts from the network")
    with zipfile.ZipFile(moved / "all.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
        page = archive.read("all/report.html").decode()
    assert {"figure1.png", "variants.csv", "costs.csv"} <= names and "standard error" in page
    assert (moved / "out/r/report.html").read_bytes() == ours


def test_a_look_makes_no_folder_and_needs_no_lock(moved, tmp_path):
    for flag in ("-n", "--lint"):
        snakemake(flag, cwd=tmp_path)
        smlentf("run", "demo", "--", flag, cwd=tmp_path)
    assert not (tmp_path / "results").exists()
    with folder.lock(moved / "out/r", print):
        snakemake("-n", *BARE, cwd=moved)
        assert "another run" in snakemake(*BARE, cwd=moved, status=1).stderr


def test_a_file_system_without_locks_gets_a_warning(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    warnings = []
    folder.lock(tmp_path, warnings.append).close()
    assert "has no locks" in warnings[0]
