"""Run one function over many files, on several cores, with a progress bar."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from smlentf.core.errors import SmlentfError
from smlentf.core.platforms import (
    MOST_WORKERS,
    children_on_one_thread,
    collect_seldom,
    interrupts_held,
)
from smlentf.core.progress import counted, progress

Result = TypeVar("Result")
_FILES_PER_WORKER = 4  # With fewer, starting a process costs more than it saves.
_WAITING_PER_WORKER = 32  # Enough that one long track does not leave the other workers idle.


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _start_worker() -> None:
    collect_seldom()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _submit(
    pool: ProcessPoolExecutor, function: Callable[[str], Result], path: str
) -> Future[Result]:
    """Submit a file. That may start a worker, which inherits one thread and no Ctrl-C."""
    with interrupts_held(), children_on_one_thread():
        return pool.submit(function, path)


def _in_workers(
    function: Callable[[str], Result], paths: Sequence[str], workers: int
) -> Iterator[Result]:
    """Yield the workers' results, submitting a few files at a time so that none pile up."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    waiting: deque[Future[Result]] = deque()
    try:
        for path in paths:
            waiting.append(_submit(pool, function, path))
            if len(waiting) > _WAITING_PER_WORKER * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise SmlentfError(
            "A worker process was killed, perhaps for lack of memory; "
            "run the command again with --cores 1."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(
    function: Callable[[str], Result], paths: Sequence[str], cores: int, doing: str
) -> Generator[Result, None, None]:
    """Yield the results in the order of `paths`. Without a terminal, progress goes to the log."""
    workers = min(cores, MOST_WORKERS, len(paths) // _FILES_PER_WORKER)
    results = _in_workers(function, paths, workers) if workers > 1 else map(function, paths)
    # Only one bar can be drawn at a time, so other threads do without.
    if sys.stderr.isatty() and threading.current_thread() is threading.main_thread():
        results = counted(results, len(paths))
        yield from track(results, doing, len(paths), console=Console(stderr=True), transient=True)
    else:
        yield from progress(results, len(paths), doing)
