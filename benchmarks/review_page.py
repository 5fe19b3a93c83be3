"""Time the review page's server on a library, and save each wait as JSON. `doors.py` runs this.

python benchmarks/review_page.py MUSIC OUT
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from smlentf.core.parallel import all_cores
from smlentf.review.server import make_app
from smlentf.review.session import ReviewSession
from smlentf.review.tasks import BackgroundTasks

_ANSWERS = 8


class Page:
    """Opens the page on a library, and calls its routes as the browser does."""

    def __init__(self, music: Path) -> None:
        tasks, session = BackgroundTasks(), ReviewSession([music], None, {}, all_cores())
        self._client = make_app(session, tasks, "token", music.parent).test_client()
        while tasks.current():
            time.sleep(0.02)

    def __call__(self, route: str, **body: object) -> dict[str, Any]:
        address = "http://localhost:8000/{}?token=token".format
        reply = self._client.post(address(f"api/{route}"), json=body).get_json()
        while "work" in reply:
            time.sleep(0.02)
            reply = self._client.get(address(f"work/{reply['work']}")).get_json()
        return sys.exit(reply["error"]) if "error" in reply else reply.get("result", reply)


def main(music: Path) -> dict[str, float]:
    """Return the longest wait for each thing, in seconds by the clock."""
    waits: dict[str, float] = {}

    def timed(name: str, work: Callable[..., Any], *route: Any, **body: object) -> Any:
        start, result = time.perf_counter(), work(*route, **body)
        waits[name] = max(waits.get(name, 0), time.perf_counter() - start)
        return result

    page = timed("open", Page, music)
    track = timed("search", page, "browse")["tracks"][0]["track"]
    timed("search", page, "browse", text="album 1")
    timed("search", page, "browse", tags=["calm"], where=["bpm=60..180"], per_artist=2)
    timed("like", page, "browse", tracks=[track])
    timed("first changes", lambda: page("changes", number=page("first_changes")["list"]))
    number = timed("preview", page, "plan")["list"]
    version = timed("first changes", page, "changes", number=number)["version"]
    if timed("write", page, "apply", number=number, version=version)["changed"]:
        timed("undo", page, "undo", number=page("writes")["runs"][0]["run"])

    def answered(track: str, answer: str) -> str:
        page("answer", tag="mine", track=track, answer=answer, percentile=0.9)
        return str(page("question", tag="mine")["question"]["track"])

    for turn in range(_ANSWERS):
        track = timed("question", answered, track, ("yes", "no")[turn % 2])
    timed("search", page, "browse", tags=["mine"])
    timed("train", page, "learn")
    return waits


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_text(json.dumps(main(Path(sys.argv[1]).absolute())))
