"""What whole commands cost, start-up included, against the work that they cannot avoid."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

import peers
import seeded
from common import IS_TINY, Cost, Ratio, agree, cost, python_cost, seconds, sized
from smlentf import extract_features
from smlentf.audio.sound import open_audio
from smlentf.core.cache import cache_folder
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds
from smlentf.method.features.pretrained import mel_patch, networks
from smlentf.method.features.weights import weights_file
from smlentf.systems.configure import resolve
from smlentf.systems.fitting import fit_system
from smlentf.systems.system import system
from smlentf.tagging.model.train import fit_model

_LIBRARY = sized(150, 2)  # Tracks.
_RUN = sized((), ("folds=2", "dimensions=4", "systems=smlentf,mle"))


def empty_store(scratch: Path) -> dict[str, str]:
    """Return an environment whose cache has the kernels and the networks, and no features."""
    cache = mkdtemp(dir=scratch)
    weights_file(None)
    for name in ("kernels", "weights"):
        shutil.copytree(cache_folder(name), Path(cache, name))
    return {**os.environ, "SMLENTF_CACHE": cache}


def tag(paths: list[str], model: Path, *options: Any, cores: int = 1) -> Cost:
    words = "-m", "smlentf", "tag", *paths, "--model", model, "--cores", cores, *options
    return python_cost(*words, env=empty_store(model.parent))


def features(clips: list[str]) -> Iterator[Ratio]:
    def each(kind: str) -> float:
        extract_features(clips[0], kind=kind)
        total, _ = seconds(lambda: [extract_features(clip, kind=kind) for clip in clips])
        return total / len(clips)

    paper, cortical = each("modulations"), each("cortical")
    print(f"  {cortical:.3f} s a clip against {paper:.3f} s")
    name = "CPU of cortical features (at most)"
    yield Ratio(name, "the paper's features", cortical / paper, 1.25, better="lower")


def pretrained(clips: list[str], scratch: Path) -> Iterator[Ratio]:
    patches, file = [], weights_file(None)
    for clip in clips:
        with open_audio(clip, 4) as audio:
            patches.append(mel_patch(audio.read(0, 186 * 256 + 512) * np.float32(audio.level)))
    np.save(scratch / "patches.npy", patches)
    if IS_TINY:
        return
    python = peers.python_with("onnx", "onnx==1.19.1", "onnxruntime==1.23.2")
    script = Path(__file__).with_name("musicnn_onnx.py")
    cost(python, script, file, scratch / "patches.npy", scratch / "onnx.npz")
    theirs, both = np.load(scratch / "onnx.npz"), networks(file).values()
    own, tags = seconds(lambda: [[each(patch)[1] for each in both] for patch in patches], 3)
    difference = np.abs(theirs["tags"] - tags).max()
    times = f"{own:.2f} s against {theirs['seconds']:.2f} s"
    agree(difference < 1e-3, f"{times}; the probabilities differ by at most {difference:.0e}")
    yield Ratio("the networks, times faster", "ONNX Runtime", float(theirs["seconds"]) / own, 1, 2)


def _library(whole: list[str], folder: Path) -> list[str]:
    """Each copy of a track starts a second later, or the store would analyse only one of them."""
    folder.mkdir()
    paths = [str(folder / f"{number}.mp3") for number in range(_LIBRARY)]
    for number, path in enumerate(paths):
        start, which = divmod(number, len(whole))
        words = "-v", "error", "-ss", start, "-i", whole[which], "-vn", "-c", "copy", path
        cost(peers.ffmpeg(), "-nostdin", *words)
    return paths


def two_cores(whole: list[str], model: Path) -> Iterator[Ratio]:
    if len(os.sched_getaffinity(0)) < 2:
        print("  There is only one core, so two cannot be measured.")
        return
    paths = _library(whole, model.parent / "library")
    turns = [[tag(paths, model, cores=cores) for cores in (1, 2)] for _ in range(sized(2, 1))]
    one, two = (min(runs, key=lambda run: run.wall) for runs in zip(*turns))
    print(
        f"  {len(paths)} tracks: {two.wall:.1f} s by the clock against {one.wall:.1f} s; "
        f"{two.cpu / two.wall:.2f} cores were busy, "
        f"for {two.cpu:.1f} s of CPU against {one.cpu:.1f} s"
    )
    # Any gain past that of the busy cores can only be the machine's speed changing between runs.
    gain = min(one.wall / two.wall, two.cpu / two.wall / min(one.cpu / one.wall, 1), 2)
    yield Ratio("throughput of tagging on two cores", "one core", gain, 1.8)


def _training(size: int, tags: int = 50) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Return one fit, and the whole of training with held-out quality, on synthetic features."""
    collection = seeded.collection(size, tags)
    settings = resolve({"collection": "seeded.csv"})  # With none, the demo's preset sets `folds`.
    folds, chosen = make_folds(collection, settings), system("cortical", settings)
    labels = Dataset.of(collection, folds.test_fold, folds.groups).labels
    views = seeded.cortical(labels.matrix)
    return (
        lambda: fit_system(chosen, views, labels, None),
        lambda: fit_model(chosen, collection, views, settings),
    )


def training() -> Iterator[Ratio]:
    _training(100)[1]()  # The libraries are loaded before anything is timed.
    for size, most in sized({400: 3, 1000: 3, 10_000: 3, 30_000: 2.5}, {60: 3}).items():
        one, whole = (seconds(work, 3 if size <= 1000 else 1)[0] for work in _training(size))
        print(f"  {whole:.1f} s against {one:.1f} s")
        name = f"CPU of training on {size:,} tracks, with held-out quality (at most)"
        yield Ratio(name, "one fit", whole / one, most, 1.5, "lower")
    few, many = (seconds(_training(500, tags)[1])[0] for tags in sized((300, 3000), (3, 9)))
    print(f"  {many:.1f} s against {few:.1f} s")
    name = "CPU of training 3,000 tags on 500 tracks (at most)"
    yield Ratio(name, "300 tags", many / few, 20, 10, "lower")


def workflow(table: str, scratch: Path) -> Iterator[Ratio]:
    settings = (word for pair in _RUN for word in ("--config", pair))
    run, environment = (
        ("-m", "smlentf", "run", table, "--out", "run", *settings),
        empty_store(scratch),
    )
    whole, idle = (python_cost(*run, cwd=scratch, env=environment) for _ in range(2))
    script = Path(__file__).with_name("one_process.py")
    single = python_cost(script, table, scratch / "single.json", *_RUN)
    rows = (line.split(",") for line in (scratch / "run/summary.csv").read_text().splitlines()[1:])
    found = {f"{row[0]} {row[1]}": float(row[8]) for row in rows}
    expected = json.loads((scratch / "single.json").read_text())
    agree(
        all(np.isclose(found[name], f1, atol=1e-6) for name, f1 in expected.items()),
        f"{whole.cpu:.0f} s ({whole.wall:.0f} s by the clock) against {single.cpu:.0f} s; "
        f"a rerun takes {idle.wall:.1f} s",
    )
    name = "CPU of the default run (at most)"
    yield Ratio(name, "the same in one process", whole.cpu / single.cpu, 1.6, 1.3, "lower")
