from pathlib import Path
from typing import Any

from smlentf.arrays import save_arrays
from smlentf.collection.dataset import Dataset
from smlentf.graph.labels import build_graph


def run(*, fold: int, settings: dict[str, Any], dataset: Path, graph: Path) -> None:
    data = Dataset.load(dataset)
    labels, _ = data.labels.take(data.split(fold)[0]).seen()
    save_arrays(graph, build_graph(labels.matrix, **settings).to_state())
