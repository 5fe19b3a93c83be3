"""The default run's features, graphs, embeddings, annotation and metrics, with no workflow.

It leaves out the controls, figures and report, so it flatters itself, not the workflow.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from smlentf.core.arrays import stack, take
from smlentf.experiment.crossvalidation import score_fold
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds
from smlentf.experiment.metrics import evaluate_fold
from smlentf.library.analysis import analyse
from smlentf.method.features.modulations import Modulations
from smlentf.method.graph.labels import graph_of
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import parse_pairs, resolve
from smlentf.systems.fitting import fit_embeddings


def main(table: str, out: str, *pairs: str) -> None:
    plan = Plan(settings := resolve({"collection": table, **parse_pairs(pairs)}))
    folds, part = make_folds(plan.collection, settings), Modulations.configured(settings)
    data = Dataset.of(plan.collection, folds.test_fold, folds.groups)
    views = stack([analyse([part], track.path)[0].views for track in plan.collection.tracks])
    f1 = defaultdict(list)
    for fold in plan.folds:
        train, _ = data.split(fold)
        labels = data.labels.take(train)
        graph = graph_of(labels, settings.beta, settings.l1_solver)
        for system in (each for each in plan.systems.values() if each.embedding):
            ks = plan.dimensions(system.name)
            states = fit_embeddings(system.embedding, take(views, train), labels, graph, ks)
            scores = score_fold(system, views, data, fold, states)
            for k in states:
                metrics = evaluate_fold(scores, k, settings.ranking, settings.tags_per_track)
                f1[f"{system.name} {k}"].append(metrics["f1"])
    Path(out).write_text(json.dumps({name: np.mean(values) for name, values in f1.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
