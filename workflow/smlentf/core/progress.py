"""Progress of long loops, as lines in the log."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)
Item = TypeVar("Item")
_SECONDS_BETWEEN = 15


def progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    """Pass the items on, and say now and then how many are done. A short loop says nothing."""
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last > _SECONDS_BETWEEN:
            log.info("%s: %d of %d", what, done, total)
            last = time.monotonic()
