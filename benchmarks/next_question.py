"""Time the review page's next question and Browse, and a newly taught tag.

    python benchmarks/next_question.py FOLDER MODEL

FOLDER is one that searching.py has filled, and MODEL is the model that it was given.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from smlentf import load_model
from smlentf.review.server import make_app
from smlentf.review.session import ReviewSession
from smlentf.review.tasks import BackgroundTasks

_MANY, _FEW = 20_000, 400


def _page(folder: Path, tracks: int, model: Path) -> Callable[..., dict[str, Any]]:
    """Open the page on some of the files, and return a function that calls its routes."""
    playlist, tasks = folder / f"{tracks}.m3u", BackgroundTasks()
    playlist.write_text("\n".join(map(str, sorted(folder.glob("music/*/*/*.wav"))[:tracks])))
    session = ReviewSession([playlist], model, {}, 2)
    client = make_app(session, tasks, "token", model.parent).test_client()
    while tasks.current():
        time.sleep(0.2)

    def call(route: str, **body: object) -> dict[str, Any]:
        reply = client.post(f"http://localhost:8000/api/{route}?token=token", json=body).get_json()
        return sys.exit(reply["error"]) if "error" in reply else reply

    return call


def _teach(call: Callable[..., dict[str, Any]], answers: int) -> list[float]:
    track, seconds = 0, []
    for number in range(answers):
        start = time.perf_counter()
        call("answer", tag="mine", track=track, answer=("yes", "no")[number % 2], percentile=0.9)
        track = call("question", tag="mine")["question"]["track"]
        seconds.append(time.perf_counter() - start)
    return seconds


def _browse(call: Callable[..., dict[str, Any]], **query: object) -> float:
    """Time a query as the page makes it, which asks for the status first."""
    start = time.perf_counter()
    call("status")
    assert call("browse", **query)["tracks"]
    return time.perf_counter() - start


def _report(what: str, seconds: list[float], limit: float) -> bool:
    print(
        f"{what}: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s; limit {limit}."
    )
    return max(seconds) <= limit


def main(folder: Path, model: Path, scratch: Path) -> bool:
    os.environ["SMLENTF_CACHE"] = str(folder / "cache")
    call = _page(folder, _MANY, Path(shutil.copy(model, scratch)))
    met = [_report(f"Next question, {_MANY:,} tracks", _teach(call, 100), 0.3)]
    one, other, *_ = load_model(model).vocabulary
    queries = [
        {},
        {"text": "artist 12"},
        {"tags": [one]},
        {"tags": ["mine"], "without": [other], "minutes": 3, "per_artist": 2},
        {"tags": [other], "tracks": [5], "where": ["bpm=90..110"], "only_new": True},
    ]
    seconds = [_browse(call, **query) for query in queries * 3]
    met.append(_report(f"Browse, {_MANY:,} tracks", seconds, 0.5))
    call = _page(folder, _FEW, Path(mkdtemp(dir=scratch), "new.smlentf"))
    last = _teach(call, 40)[-1]
    call("learn")  # Done starts the training, which then runs beside Browse.
    met.append(_report(f"A new tag, {_FEW} tracks", [last + _browse(call, tags=["mine"])], 2))
    while call("status")["task"]:
        time.sleep(0.2)
    return all(met)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with threadpool_limits(1), TemporaryDirectory() as temporary:
        is_met = main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), Path(temporary))
    sys.exit(0 if is_met else "A limit was missed.")
