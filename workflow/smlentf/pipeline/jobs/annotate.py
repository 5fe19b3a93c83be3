"""One system's scores for one test fold, at every k."""

from pathlib import Path

from smlentf.core.settings import Settings
from smlentf.experiment.crossvalidation import score_fold
from smlentf.experiment.dataset import Dataset
from smlentf.pipeline.jobs.inputs import read_embeddings, read_views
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
    embeddings: list[Path],
    scores: Path,
) -> None:
    chosen, data = system(recipe, settings, feature_sets), Dataset.load(dataset)
    states = read_embeddings(embeddings, dimensions)
    score_fold(chosen, read_views(chosen, features, data.tracks), data, fold, states).save(scores)
