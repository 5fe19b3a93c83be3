"""Fit a system to a whole collection, and measure it on held-out folds."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from smlentf import __version__
from smlentf.annotation.scores import FoldScores
from smlentf.annotation.stage import fit_annotator, predict
from smlentf.arrays import Labels, State, Views, take
from smlentf.collection.dataset import Dataset
from smlentf.collection.folds import identical_files, make_folds
from smlentf.collection.tracks import Collection
from smlentf.embedding.stage import fit_embedding
from smlentf.evaluation.metrics import tag_metrics
from smlentf.graph.labels import build_graph
from smlentf.progress import progress
from smlentf.selection import model_dimension
from smlentf.settings import TAGS_PER_TRACK, Settings
from smlentf.systems import System
from smlentf.tagging.model import QUALITY_METRICS, TABLE_SETTINGS, Model

log = logging.getLogger(__name__)


def fit_system(system: System, views: Views, labels: Labels, k: int) -> State:
    """The workflow's graph, embed and annotate jobs, one after another."""
    graph = build_graph(labels.seen()[0].matrix, **system.graph) if system.graph else None
    embedding = fit_embedding(system.embedding, views, graph, k) if system.embedding else None
    return fit_annotator(system.annotator, views, labels, embedding)


def held_out_scores(system: System, views: Views, data: Dataset, fold: int, k: int) -> FoldScores:
    train, test = data.split(fold)
    labels = data.labels.take(train)
    scores = predict(
        system.annotator, fit_system(system, take(views, train), labels, k), take(views, test)
    )
    return FoldScores(
        list(data.tracks[test]),
        data.vocabulary,
        data.labels.matrix[test],
        labels.matrix.sum(axis=0),
        len(train),
        {k: scores},
    )


def _quality(held_out: list[FoldScores], k: int, usual_tags: int) -> list[dict[str, Any]]:
    metrics = tag_metrics(held_out, k, "likely", usual_tags)
    return [
        {
            "tag": tag,
            "tracks": int(metrics["tracks"][at]),
            **{
                name: None if np.isnan(value := metrics[name][at]) else round(float(value), 4)
                for name in QUALITY_METRICS
            },
        }
        for at, tag in enumerate(metrics["tag"])
    ]


def _usual_tags(labels: Labels, settings: Settings) -> int:
    """As many as the user's own tracks have, unless the user has said otherwise."""
    typical = max(1, round(float(labels.matrix.sum(axis=1).mean())))
    return settings["tags_per_track"] or min(TAGS_PER_TRACK, typical)


def train_model(
    system: System, collection: Collection, views: Views, settings: Settings
) -> tuple[Model, list[FoldScores]]:
    """The model, and its out-of-fold scores. `views` has a row for each track."""
    folds = make_folds(
        collection, settings["folds"], settings["seed"], identical_files(collection.tracks)
    )
    for note in folds.notes:
        log.warning("%s", note)
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    k, usual = (
        model_dimension(system, folds.fewest_training, settings),
        _usual_tags(data.labels, settings),
    )
    with threadpool_limits(1):  # As in the workflow, so that the numbers are the same.
        held_out = [
            held_out_scores(system, views, data, fold, k)
            for fold in progress(range(folds.count), folds.count, "held-out folds")
        ]
        state = fit_system(system, views, data.labels, k)
    used = {
        "lambda" if key == "label_weight" else key for step in system.steps for key in step.settings
    }
    used |= {*(system.graph or ()), *TABLE_SETTINGS}
    header = {
        "system": system.name,
        "k": k,
        "settings": {key: settings[key] for key in sorted(used)},
        "vocabulary": data.vocabulary,
        "views": {name: list(view.shape[1:]) for name, view in views.items()},
        "tracks": [[track.id, track.artist, track.title] for track in collection.tracks],
        "probabilities": "probability" in held_out[0].by_k[k],
        "usual_tags": usual,
        "quality": _quality(held_out, k, usual),
        "provenance": {
            "smlentf": __version__,
            "numpy": np.__version__,
            "table": Path(collection.source).name,
            "folds": folds.count,
            "seed": settings["seed"],
        },
    }
    return Model(system, state, data.labels.matrix, header), held_out
