"""Each job of the workflow declares every file and setting that it reads."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from running import SMALL, TOP, read_rows, smlentf, write_rows
from smlentf.pipeline.plan import Plan
from smlentf.pipeline.specs import Specs
from smlentf.pipeline.untagged import Untagged
from smlentf.systems.configure import parse_pairs, resolve

# These say where things are, or which names exist, and not what is computed.
NO_INFLUENCE = {"results", "given", "of_parts", "variants", "tracks_per_job", "weights"}
WILDCARDS = {
    **dict.fromkeys(("gather", "screen"), "(?P<features>.+)"),
    "extract": "(?P<features>.+)/(?P<batch>.+)",
    "graph": r"(?P<graph>.+)/fold(?P<fold>\d+)",
    "embed": r"(?P<embedding>.+)/fold(?P<fold>\d+)-k(?P<k>.+)",
    "annotate": r"(?P<system>.+)/fold(?P<fold>\d+)",
    "repeat": "(?P<repeat>.+)",
    "tag": "(?P<batch>.+)",
    "import_scores": "(?P<outside>.+)",
}


@pytest.fixture(scope="module")
def traced(tmp_path_factory, music):
    """Run every rule but the demo's, and return the specs, the jobs' traces and the rules' inputs."""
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
    run = "run", home / "tracks.csv", "--config", *pairs, "--verbose", "--", "all", "tags"
    log = smlentf(*run, env=environment).stderr
    inputs = {
        found["log"]: [str(home / "r" / path) for path in (found["input"] or "").split(", ")]
        for found in re.finditer(
            r"rule \w+:\n(?: +input: (?P<input>.*)\n)? +output: .*\n +log: (?P<log>.*)", log
        )
    }
    settings = resolve({"collection": home / "tracks.csv", **parse_pairs(pairs)})
    specs = Specs(Plan(settings), Untagged(settings, reads_source=True))
    return home, specs, [json.loads(path.read_text()) for path in top.glob("traces/*")], inputs


def undeclared(traced, changed=lambda spec: spec):
    home, specs, traces, inputs = traced
    found, rules = {}, set()
    for arguments, files, names in traces:
        log = arguments[arguments.index("--log") + 1]
        rule, _, rest = log.removeprefix("logs/").removesuffix(".log").partition("/")
        rules.add(rule)
        spec = changed(
            getattr(specs, rule)(**re.fullmatch(WILDCARDS.get(rule, ""), rest).groupdict())
        )
        declared = {
            *spec.files,
            *map(os.path.normpath, inputs[log]),
            *(os.path.normpath(home / "r" / each) for each in arguments),
            spec.arguments.get("listing"),
        }
        if rule == "tag":  # The stamps of the audio that its batch lists are in its digest.
            listed = json.loads(Path(spec.arguments["listing"]).read_text())[1]
            declared |= {track["path"] for track in listed}
        names = names if "settings" in spec.arguments else ()  # Then they come from a model.
        read = {path for path in files if Path(path).is_relative_to(home) and Path(path).is_file()}
        if lacking := (read - declared) | (set(names) - NO_INFLUENCE - set(spec.settings)):
            found.setdefault(rule, set()).update(lacking)
    every = re.findall(
        r"^rule (\w+):", "".join(map(Path.read_text, TOP.glob("workflow/rules/*"))), re.M
    )
    assert rules == set(every) - {"render_demo", "figures", "tags"}
    return found


def test_no_job_reads_a_file_or_a_setting_that_it_has_not_declared(traced):
    assert not (found := undeclared(traced)), json.dumps(found, default=sorted)
    # The check notices a declaration that is taken away.
    assert "folds" in undeclared(traced, lambda spec: spec._replace(settings=()))["dataset"]
    without_files = undeclared(traced, lambda spec: spec._replace(files=()))
    assert str(traced[0] / "answers.csv") in without_files["tag"]
