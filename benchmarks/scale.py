"""Write results/scale.csv: one fold's real jobs, on synthetic features that depend on the tags."""

import common  # isort: skip

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import smlentf
from smlentf.core.arrays import Array, Views, flat, unit_rows
from smlentf.core.ranking import roc_auc
from smlentf.core.tracks import Collection, Track
from smlentf.datasets.sources import load_collection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import draw_folds
from smlentf.experiment.scores import FoldScores
from smlentf.io.feature_tables import write_features
from smlentf.io.tables.escaping import write_csv
from smlentf.pipeline import handover
from smlentf.pipeline.plan import spec
from smlentf.systems.configure import resolve

_ENTRY = Path(smlentf.__file__).parent / "pipeline/jobs/__main__.py"
_K, _CAUSES = 150, 200


def _seeded_collection() -> Collection:
    random, names = np.random.default_rng(0), [f"tag{number}" for number in range(50)]
    shares = np.arange(1, 51) ** -1.2
    tracks = []
    for number in range(32_000):
        tags = random.choice(
            names, 1 + random.poisson(1.6), replace=False, p=shares / shares.sum()
        ).tolist()
        tracks.append(
            Track(
                f"{number:05}",
                "",
                frozenset(tags),
                dict.fromkeys(tags, 1.0),
                f"artist{number // 15}",
            )
        )
    return Collection("seeded tags", tracks, names)


def _features(tags: Array) -> tuple[Views, Views]:
    """Both feature sets, at their real sizes, from hidden causes that the tags push on."""
    random = np.random.default_rng(1)
    causes = np.exp(
        0.5 * random.normal(size=(len(tags), _CAUSES))
        + 0.1 * tags @ random.normal(size=(tags.shape[1], _CAUSES))
    )
    bumps = [
        np.exp(-(((np.arange(size)[:, None] - random.uniform(0, size, _CAUSES)) / width) ** 2))
        for size, width in ((96, 2), (8, 1))
    ]
    tensor = np.einsum("tc,ic,jc->tij", causes, *bumps, optimize=True) * random.uniform(
        0.95, 1.05, (len(tags), 96, 8)
    )
    sizes = smlentf.extract_features(random.normal(size=64_000), 16_000)
    cortical = {
        name: (
            causes @ random.normal(size=(_CAUSES, view.size))
            + 5 * random.normal(size=(len(tags), view.size))
        ).astype(np.float32)
        for name, view in sizes.items()
    }
    return {
        "modulations": unit_rows(flat(tensor)).reshape(tensor.shape).astype(np.float32)
    }, cortical


def _one_fold(collection: Collection, folder: Path, exact_too: bool) -> Iterator[tuple[Any, ...]]:
    folds = draw_folds(collection, 10, 0, [])
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    data.save(folder / "data")
    for name, views in zip(("modulations", "cortical"), _features(data.labels.matrix)):
        write_features(folder / name, data.tracks, views)
    train, test = data.split(0)
    sizes = (
        len(data.tracks),
        len(train),
        len(test),
        len(np.unique(data.labels.matrix[train], axis=0)),
    )

    def job(stage: str, module: str, files: str, **arguments: Any) -> tuple[Any, ...]:
        words = f"{module} --log log --dataset data {files}".split()
        cost = common.python_cost(
            "-P", _ENTRY, *words, input=spec(module, fold=0, **arguments), cwd=folder
        )
        area = None
        if module == "annotate":
            scores = FoldScores.load(folder / "scores")
            area = float(np.nanmean(roc_auc(next(iter(scores.by_k.values())).score, scores.truth)))
        return stage, *sizes, round(cost.cpu, 1), round(cost.megabytes), area

    handover.publish(paper := resolve({"results": folder}))
    yield job("graph", "graph", "--graph graph", **paper.pick("beta", "l1_solver"))
    yield job(
        "smlentf",
        "embed",
        "--features modulations --graph graph --embedding basis",
        name="smlentf",
        k=_K,
    )
    yield job(
        "annotation",
        "annotate",
        "--features modulations --embeddings basis --scores scores",
        name="smlentf",
        dimensions=[_K],
    )
    for stage, settings in [
        ("cortical", {}),
        ("cortical, exact kernel", {"kernel_landmarks": 20_000}),
    ][: 1 + exact_too]:
        handover.publish(resolve({"results": folder, **settings}))
        yield job(
            stage,
            "annotate",
            "--features cortical --embeddings --scores scores",
            name="cortical",
            dimensions=[],
        )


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
    options = parser.parse_args()
    whole = (
        load_collection(resolve({"collection": options.collection}))
        if options.collection
        else _seeded_collection()
    )
    order = np.random.default_rng(0).permutation(len(whole.tracks))
    rows = [("stage", "tracks", "training", "test", "tag_sets", "seconds", "megabytes", "roc_auc")]
    with tempfile.TemporaryDirectory() as scratch:
        small = replace(whole, tracks=whole.tracks[:: len(whole.tracks) // 300])
        list(_one_fold(small, Path(scratch), False))  # So that no time below is the compiler's.
        for size in options.sizes:
            part = replace(whole, tracks=[whole.tracks[row] for row in np.sort(order[:size])])
            for row in _one_fold(part, Path(scratch), exact_too=4500 < size <= 10_000):
                print(*row, sep="\t", flush=True)
                rows.append(row)
        rows.append(_dry_run(whole, Path(scratch)))
        print(*rows[-1], sep="\t")
    write_csv(common.TOP / "results/scale.csv", rows)


if __name__ == "__main__":
    main()
