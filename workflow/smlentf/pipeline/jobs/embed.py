"""One system's embedding of one fold's training tracks, at some values of k."""

from pathlib import Path

from smlentf.core.arrays import State, prefixed
from smlentf.core.settings import Settings
from smlentf.experiment.dataset import Dataset
from smlentf.graph.labels import LabelGraph
from smlentf.io.npz import load_arrays, save_arrays
from smlentf.pipeline.jobs.inputs import read_views
from smlentf.systems.fitting import fit_embeddings
from smlentf.systems.system import system


def run(
    *,
    settings: Settings,
    recipe: str,
    feature_sets: list[str],
    fold: int,
    dimensions: list[int],
    dataset: Path,
    features: list[Path],
    graph: Path | None,
    embedding: Path,
) -> None:
    chosen, data = system(recipe, settings, feature_sets), Dataset.load(dataset)
    assert chosen.embedding is not None
    train, _ = data.split(fold)
    views, labels = read_views(chosen, features, data.tracks[train]), data.labels.take(train)
    label_graph = LabelGraph.from_state(load_arrays(graph)) if graph else None
    arrays: State = {}
    states = fit_embeddings(chosen.embedding, views, labels, label_graph, dimensions)
    for k, state in states.items():
        arrays |= prefixed(str(k), state)
    save_arrays(embedding, arrays)
