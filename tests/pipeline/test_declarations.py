"""Each job of the workflow declares every file and setting that it reads."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from running import SMALL, TOP, read_rows, smlentf, write_rows
from smlentf.core.settings import Settings
from smlentf.library.sources import SOURCE_SETTINGS
from smlentf.systems.configure import declared

# These say where things are, or which names exist, and not what is computed.
NO_INFLUENCE = {"results", "given", "of_parts", "variants", "tracks_per_job", "weights"}
NO_INFLUENCE |= {"scores", "figure_style", "lambda_sweep", "encoders"}
NOT_RUN = {"render_demo", "tags", "download_encoder", "encode", "pool"}
# These rules declare the settings of some groups that are not at their defaults.
DECLARED_IF_CHANGED = {
    "dataset": {*SOURCE_SETTINGS, "folds"},
    "report": set(Settings.__struct_fields__) | set(declared()),
}


@pytest.fixture(scope="module")
def traced(tmp_path_factory, music):
    """Run every rule but the demo's and the encoders', and return the project's folder and the jobs' traces."""
    top = tmp_path_factory.mktemp("traced")
    home, rows = shutil.copytree(music, top / "home"), read_rows(music / "tracks.csv")
    write_rows(home / "answers.csv", [{"path": rows[0]["path"], "tag": "bass", "answer": "no"}])
    write_rows(
        home / "e.csv", [{"path": row["path"], "x": n, "y": n % 3} for n, row in enumerate(rows)]
    )
    tags = dict.fromkeys("; ".join(row["tags"] for row in rows).split("; "), 0.5)
    write_rows(home / "s.csv", [{"path": row["path"], **tags} for row in rows])
    (home / "new.m3u").write_text(rows[1]["path"])
    files = {
        "decisions": "answers.csv",
        "precomputed": "e.csv",
        "scores": "s.csv",
        "untagged": "new.m3u",
        "results": "r",
    }
    pairs = [
        *SMALL,
        "systems=smlentf,hybrid,precomputed,random",
        "repeats=2",
        "model_system=hybrid",
    ]
    pairs += [f"{name}={home / file}" for name, file in files.items()]
    (top / "traces").mkdir()
    shutil.copy(TOP / "tests/tracing.py", top / "sitecustomize.py")
    variables = {"PYTHONPATH": top, "TRACES": top / "traces", "TRACED_PACKAGE": TOP / "workflow"}
    environment = os.environ | {name: str(path) for name, path in variables.items()}
    smlentf("run", home / "tracks.csv", "--config", *pairs, "--", "all", "tags", env=environment)
    return home.resolve(), [json.loads(path.read_text()) for path in top.glob("traces/*")]


def undeclared(home, trace):
    """Return what a job has read that is neither among its inputs nor followed by its params."""
    rule, params = trace["rule"], trace["params"]
    settings = {*params.get("settings", ()), *DECLARED_IF_CHANGED.get(rule, ()), *NO_INFLUENCE}
    if params.keys() & {"labels", "tracks", "content"}:  # Hashes of the collection as it was read.
        settings |= {*SOURCE_SETTINGS, "test_collection"}
    if rule == "model":  # It only checks this one: training never hears degraded sound.
        settings.add("degradation")
    if rule == "tag":  # Its settings come from the model.
        settings |= set(trace["settings"])
    read = {path for path in trace["files"] if Path(path).is_relative_to(home)}
    read = {path for path in read if Path(path).is_file() and "/.snakemake/scripts/" not in path}
    # The report and the model hear the audio only if the features or the dataset have it too.
    if "audio" in params or rule in ("report", "model", "tag"):
        read = {path for path in read if not path.endswith(".wav")}
    if "files" in params:
        read.discard(str(home / "answers.csv"))
    return (read - set(trace["own_files"])) | (set(trace["settings"]) - settings)


def test_no_job_reads_a_file_or_a_setting_that_it_has_not_declared(traced):
    home, traces = traced
    rules = "".join(map(Path.read_text, TOP.glob("workflow/rules/*")))
    every = set(re.findall(r"^rule (\w+):", rules, re.MULTILINE))
    assert {trace["rule"] for trace in traces} == every - NOT_RUN
    found = {trace["rule"]: lacking for trace in traces if (lacking := undeclared(home, trace))}
    assert not found, json.dumps(found, default=sorted)
    # The check notices a declaration that is taken away.
    last = {trace["rule"]: trace for trace in traces}
    assert "beta" in undeclared(home, last["graph"] | {"params": {}})
    assert str(home / "e.csv") in undeclared(home, last["look_up"] | {"own_files": []})
