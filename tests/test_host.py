"""Fails when Snakemake changes what `pipeline/host.py` relies on."""

import re

from running import TOP, snakemake

SNAKEFILE = """
import threading
from smlentf.pipeline import host
print("conda", host.uses_conda(workflow))

def facts(wildcards):
    print("facts", host.is_main_process(workflow), host.uses_cluster(workflow))
    return []

rule all:
    input: expand("{n}.txt", n=range(6))
    run: print("timers", sum(isinstance(each, threading.Timer) for each in threading.enumerate()))

rule one:
    input: facts
    output: "{n}.txt"
    shell: "touch {output}"

onstart:
    print("rules", *sorted(host.rules_to_run(workflow)))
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
    assert "timers 0" in lifted and "rules all one" in lifted
    assert "facts True False" in lifted and "conda False" in lifted


def test_a_cluster_and_its_jobs_are_told_apart(tmp_path):
    cluster = "--executor", "cluster-generic", "--jobs", 1, "--seconds-between-status-checks", 1
    submit = "--cluster-generic-submit-cmd", "sh -c 'sh $0 >> job.log 2>&1; echo 1'"
    assert "facts True True" in printed(tmp_path, "0.txt", *cluster, *submit)
    assert "facts False True" in (tmp_path / "job.log").read_text()
    assert "conda True" in printed(tmp_path, "--list-rules", "--sdm", "conda")


def test_the_rules_ask_nothing_else_of_snakemakes_objects():
    files = [TOP / "Snakefile", *TOP.glob("workflow/rules/*.smk")]
    used = {name for path in files for name in re.findall(r"\bworkflow\.(\w+)", path.read_text())}
    assert used == {"basedir"}
