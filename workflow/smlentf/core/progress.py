"""Report the progress of long loops as lines in the log."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)
Item = TypeVar("Item")
_SECONDS_BETWEEN = 15
latest: dict[int, tuple[int, int]] = {}
"""Holds how much of each thread's outermost loop is done, and its total, for the review page."""
stopping = threading.Event()
"""Ends every long loop. Ctrl-C reaches only the main thread, so the page sets this for the rest."""


def counted(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Pass the items on, and keep `latest` up to date."""
    if (thread := threading.get_ident()) in latest:
        yield from items
        return
    try:
        latest[thread] = 0, total
        for done, item in enumerate(items, 1):
            if stopping.is_set():
                raise KeyboardInterrupt
            yield item
            latest[thread] = done, total
    finally:
        latest.pop(thread, None)


def progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    """Pass the items on, and say now and then how many are done. A short loop says nothing."""
    last = time.monotonic()
    for done, item in enumerate(counted(items, total), 1):
        yield item
        if time.monotonic() - last > _SECONDS_BETWEEN:
            log.info("%s: %d of %d", what, done, total)
            last = time.monotonic()
