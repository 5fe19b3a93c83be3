"""Run long tasks one at a time in threads, and bring their progress and messages to the page."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from smlentf.core import progress
from smlentf.core.errors import SmlentfError, describe

log = logging.getLogger(__name__)
Json = dict[str, Any]
_KEPT_OUTCOMES, _SECONDS_TO_STOP = 20, 10


def notice(cause: BaseException | logging.LogRecord | str) -> Json:
    """Describe an error or a warning by its code and fields, and by its message."""
    if isinstance(cause, OSError):
        fields = {"file": str(cause.filename or ""), "cause": cause.strerror or str(cause)}
        return {"code": "system_error", "message": describe(cause), **fields}
    if isinstance(cause, logging.LogRecord):
        message = cause.getMessage()
    else:
        message = cause if isinstance(cause, str) else describe(cause)
    code = getattr(cause, "code", "") if isinstance(cause, SmlentfError | logging.LogRecord) else ""
    return {"code": code, "message": message, **getattr(cause, "fields", {})}


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notices: list[Json] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and notice(record) not in self.notices:
            self.notices.append(notice(record))


@contextmanager
def warnings_collected() -> Iterator[list[Json]]:
    """Yield a list that gets each warning that this thread logs."""
    logger, collector = logging.getLogger("smlentf"), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.notices
    finally:
        logger.removeHandler(collector)


class BackgroundTasks:
    """Numbers its tasks from 1. Each waits for the one before it."""

    def __init__(self) -> None:
        self._lock, self._count = threading.Lock(), 0
        self._running: dict[int, tuple[str, threading.Thread]] = {}
        self._outcomes: dict[int, Json] = {}

    def _run(
        self, number: int, function: Callable[[], Any], after: threading.Thread | None
    ) -> None:
        if after:
            after.join()
        doing, _ = self._running[number]
        outcome: Json = {"error": notice("smlentf was stopped.")}
        try:
            with warnings_collected() as warnings:
                if not progress.stopping.is_set():
                    outcome = {"result": function(), "warnings": warnings}
        except (SmlentfError, OSError, MemoryError) as error:
            outcome = {"error": notice(error)}
        except KeyboardInterrupt:
            pass
        except Exception:
            log.exception("%s failed.", doing)
            outcome = {"error": notice(f"{doing} failed; the terminal says why.")}
        with self._lock:
            self._outcomes[number] = outcome
            del self._running[number]
            if number > _KEPT_OUTCOMES + 1:  # The first task's outcome says if the library opened.
                del self._outcomes[number - _KEPT_OUTCOMES]

    def start(self, doing: str, function: Callable[[], Any]) -> Json:
        """Start a task, and return its number as `work`."""
        with self._lock:
            self._count = number = self._count + 1
            _, after = self._running.get(number - 1, ("", None))
            thread = threading.Thread(target=self._run, args=(number, function, after), daemon=True)
            self._running[number] = doing, thread
            thread.start()
        return {"work": number}

    def current(self) -> Json | None:
        """Describe the task that is running, with the count of its loop if it is in one."""
        with self._lock:
            for number, (doing, thread) in self._running.items():
                done, total = progress.latest.get(thread.ident or 0, (0, 0))
                return {"work": number, "doing": doing, "done": done, "total": total}
        return None

    def state(self, number: int) -> Json:
        """Return a task's outcome, or else the task that it is or is waiting for."""
        current = self.current() if number in self._running else None
        return (
            self._outcomes.get(number)
            or current
            or {"error": notice("That task is no longer known.")}
        )

    def stop(self) -> None:
        """Let the running task end at its next step, so that its workers are shut down in order."""
        progress.stopping.set()
        end = time.monotonic() + _SECONDS_TO_STOP
        for _, thread in list(self._running.values()):
            thread.join(max(0, end - time.monotonic()))
