"""The generic profile's status scripts, against stand-ins that print what each scheduler does."""

import os
import re

import pytest

from running import TOP, command
from smlentf import SmlentfError
from smlentf.pipeline import launcher

PROFILE = TOP / "profiles/generic"


@pytest.fixture
def status(tmp_path):
    def ask(scheduler, program, output="", error="", code=0):
        (tmp_path / "out").write_text(output)
        (tmp_path / "err").write_text(error)
        scripts = {program: f"cat out; cat err >&2; exit {code}", "qdel": "echo $@ > deleted"}
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        return command(PROFILE / f"status-{scheduler}.sh", 42, cwd=tmp_path, env=path).stdout

    return lambda *arguments, **more: ask(*arguments, **more).removesuffix("\n")


def test_the_profile_names_each_script():
    named = re.findall(r"status-cmd: (.*)", (PROFILE / "config.yaml").read_text())
    assert sorted(named) == sorted(path.name for path in PROFILE.glob("*.sh"))


def test_pbs(status):
    head = "Job id  Name  User  Time Use S Queue\n------  ----  ----  -------- - -----\n"
    for states, expected in (("QRHWESTUBM", "running"), ("FCX", "success")):
        for state in states:
            assert status("pbs", "qstat", f"{head}42.head  C  F  00:00:01 {state} F\n") == expected
    for gone in ("Unknown Job Id 42.head", "42.head Job has finished, use -x or -H"):
        assert status("pbs", "qstat", error=f"qstat: {gone}", code=153) == "success"


def test_sge(status, tmp_path):
    def listing(job, state):
        head = "job-ID prior name user state submit/start at queue slots\n---------\n"
        return f"{head}    {job} 0.5 snakejob me {state} 01/02/2026 10:00:00 all.q@node 1\n"

    for state in ("qw", "hqw", "r", "t", "Rr", "s", "S", "T", "dr"):
        assert status("sge", "qstat", listing(42, state)) == "running"
    assert status("sge", "qstat", listing(420, "Eqw")) == status("sge", "qstat") == "success"
    assert not (tmp_path / "deleted").exists()
    assert status("sge", "qstat", listing(42, "Eqw")) == "failed"
    assert (tmp_path / "deleted").read_text() == "42\n"


def test_lsf(status):
    for state in ("PEND", "PROV", "RUN", "WAIT", "PSUSP", "USUSP", "SSUSP", "UNKWN"):
        assert status("lsf", "bjobs", f"{state}\n") == "running"
    assert status("lsf", "bjobs", "DONE\n") == "success"
    assert status("lsf", "bjobs", "EXIT\n") == status("lsf", "bjobs", "ZOMBI\n") == "failed"
    assert status("lsf", "bjobs", error="Job <42> is not found\n", code=255) == "success"


def test_slurm(status):
    for state in ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "COMPLETING", "REQUEUED"):
        assert status("slurm", "squeue", f"{state}\n") == "running"
    for state in ("FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL"):
        assert status("slurm", "squeue", f"{state}\n") == "failed"
    gone = "slurm_load_jobs error: Invalid job id specified\n"
    assert status("slurm", "squeue", "COMPLETED\n") == "success"
    assert status("slurm", "squeue", error=gone, code=1) == "success"


@pytest.mark.parametrize(
    ("scheduler", "program"),
    [("pbs", "qstat"), ("sge", "qstat"), ("lsf", "bjobs"), ("slurm", "squeue")],
)
def test_a_scheduler_that_does_not_answer_has_ended_no_job(status, scheduler, program):
    assert status(scheduler, program, error="cannot connect to server\n", code=1) == "running"
    assert status(scheduler, program, error=f"sh: {program}: not found\n", code=127) == "running"


@pytest.mark.parametrize(
    ("bsub", "code", "printed"),
    [
        ("echo 'Job <42> is submitted to queue <short2>.'", 0, "42\n"),
        ("echo 'Queue 7 is closed. Job not submitted.'; exit 255", 255, ""),
        ("echo 'You have 7 hours left.'", 1, ""),
    ],
)
def test_lsfs_submission_gives_a_jobs_id_or_fails(tmp_path, bsub, code, printed):
    (line,) = re.findall(r"submit-cmd: (.*bsub.*)", (PROFILE / "config.yaml").read_text())
    (tmp_path / "bsub").write_text(f"#!/bin/sh\n{bsub}\n")
    (tmp_path / "bsub").chmod(0o755)
    filled, path = re.sub(r"\{[\w.]+\}", "1", line), f"{tmp_path}:{os.environ['PATH']}"
    done = command("sh", "-c", f"{filled} bsub", cwd=tmp_path, env={"PATH": path}, status=code)
    assert done.stdout == printed


def test_a_profile_whose_plug_in_is_missing_says_what_to_install(monkeypatch, tmp_path):
    assert launcher._profile("generic") == str(PROFILE)
    monkeypatch.setattr(launcher, "find_spec", lambda name: None)
    with pytest.raises(SmlentfError, match=r"smlentf\[cluster\]"):
        launcher._profile("slurm")
    (own := tmp_path / "slurm").mkdir()  # A user's own profile may have any executor.
    assert launcher._profile(str(own)) == str(own)
