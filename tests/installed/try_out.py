"""Check, train, tag, search and run with an installed `smlentf`, whose path is the argument."""

import csv
import io
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from running import SMALL, TOP, command, read_rows
from smlentf.library.collections.synthesis import write_demo
from sounds import CODECS, melody, write_audio


def try_out(program, folder):
    def smlentf(*arguments):
        print("smlentf", *arguments, flush=True)
        environment = {**os.environ, "SMLENTF_CACHE": str(folder / "cache")}
        return command(program, *arguments, cwd=folder, env=environment).stdout

    def scores(*arguments):
        printed = smlentf("tag", *arguments, "--top", "all", "--format", "csv")
        rows = csv.DictReader(io.StringIO(printed))
        return {(row["path"], row["tag"]): float(row["score"]) for row in rows}

    write_demo(folder, seed=0, count=32)
    (folder / "new").mkdir()
    for suffix in CODECS:
        write_audio(folder / f"new/a.{suffix}", melody(rate=48_000), 48_000, "stereo")
    mp3 = folder / "new/a.mp3"
    assert b"Lavf" in mp3.read_bytes()
    mp3.write_bytes(mp3.read_bytes().replace(b"\3Lavf", b"\3L\xe4vf"))  # A tag that is not UTF-8.

    assert "No problems" in smlentf("check", "tracks.csv")
    assert "filled in" in smlentf("train", "tracks.csv", "--model", "m")
    found = scores("new", "--model", "m")
    assert len({path for path, _ in found}) == len(CODECS)
    assert all(abs(score - found["new/a.wav", tag]) < 0.25 for (_, tag), score in found.items())
    assert "piece-" in smlentf("search", "drums", "--model", "m", "--in", ".")

    stored = TOP / "tests/stored/v1"
    for system, expected in json.loads((stored / "scores.json").read_text()).items():
        found = scores(stored / "clip.flac", "--model", stored / f"{system}.smlentf")
        assert all(abs(score - expected[tag]) < 2e-3 for (_, tag), score in found.items())

    smlentf("run", "tracks.csv", "--out", "r", "--config", *SMALL, "systems=smlentf,mfcc")
    assert [row["system"] for row in read_rows(folder / "r/summary.csv")][:2] == ["smlentf", "mfcc"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try_out(Path(sys.argv[1]).absolute(), Path(scratch))
