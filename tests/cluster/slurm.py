"""A real one-node Slurm on loopback, started by hand and stopped again."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

CONFIGURATION = Path("/etc/slurm/slurm.conf")  # The job-step plugin drops SLURM_CONF.
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=test Nodes=ALL Default=YES State=UP
"""


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := condition():
            return found
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def running_slurm():
    if os.geteuid() or CONFIGURATION.exists():
        raise RuntimeError(f"This needs root, and a machine with no {CONFIGURATION} of its own.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        (folder / "spool").mkdir()

        def start(*command):
            log = stack.enter_context((folder / f"{command[0]}.log").open("w"))
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)

        CONFIGURATION.write_text(
            SETTINGS.format(host=socket.gethostname().split(".")[0], folder=folder)
        )
        stack.callback(CONFIGURATION.unlink)
        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{flag}={folder}/munge.{name}" for flag, name in files.items()),
        )
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: ask("sinfo", "-h", "-o", "%T") == "idle")
        stack.callback(wait_for, lambda: not ask("squeue", "-h"))
        stack.callback(ask, "scancel", "--partition=test")
        yield
