"""The dataset again, with the folds of another seed."""

from dataclasses import replace
from pathlib import Path

from smlentf.core.group_folds import group_folds
from smlentf.experiment.dataset import Dataset


def run(*, seed: int, keep_folds: bool, dataset: Path, repeated: Path) -> None:
    data = Dataset.load(dataset)
    if not keep_folds:
        data = replace(data, test_fold=group_folds(data.labels.groups, data.folds, seed))
    data.save(repeated)
