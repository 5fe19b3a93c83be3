"""Run long tasks one at a time in a thread, so that the page can show their progress."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from smlentf.core import progress
from smlentf.core.errors import SmlentfError, describe

log = logging.getLogger(__name__)


class BackgroundTask:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._number, self._doing = 0, ""
        self._outcomes: dict[int, dict[str, Any]] = {}

    def start(self, doing: str, function: Callable[[], Any]) -> dict[str, int]:
        if not self._lock.acquire(blocking=False):
            raise SmlentfError(f"Still busy: {self._doing.lower()}. Try again when that is done.")
        self._number, self._doing = (number := self._number + 1), doing
        progress.latest.clear()

        def run() -> None:
            outcome: dict[str, Any]
            try:
                outcome = {"result": function()}
            except (SmlentfError, OSError, MemoryError) as error:
                outcome = {"error": describe(error)}
            except Exception:
                log.exception("%s failed.", doing)
                outcome = {"error": f"{doing} failed; the terminal says why."}
            self._lock.release()
            self._outcomes[number] = outcome

        threading.Thread(target=run, daemon=True).start()
        return {"work": number}

    def state(self, number: int) -> dict[str, Any]:
        return self._outcomes.get(number) or {"doing": self._doing, **progress.latest}
