"""Write results/scale.csv: one fold's real jobs, and training, on synthetic features."""

import common  # isort: skip

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import seeded
import smlentf
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import draw_folds
from smlentf.experiment.scores import FoldScores
from smlentf.library.library import load_collection
from smlentf.library.parquet import write_features
from smlentf.library.tables.escaping import write_csv
from smlentf.method.ranking import roc_auc
from smlentf.systems.configure import resolve

_SCRIPTS = common.TOP / "workflow/scripts"
_AS_SNAKEMAKE = """
import json, sys, types
from snakemake.iocontainers import Namedlist
given = json.load(sys.stdin)
lists = {name: Namedlist(fromdict=values) for name, values in given.items() if name != "config"}
snakemake = types.SimpleNamespace(config=given["config"], log=["logs/job.log"], **lists)
sys.path.append(sys.argv[1])
__import__(sys.argv[2])
"""
_K = common.sized(150, 4)
_TRAIN = """
from smlentf.library.library import load_collection
from smlentf.library.parquet import read_features
from smlentf.systems.configure import resolve
from smlentf.systems.system import system
from smlentf.tagging.model.train import fit_model
collection = load_collection(settings := resolve({"collection": "large.csv"}))
views = read_features("large.parquet", [track.id for track in collection.tracks])
fit_model(system("cortical", settings), collection, views, settings).model.save("large")
"""


def _job(folder: Path, script: str, settings: Settings, **parts: dict[str, Any]) -> common.Cost:
    """Time a script of the workflow, given what Snakemake would give it."""
    config = {"settings": settings, "paths": {}, "prefix": "", "folds_per_repeat": 10}
    (folder / "logs").mkdir(exist_ok=True)
    given = msgspec.json.encode({"config": config, **parts}).decode()
    return common.python_cost("-c", _AS_SNAKEMAKE, _SCRIPTS, script, input=given, cwd=folder)


def _one_fold(collection: Collection, folder: Path, exact_too: bool) -> Iterator[tuple[Any, ...]]:
    folds = draw_folds(collection, 10, 0, [])
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    data.save(folder / "data")
    write_features(folder / "modulations", data.tracks, seeded.modulations(data.labels.matrix))
    write_features(folder / "cortical", data.tracks, seeded.cortical(data.labels.matrix))
    train, test = data.split(0)
    tag_sets = len(np.unique(data.labels.matrix[train], axis=0))
    sizes = len(data.tracks), len(train), len(test), tag_sets

    def job(
        stage: str, script: str, settings: Settings, output: str, **parts: Any
    ) -> tuple[Any, ...]:
        parts["input"]["dataset"], parts["wildcards"]["fold"] = "data", "0"
        parts["params"]["sample"] = []
        cost, area = _job(folder, script, settings, output={"file": output}, **parts), None
        if script == "annotate":
            scores = FoldScores.load(folder / output)
            area = float(np.nanmean(roc_auc(next(iter(scores.by_k.values())).score, scores.truth)))
        return stage, *sizes, round(cost.cpu, 1), round(cost.megabytes), area

    def annotation(
        stage: str, system: str, features: str, ks: list[int], **given: Any
    ) -> tuple[Any, ...]:
        files = {"features": [features], "embeddings": ["basis"] if ks else [], "degraded": []}
        parts = {"input": files, "wildcards": {"system": system}, "params": {"dimensions": ks}}
        return job(stage, "annotate", resolve(given), "scores", **parts)

    yield job("graph", "graph", resolve({}), "graph", input={}, wildcards={"graph": ""}, params={})
    files = {"features": ["modulations"], "graph": ["graph"]}
    params = {"part": "smlentf", "feature_sets": ["modulations"], "dimensions": [_K]}
    parts = {"input": files, "wildcards": {"embedding": ""}, "params": params}
    yield job("smlentf", "embed", resolve({}), "basis", **parts)
    yield annotation("annotation", "smlentf", "modulations", [_K])
    yield annotation("cortical", "cortical", "cortical", [])
    if exact_too:
        yield annotation(
            "cortical, exact kernel", "cortical", "cortical", [], kernel_landmarks=20_000
        )


def _training(size: int, folder: Path) -> tuple[Any, ...]:
    """What `smlentf train` does once it has the features: the model and its held-out quality."""
    collection = seeded.collection(size)
    rows = [(track.id, track.artist, ";".join(sorted(track.tags))) for track in collection.tracks]
    write_csv(folder / "large.csv", [("track", "artist", "tags"), *rows])
    tags = np.array([[tag in t.tags for tag in collection.vocabulary] for t in collection.tracks])
    write_features(folder / "large.parquet", [row[0] for row in rows], seeded.cortical(tags))
    cost = common.python_cost("-c", _TRAIN, cwd=folder)
    area = np.mean([tag.roc_auc for tag in smlentf.load_model(folder / "large").header.quality])
    return "train", size, size, None, None, round(cost.cpu, 1), round(cost.megabytes), area


def _dry_run(collection: Collection, folder: Path) -> tuple[Any, ...]:
    rows = [
        (f"{number}.mp3", track.artist, ";".join(track.tags))
        for number, track in enumerate(collection.tracks)
    ]
    for path, *_ in rows:
        (folder / path).touch()
    write_csv(folder / "tracks.csv", [("path", "artist", "tags"), *rows])
    cost = common.python_cost(
        "-m",
        "smlentf",
        "run",
        "tracks.csv",
        "--config",
        "systems=smlentf,mle,cortical,random,upper-bound",
        "--",
        "--dry-run",
        cwd=folder,
    )
    return "dry run", len(rows), None, None, None, round(cost.wall, 1), round(cost.megabytes), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", help="a table of real tags; it needs no audio")
    parser.add_argument("--sizes", nargs="+", type=int, default=[3000, 10_000, 32_136])
    parser.add_argument("--training", type=int, default=100_000, help="tracks, with seeded tags")
    parser.add_argument("--out", default=common.TOP / "results/scale.csv")
    options = parser.parse_args()
    whole = (
        load_collection(resolve({"collection": options.collection}))
        if options.collection
        else seeded.collection(max(options.sizes))
    )
    order = np.random.default_rng(0).permutation(len(whole.tracks))
    rows = [("stage", "tracks", "training", "test", "tag_sets", "seconds", "megabytes", "roc_auc")]
    with tempfile.TemporaryDirectory() as scratch:
        if not common.IS_TINY:  # This run compiles the kernels, so that no time below does.
            small = replace(whole, tracks=whole.tracks[:: 1 + len(whole.tracks) // 300])
            list(_one_fold(small, Path(scratch), False))
        for size in options.sizes:
            part = replace(whole, tracks=[whole.tracks[row] for row in np.sort(order[:size])])
            for row in _one_fold(part, Path(scratch), exact_too=4500 < size <= 10_000):
                print(*row, sep="\t", flush=True)
                rows.append(row)
        rows.append(_dry_run(whole, Path(scratch)))
        print(*rows[-1], sep="\t", flush=True)
        rows.append(_training(options.training, Path(scratch)))
        print(*rows[-1], sep="\t")
    write_csv(options.out, rows)


if __name__ == "__main__":
    main()
