"""How long the review page's next question takes, with 20,000 tracks.

    python benchmarks/next_question.py FOLDER

FOLDER is one that searching.py has filled.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from smlentf.review.server import make_app
from smlentf.review.session import ReviewSession

_TRACKS, _ANSWERS = 20_000, 100


def main(folder: Path, scratch: Path) -> None:
    os.environ["SMLENTF_CACHE"] = str(folder / "cache")
    playlist = folder / "some.m3u"
    playlist.write_text("\n".join(map(str, sorted(folder.glob("music/*/*/*.wav"))[:_TRACKS])))
    page = make_app(
        ReviewSession([playlist], scratch / "model", {}, 2), "token", scratch
    ).test_client()

    def call(path: str, **body: object) -> dict:
        method = "POST" if body else "GET"
        address = f"http://localhost:8000/{path}?token=token"
        return page.open(address, method=method, json=body or None).get_json()

    while "doing" in call("work/1"):
        time.sleep(1)
    track, seconds = 0, []
    for number in range(_ANSWERS):
        start = time.perf_counter()
        call(
            "api/answer",
            tag="mine",
            track=track,
            answer="no" if number % 2 else "yes",
            percentile=0.9,
        )
        track = call("api/questions", tag="mine", count=1)["questions"][0]["track"]
        seconds.append(time.perf_counter() - start)
    print(f"Next question: median {np.median(seconds):.3f} s, longest {max(seconds):.3f} s.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with threadpool_limits(1), TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).absolute(), Path(temporary))
