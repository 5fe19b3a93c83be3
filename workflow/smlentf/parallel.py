"""One function over many files, on several cores, with a progress bar."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from multiprocessing import get_context
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from smlentf.errors import SmlentfError
from smlentf.progress import progress

Result = TypeVar("Result")
_FILES_PER_WORKER = 4  # With fewer, starting a process costs more than it saves.


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def for_each(
    function: Callable[[str], Result], paths: Sequence[str], cores: int, doing: str
) -> Iterator[Result]:
    """Results in the order of `paths`. Without a terminal, progress goes to the log."""
    with ExitStack() as stack:
        if (workers := min(cores, len(paths) // _FILES_PER_WORKER)) > 1:
            pool = ProcessPoolExecutor(
                workers, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
            )
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(function, paths)
        else:
            results = map(function, paths)
        try:
            if sys.stderr.isatty():
                yield from track(
                    results, doing, len(paths), console=Console(stderr=True), transient=True
                )
            else:
                yield from progress(results, len(paths), doing)
        except BrokenProcessPool:
            raise SmlentfError(
                "A worker process was killed, perhaps for lack of memory; "
                "run the command again with --cores 1."
            ) from None
