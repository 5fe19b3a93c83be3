"""The CPU time of a second search over many files, against one over a single file.

    python benchmarks/searching.py FOLDER MODEL [OTHER_SMLENTF OTHER_MODEL]

FOLDER is filled with 50,000 distinct, tagged synthetic files of 3.2 s (1.3 GB), and their cache.
Another release's `smlentf`, with a model of the same tags, may be timed beside this one.
"""

import os
import resource
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from mutagen.id3 import TALB, TBPM, TCON, TIT2, TMOO, TPE1
from mutagen.wave import WAVE

from smlentf import load_model

_FILES, _RATE = 50_000, 8000
_WORDS = [f"mood {number}" for number in range(30)]


def _write(path: Path, seed: int) -> None:
    rng, time = np.random.default_rng(seed), np.arange(int(3.2 * _RATE)) / _RATE
    tone = np.sin(2 * np.pi * rng.uniform(100, 1000) * time) * np.cos(rng.uniform(2, 20) * time)
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 1, _RATE, 0, "NONE", ""))
        file.writeframes((128 + 80 * tone + rng.uniform(-9, 9, len(time))).astype("u1").tobytes())
    tagged, moods = WAVE(path), "; ".join(rng.choice(_WORDS, 3, replace=False))
    tagged.add_tags()
    texts = {TIT2: f"Piece {seed}", TPE1: path.parts[-3], TALB: path.parts[-2], TMOO: moods}
    for frame, text in (
        texts | {TCON: f"genre {seed // 50 % 20}", TBPM: str(60 + seed % 120)}
    ).items():
        tagged.tags.add(frame(text=text))
    tagged.save(padding=lambda _: 0)


def _seconds(program: list[str], source: Path, cache: Path, *query: str) -> float:
    """The least of some runs after a first."""
    command, times = [*program, "search", *query, "--in", str(source)], []
    while len(times) < 2 or (len(times) < 6 and sum(times[1:]) < 30):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        environment = {**os.environ, "SMLENTF_CACHE": str(cache)}
        subprocess.run(command, check=True, capture_output=True, env=environment)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times[1:])


def main(folder: Path, model: str, other: list[str]) -> None:
    music, ours = folder / "music", [sys.executable, "-m", "smlentf"]
    paths = [music / f"artist {n // 50}/album {n // 10}/{n}.wav" for n in range(_FILES)]
    for seed, path in enumerate(paths):
        if not path.exists():
            _write(path, seed)
    tag = load_model(model).vocabulary[0]
    one, many = (
        _seconds(ours, each, folder / "cache", tag, "--model", model) for each in (paths[0], music)
    )
    print(f"One file: {one:.2f} s. {_FILES:,} files: {many:.2f} s, {many / one:.2f} times as long.")
    where = "--where", "bpm=90..110", "--where", "seconds=..100"
    filtered = _seconds(ours, music, folder / "cache", tag, "--model", model, *where)
    print(f"With --where: {filtered:.2f} s, {filtered / many:.2f} times as long as without.")
    alike = _seconds(ours, music, folder / "cache", "--like", str(paths[0]))
    print(f"With --like: {alike:.2f} s.", flush=True)
    if other:
        theirs = _seconds(other[:1], music, folder / "other-cache", tag, "--model", other[1])
        print(f"{other[0]}: {theirs:.1f} s, {theirs / many:.0f} times as long as ours.")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
