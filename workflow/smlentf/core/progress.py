"""Report the progress of long loops as lines in the log."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)
Item = TypeVar("Item")
_SECONDS_BETWEEN = 15
latest: dict[str, int] = {}
"""Holds `done` and `total` of the outermost loop that is running, for the review page."""


def counted(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Pass the items on, and keep `latest` up to date."""
    if latest:
        yield from items
        return
    try:
        latest.update(done=0, total=total)
        for done, item in enumerate(items, 1):
            yield item
            latest.update(done=done, total=total)
    finally:
        latest.clear()


def progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    """Pass the items on, and say now and then how many are done. A short loop says nothing."""
    last = time.monotonic()
    for done, item in enumerate(counted(items, total), 1):
        yield item
        if time.monotonic() - last > _SECONDS_BETWEEN:
            log.info("%s: %d of %d", what, done, total)
            last = time.monotonic()
