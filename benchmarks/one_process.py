"""The default run's features, graphs, embeddings, annotation and metrics, with no workflow.

It leaves out the controls, figures and report, so it flatters itself, not the workflow.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from smlentf.annotation.stage import fit_annotator, predict
from smlentf.arrays import stack, take
from smlentf.collection.dataset import Dataset
from smlentf.collection.folds import identical_files, make_folds
from smlentf.embedding.stage import fit_embedding
from smlentf.evaluation.metrics import fold_metrics
from smlentf.features.stage import extract
from smlentf.graph.labels import build_graph
from smlentf.plan import Plan
from smlentf.settings import resolve
from smlentf.systems import graph_settings


def main(table: str, out: str) -> None:
    plan = Plan(settings := resolve({"collection": table}))
    tracks = plan.collection.tracks
    folds = make_folds(
        plan.collection, settings["folds"], settings["seed"], identical_files(tracks)
    )
    data = Dataset.of(plan.collection, folds.test_fold, folds.groups)
    views = stack([extract(plan.features("modulations"), track.path).views for track in tracks])
    f1 = defaultdict(list)
    for fold in plan.folds:
        train, test = data.split(fold)
        labels, training = data.labels.take(train), take(views, train)
        graph = build_graph(labels.seen()[0].matrix, **graph_settings(settings))
        for system in plan.embeddings.values():
            for k in plan.dimensions(system.name):
                embedding = fit_embedding(system.embedding, training, graph, k)
                state = fit_annotator(system.annotator, training, labels, embedding)
                scores = predict(system.annotator, state, take(views, test))["score"]
                metrics = fold_metrics(
                    scores,
                    data.labels.matrix[test],
                    labels.matrix.mean(axis=0),
                    plan.tags_per_track,
                )
                f1[f"{system.name} {k}"].append(metrics["f1"])
    Path(out).write_text(json.dumps({name: np.mean(values) for name, values in f1.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
