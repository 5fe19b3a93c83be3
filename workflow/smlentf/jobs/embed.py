from pathlib import Path
from typing import Any

from smlentf.arrays import load_arrays, save_arrays
from smlentf.collection.dataset import Dataset
from smlentf.embedding.stage import fit_embedding
from smlentf.features.store import read_features
from smlentf.graph.labels import LabelGraph
from smlentf.steps import Step


def run(
    *,
    step: list[Any],
    fold: int,
    k: int,
    dataset: Path,
    features: Path,
    graph: Path | None,
    embedding: Path,
) -> None:
    data = Dataset.load(dataset)
    views = read_features(features, data.tracks[data.split(fold)[0]])
    label_graph = LabelGraph.from_state(load_arrays(graph)) if graph else None
    save_arrays(embedding, fit_embedding(Step(*step), views, label_graph, k))
