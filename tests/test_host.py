"""Fails when Snakemake changes what `pipeline/host.py` relies on."""

import re

from running import TOP, jobs, snakemake

SNAKEFILE = """
import threading
from smlentf.pipeline import host
print("conda", host.uses_conda(workflow))

def facts(wildcards):
    print("facts", host.is_main_process(workflow), host.uses_cluster(workflow))
    print("runs", host.will_run_jobs(workflow), "reruns", host.reruns_on_changes(workflow))
    if config.get("force"):
        host.force(workflow, ["1.txt"])
    return []

rule all:
    input: expand("{n}.txt", n=range(6))
    run: print("timers", sum(isinstance(each, threading.Timer) for each in threading.enumerate()))

rule one:
    input: facts
    output: "{n}.txt"
    shell: "touch {output}"

onstart:
    if config.get("lift"):
        host.lift_job_rate_limit(workflow)
"""


def printed(folder, *arguments):
    (folder / "Snakefile").write_text(SNAKEFILE)
    return snakemake("--forceall", *arguments, top=folder, cwd=folder).stdout


def test_the_rate_limit_leaves_timers_unless_it_is_lifted(tmp_path):
    """If the first half fails, Snakemake has mended it and `lift_job_rate_limit` can go."""
    assert re.search("timers [1-9]", printed(tmp_path, "--force-use-threads"))
    lifted = printed(tmp_path, "--force-use-threads", "--config", "lift=1")
    assert "timers 0" in lifted
    assert "facts True False" in lifted and "conda False" in lifted


def test_a_cluster_and_its_jobs_are_told_apart(tmp_path):
    cluster = "--executor", "cluster-generic", "--jobs", 1, "--seconds-between-status-checks", 1
    submit = "--cluster-generic-submit-cmd", "sh -c 'sh $0 >> job.log 2>&1; echo 1'"
    assert "facts True True" in printed(tmp_path, "0.txt", *cluster, *submit)
    assert "facts False True" in (tmp_path / "job.log").read_text()
    assert "conda True" in printed(tmp_path, "--list-rules", "--sdm", "conda")


def test_a_run_is_told_from_a_look_and_one_job_can_be_forced(tmp_path):
    assert "runs True reruns True" in printed(tmp_path, "--force-use-threads")
    assert "runs False reruns False" in printed(tmp_path, "-n", "--rerun-triggers", "mtime")
    assert "runs False" in printed(tmp_path, "--summary")
    assert jobs(snakemake("-n", "--config", "force=1", top=tmp_path, cwd=tmp_path))["one"] == 1


def test_a_module_and_its_prefix_are_known(tmp_path):
    asks = "from smlentf.pipeline import host\nprint(host.is_module(workflow), repr(host.module_prefix(workflow)))\n"
    (tmp_path / "inner.smk").write_text(asks + "rule a:\n    output: 'a'\n")
    module = "module m:\n    snakefile: 'inner.smk'\n    prefix: 'sub'\nuse rule * from m\n"
    (tmp_path / "Snakefile").write_text(asks + module)
    said = snakemake("--list-rules", top=tmp_path, cwd=tmp_path).stdout
    assert "False ''" in said and "True 'sub/'" in said


def test_the_rules_ask_nothing_else_of_snakemakes_objects():
    files = [TOP / "Snakefile", *TOP.glob("workflow/rules/*.smk")]
    used = {
        name
        for path in files
        for name in re.findall(r"(?<![\w/])workflow\.(\w+)", path.read_text())
    }
    assert used == {"snakefile"}
