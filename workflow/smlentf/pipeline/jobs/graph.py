"""The label graphs of one fold's training tracks."""

from pathlib import Path

from smlentf.core.settings import L1Solver
from smlentf.experiment.dataset import Dataset
from smlentf.graph.labels import graph_of
from smlentf.io.npz import save_arrays


def run(*, fold: int, beta: float, l1_solver: L1Solver, dataset: Path, graph: Path) -> None:
    data = Dataset.load(dataset)
    labels = data.labels.take(data.split(fold)[0])
    save_arrays(graph, graph_of(labels, beta, l1_solver).to_state())
