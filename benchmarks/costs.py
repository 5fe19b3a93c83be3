"""What whole commands cost, against the work that they cannot avoid. Lower is better."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from common import Ratio, agree, python_cost, seconds
from smlentf import extract_features, train
from smlentf.io.cache import cache_folder

_EXTRACT = """
import pathlib, smlentf, sys
for path in pathlib.Path(sys.argv[1]).iterdir():
    smlentf.extract_features(path)
"""


def _empty_store(cache: Path) -> dict[str, str]:
    """An environment whose cache has the compiled kernels, and no features."""
    shutil.copytree(cache_folder("kernels"), cache / "kernels")
    return {**os.environ, "SMLENTF_CACHE": str(cache)}


def features(clips: list[str]) -> Iterator[Ratio]:
    def each(kind: str) -> float:
        extract_features(clips[0], kind=kind)
        return seconds(lambda: [extract_features(clip, kind=kind) for clip in clips])[0] / len(
            clips
        )

    paper, cortical = each("modulations"), each("cortical")
    print(f"  {cortical:.3f} s a clip against {paper:.3f} s")
    yield Ratio("CPU of cortical features (at most)", "the paper's features", cortical / paper, 4)


def tagging(table: str, clips: list[str], scratch: Path) -> Iterator[Ratio]:
    folder, model = scratch / "untagged", scratch / "model"
    folder.mkdir()
    for number, clip in enumerate(clips):
        (folder / f"{number}{Path(clip).suffix}").symlink_to(clip)
    train(table).save(model)
    extract_features(clips[0])  # Compiles the cochlea, if training found its features stored.
    environment = _empty_store(scratch / "cache")
    bare = python_cost("-c", _EXTRACT, folder, env=environment)
    first, again = (
        python_cost("-m", "smlentf", "tag", folder, "--model", model, "--cores", 1, env=environment)
        for _ in range(2)
    )
    print(
        f"  {len(clips)} clips: {first.cpu:.1f} s against {bare.cpu:.1f} s; "
        f"{again.cpu:.1f} s the second time"
    )
    yield Ratio(
        "CPU of tagging a folder (at most)", "extracting its features", first.cpu / bare.cpu, 1.3
    )


def workflow(table: str, scratch: Path) -> Iterator[Ratio]:
    run = "-m", "smlentf", "run", table, "--out", scratch / "run", "--config", "tracks_per_job=100"
    environment = _empty_store(scratch / "workflow-cache")
    whole, idle = (python_cost(*run, cwd=scratch, env=environment) for _ in range(2))
    single = python_cost(Path(__file__).with_name("one_process.py"), table, scratch / "single.json")
    rows = (line.split(",") for line in (scratch / "run/summary.csv").read_text().splitlines()[1:])
    found, expected = (
        {f"{row[0]} {row[1]}": float(row[8]) for row in rows},
        json.loads((scratch / "single.json").read_text()),
    )
    agree(
        all(np.isclose(found[name], f1, atol=1e-6) for name, f1 in expected.items()),
        f"{whole.cpu:.0f} s ({whole.wall:.0f} s by the clock) against {single.cpu:.0f} s; "
        f"a rerun takes {idle.wall:.1f} s",
    )
    yield Ratio(
        "CPU of the batched workflow (at most)",
        "the same in one process",
        whole.cpu / single.cpu,
        2,
    )
