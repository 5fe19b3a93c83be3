"""Another package's parts, installed as a user would, through the workflow and in models."""

import csv
import io
import json
import os
import sys
import zipfile

import pandas as pd
import pytest

from running import PLUGIN, SMALL, TOP, command, jobs, rows_of, smlentf, with_plug_in, write_rows


@pytest.fixture(scope="module")
def installed(once):
    """An environment that has the plug-in. The other tests' has not."""

    def install(folder):
        options = "--no-deps", "--no-build-isolation", "--no-index", "--target", folder
        command(sys.executable, "-m", "pip", "install", *options, PLUGIN)

    return {**os.environ, "PYTHONPATH": str(once("plugin", install))}


def test_the_docs_show_the_whole_package_which_is_under_50_lines():
    files = [(PLUGIN / name).read_text() for name in ("pyproject.toml", "smlentf_bands.py")]
    assert sum(len(text.splitlines()) for text in files) < 50
    assert all(text in (TOP / "docs/python.md").read_text() for text in files)


def test_through_the_workflow(installed, music, tmp_path):
    config = *SMALL, "systems=bands,both,pca+nearest", "band_count=12"
    run = "run", music / "tracks.csv", "--out", tmp_path, "--config", *config
    smlentf(*run, env=installed)
    area = pd.read_csv(tmp_path / "summary.csv").set_index("system").roc_auc
    assert area[["bands", "both"]].min() > 0.6
    assert len(pd.read_parquet(tmp_path / "features/bands.parquet").levels[0]) == 12
    table = (tmp_path / "table1.md").read_text()
    assert "Band levels" in table and "PCA + nearest tracks" in table
    planned = smlentf(*run, "neighbours=3", "--", "--dry-run", env=installed).stdout
    assert "scores/bands/fold0" in planned and "rule extract" not in planned
    assert "Bad setting neighbours" in smlentf(*run, "neighbours=x", env=installed, status=1).stderr


@pytest.mark.parametrize("system", ["bands", "both"])
def test_through_train_and_tag(installed, music, tmp_path, system):
    rows = rows_of(music)
    train = "train", write_rows(tmp_path / "t.csv", rows), "--system", system, "--model", "m"
    smlentf(*train, "--config", "band_count=12", "neighbours=1", cwd=tmp_path, env=installed)
    header = json.loads(zipfile.ZipFile(tmp_path / "m").read("model.json"))
    assert header["plugins"] == ["smlentf-bands"] and header["settings"]["band_count"] == 12
    assert len(header["views"]) == {"bands": 1, "both": 11}[system]

    tag = "tag", rows[0]["path"], "--model", "m", "--top", 2, "--format", "csv"
    found = csv.DictReader(io.StringIO(smlentf(*tag, cwd=tmp_path, env=installed).stdout))
    assert len({row["tag"] for row in found} & set(rows[0]["tags"].split("; "))) == 2
    assert "m: needs the plug-in smlentf-bands" in smlentf(*tag, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent", "No module named 'absent'"),
        ("import smlentf; PARTS = [smlentf.Recipe('mfcc', '', (), 'kernel')]", "is taken"),
        (
            (PLUGIN / "smlentf_bands.py").read_text().replace("neighbours", "probe_penalty"),
            "the setting name 'probe_penalty' is taken",
        ),
        ("import smlentf; PARTS = [smlentf.Recipe('../x', '', (), 'kernel')]", "lower-case"),
    ],
)
def test_a_broken_plug_in_is_named_and_stops_nothing_else(music, tmp_path, code, cause):
    check = "check", music / "tracks.csv", "--config", "systems=all"
    said = smlentf(*check, env=with_plug_in(tmp_path, code)).stderr
    assert "The plug-in mine is left out" in said and cause in said


def test_an_edit_to_a_plug_in_or_its_helper_reruns_only_what_depends_on_it(music, tmp_path):
    code = "import helper\n" + (PLUGIN / "smlentf_bands.py").read_text()
    environment = with_plug_in(tmp_path, code.replace("(40, 7000,", "(helper.LOWEST, 7000,"))
    run = "run", music / "tracks.csv", "--out", tmp_path / "r", "--verbose"
    levels = []
    for lowest in (40, 400):
        (tmp_path / "helper.py").write_text(f"LOWEST = {lowest}")
        done = smlentf(
            *run, "--config", *SMALL, "systems=bands,mfcc", "band_count=9", env=environment
        )
        levels.append(pd.read_parquet(tmp_path / "r/features/bands.parquet").levels[0])
    assert (levels[0] != levels[1]).all()
    assert (jobs(done)["extract"], jobs(done)["annotate"]) == (1, 2)
