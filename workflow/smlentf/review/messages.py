"""Bring the warnings and errors of the commands to the page."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ADVICE_ON_FLAGS = re.compile(r"(?:;|, or)(?:(?!, or)[^;`])*? --[a-z][^`]*?(?=\.(?: |$)|$)")


def for_the_page(message: str) -> str:
    """Return a message without its advice on flags, which the page does not have."""
    return _ADVICE_ON_FLAGS.sub("", message.removeprefix("--where "))


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        message = for_the_page(record.getMessage())
        if record.thread == self._thread and message not in self.messages:
            self.messages.append(message)


@contextmanager
def warnings_collected() -> Iterator[list[str]]:
    """Yield a list that gets each warning that this thread logs."""
    logger, collector = logging.getLogger("smlentf"), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)
