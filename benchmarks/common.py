"""What the benchmarks share. Import it first: it holds the numerical libraries to one thread."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"

TOP = Path(__file__).resolve().parents[1]
IS_TINY = bool(os.environ.get("SMLENTF_TINY_BENCHMARK"))
"""Set by the test that runs each benchmark once. No peer is installed, and no target counts."""
Size = TypeVar("Size")


def sized(full: Size, tiny: Size) -> Size:
    return tiny if IS_TINY else full


class Ratio(NamedTuple):
    name: str
    peer: str
    ratio: float
    target: float | None = None  # To miss it fails the benchmark.
    aim: float | None = None
    better: Literal["higher", "lower"] = "higher"

    def reaches(self, mark: float | None) -> bool:
        if mark is None:
            return True
        return self.ratio >= mark if self.better == "higher" else self.ratio <= mark


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def seconds(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median CPU time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return statistics.median(times), result


# A child's peak memory starts from its parent's, so a small process stands in between.
_METER = """
import json, resource, subprocess, sys, time
start = time.monotonic()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]))
sys.exit(done.returncode)
"""


def cost(*words: Any, **options: Any) -> Cost:
    """Run a command, and return what it and all its children have cost."""
    command = [sys.executable, "-c", _METER, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return Cost(*json.loads(done.stdout))


def python_cost(*arguments: Any, **options: Any) -> Cost:
    return cost(sys.executable, *arguments, **options)


def agree(holds: bool, what: str) -> None:
    """A ratio to a peer that computes something else would mean nothing."""
    print(f"  {what}", flush=True)
    if not holds:
        sys.exit("The answers disagree.")
