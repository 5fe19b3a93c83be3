"""The workflow as Snakemake's users expect it: a module, real paths, reruns and reports."""

import errno
import fcntl
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from running import TOP, jobs, read_rows, smlentf, snakemake, write_rows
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
    config: {**config, "seed": 1, "precomputed": "emb.csv", "systems": ["precomputed"]}
    prefix: "second"

use rule * from second as second_*

rule embeddings:
    output: "emb.csv"
    shell: "cut -d, -f1 t.csv | awk '{{ print $0 \\",\\" (NR == 1 ? \\"x\\" : NR) }}' > {output}"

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
    assert (ran["tagging_annotate"], ran["second_annotate"], ran["best"]) == (4, 4, 1)
    best = (tmp_path / "best.txt").read_text()
    assert best.startswith("hello\na note\nsystem,k,") and best.count("\ncortical,") == 1
    assert not jobs(snakemake(top=tmp_path, cwd=tmp_path))
    changed = jobs(snakemake("-n", "--config", "tags_per_track=2", top=tmp_path, cwd=tmp_path))
    assert set(changed) == {"tagging_evaluate", "second_evaluate", "best", "all"}
    forced = jobs(snakemake("-n", "--forcerun", "embeddings", top=tmp_path, cwd=tmp_path))
    assert (forced["second_look_up"], forced["second_annotate"]) == (1, 2)
    assert not [rule for rule in forced if rule.startswith("tagging")]
    shutil.copy(tmp_path / "t.csv", tmp_path / "other.csv")
    other = snakemake("--config", "collection=other.csv", top=tmp_path, cwd=tmp_path, status=1)
    assert "holds the results of" in other.stderr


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


def test_another_collection_is_kept_out_of_a_used_folder(moved):
    write_rows(moved / "other.csv", read_rows(moved / "t.csv")[1:])
    before = (moved / "out/r/summary.csv").read_bytes()
    snakemake(*BARE, cwd=moved)  # The folder learns where its table is now.
    refused = snakemake(*BARE, "collection=other.csv", cwd=moved, status=1)
    assert "holds the results of" in refused.stderr
    assert (moved / "out/r/summary.csv").read_bytes() == before


def test_any_deleted_output_is_made_again(moved):
    results = moved / "out/r"
    declared = snakemake("--summary", *BARE, cwd=moved).stdout
    kept = [path for path in results.rglob("*") if path.is_file()]
    others = ("work", "logs", "benchmarks", ".snakemake")
    outputs = [path for path in kept if path.relative_to(results).parts[0] not in others]
    assert len(outputs) > 40
    assert not [path for path in outputs if f"{path.relative_to(results)}\t" not in declared]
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
    for target in ("out/r/table1.tex", "table1.tex"):
        assert jobs(snakemake(target, "-n", *BARE, cwd=moved)) == {"draw": 1}


def test_snakemakes_report_has_our_captions_and_leaves_our_report(moved):
    ours = (moved / "out/r/report.html").read_bytes()
    try:
        snakemake("--report", moved / "all.zip", *BARE, cwd=moved)
    except AssertionError as error:
        if "Failed to download" not in str(error):
            raise
        pytest.skip("Snakemake's report fetches its scripts from the network")
    with zipfile.ZipFile(moved / "all.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
        page = archive.read("all/report.html").decode()
    assert {"figure1.png", "variants.csv", "costs.csv"} <= names and "standard error" in page
    assert (moved / "out/r/report.html").read_bytes() == ours


def test_a_value_in_config_yaml_wins_over_a_preset_and_the_command_over_both(tmp_path):
    def folds(*arguments):
        return jobs(snakemake("-n", "--directory", "proj", *arguments, cwd=tmp_path))["graph"]

    (tmp_path / "proj").mkdir()
    assert folds() == 5  # The demo's.
    whole = (TOP / "config.yaml").read_text()
    (tmp_path / "proj/config.yaml").write_text(whole.replace("folds: 10", "folds: 3"))
    assert (folds(), folds("--config", "folds=10")) == (3, 10)
    (tmp_path / "proj/config.yaml").write_text("{folds: 10, results: mine}")
    assert folds() == 10 and (tmp_path / "proj/mine/.snakemake").is_dir()
    assert jobs(smlentf("run", "demo", "--", "-n", cwd=tmp_path / "proj"))["graph"] == 10


def test_the_first_rule_asks_only_for_what_people_read(moved):
    listed = snakemake("-n", "--forcerun", "all", *BARE, cwd=moved).stdout
    inputs = re.search("rule all:\n +input: (.*)", listed)[1].split(", ")
    assert len(inputs) < 40 and not [path for path in inputs if "/" in path]


def test_the_rules_use_only_what_snakemakes_manual_describes():
    text = "".join(map(Path.read_text, [TOP / "Snakefile", *TOP.glob("workflow/rules/*.smk")]))
    assert set(re.findall(r"(?<![\w/])workflow\.(\w+)", text)) == {"snakefile", "main_snakefile"}
    assert not re.search(r"sys\.argv|os\._exit|shell:|\(workflow\b(?!\.)", text)


def test_a_look_needs_no_lock(moved):
    (moved / "out/r/table1.tex").unlink()
    with folder.lock(moved / "out/r"):
        snakemake("-n", *BARE, cwd=moved)
        assert "another run" in snakemake(*BARE, cwd=moved, status=1).stderr


def test_a_file_system_without_locks_gets_a_warning(tmp_path, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    folder.lock(tmp_path).close()
    assert "has no locks" in capsys.readouterr().err
