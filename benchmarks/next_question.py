"""Time the review page's next question, Browse and Apply, and a newly taught tag.

    python benchmarks/next_question.py FOLDER MODEL

FOLDER is one that searching.py has filled, and MODEL is the model that it was given.
"""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from smlentf import load_model, train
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
        while "work" in reply:
            time.sleep(0.05)
            reply = client.get(f"http://localhost:8000/work/{reply['work']}?token=token").get_json()
        return sys.exit(reply["error"]) if "error" in reply else reply.get("result", reply)

    return call


def _first_track(call: Callable[..., dict[str, Any]]) -> str:
    return str(call("browse", count=1)["tracks"][0]["track"])


def _teach(call: Callable[..., dict[str, Any]], answers: int) -> list[float]:
    track, seconds = _first_track(call), []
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


def _timed(call: Callable[..., dict[str, Any]], route: str, **body: object) -> float:
    start = time.perf_counter()
    call(route, **body)
    return time.perf_counter() - start


def _model_of_registers(folder: Path, scratch: Path) -> Path:
    """Train a model of each tone's register, which can then be guessed for almost every file."""
    table, files = scratch / "registers.csv", sorted(folder.glob("music/*/*/*.wav"))[:_FEW]
    hertz = (np.random.default_rng(int(file.stem)).uniform(100, 1000) for file in files)
    rows = (f"{file},{'low' if tone < 400 else 'high'}\n" for file, tone in zip(files, hertz))
    table.write_text("".join(["path,grouping\n", *rows]))
    train(table, system="cortical").save(model := scratch / "registers.smlentf")
    return model


def _apply(call: Callable[..., dict[str, Any]]) -> list[bool]:
    """Time the first screen of Apply, its whole list, and then searching and editing that."""
    first_screens = []
    for _ in range(3):
        start = time.perf_counter()
        call("status")
        assert call("changes", number=call("first_changes")["list"])["albums"]
        first_screens.append(time.perf_counter() - start)
    start, number = time.perf_counter(), call("plan")["list"]
    changes = call("changes", number=number)["total"]
    print(f"The whole list of {changes:,} changes: {time.perf_counter() - start:.1f} s.")
    views = [{"page": 150}, {"text": "artist 12"}, {"text": "low"}, {"shown": "left out"}]
    steps = [_timed(call, "changes", number=number, **view) for view in views]
    for kind, name in (("album", "3"), ("word", "low"), ("word", "high")):
        seconds = _timed(call, "leave_out", number=number, kind=kind, text=name)
        steps.append(seconds + _timed(call, "changes", number=number))
    return [
        _report(f"Apply's first screen, {_MANY:,} tracks", first_screens, 2),
        _report("A page, a search or a tick in that list", steps, 0.5),
    ]


def _report(what: str, seconds: list[float], limit: float) -> bool:
    print(
        f"{what}: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s; limit {limit}."
    )
    return max(seconds) <= limit


def main(folder: Path, model: Path, scratch: Path) -> bool:
    os.environ |= {"SMLENTF_CACHE": str(folder / "cache"), "XDG_DATA_HOME": str(scratch)}
    call = _page(folder, _MANY, Path(shutil.copy(model, scratch)))
    met = [_report(f"Next question, {_MANY:,} tracks", _teach(call, 100), 0.3)]
    one, other, *_ = load_model(model).vocabulary
    queries = [
        {},
        {"text": "artist 12"},
        {"tags": [one]},
        {"tags": ["mine"], "without": [other], "minutes": 3, "per_artist": 2},
        {
            "tags": [other],
            "tracks": [_first_track(call)],
            "where": ["bpm=90..110"],
            "only_new": True,
        },
    ]
    seconds = [_browse(call, **query) for query in queries * 3]
    met.append(_report(f"Browse, {_MANY:,} tracks", seconds, 0.5))
    met += _apply(_page(folder, _MANY, _model_of_registers(folder, scratch)))
    call = _page(folder, _FEW, Path(mkdtemp(dir=scratch), "new.smlentf"))
    last = _teach(call, 40)[-1]
    # Done starts the training, which then runs beside Browse.
    (training := threading.Thread(target=call, args=["learn"])).start()
    met.append(_report(f"A new tag, {_FEW} tracks", [last + _browse(call, tags=["mine"])], 2))
    training.join()
    return all(met)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with threadpool_limits(1), TemporaryDirectory() as temporary:
        is_met = main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), Path(temporary))
    sys.exit(0 if is_met else "A limit was missed.")
