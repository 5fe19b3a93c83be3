"""Store a table of outside predictions as a system's scores, fold by fold."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Scores
from smlentf.core.settings import Settings
from smlentf.experiment.crossvalidation import unscored
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.scores import NO_K
from smlentf.io.tables.predictions import Predictions
from smlentf.library.library import load_collection

log = logging.getLogger(__name__)


def run(*, settings: Settings, name: str, datasets: list[Path], scores: list[Path]) -> None:
    """Read one table. `datasets` has a file for each repeat, and `scores` one for each fold."""
    collection = load_collection(settings)
    table = Path(settings.outside_scores[name])
    predictions = Predictions(table, collection.folder, settings.path_prefixes)
    if len(datasets) > 1 and not predictions.repeats and not collection.has_folds:
        log.warning(
            "%s has no column `repeat`, so the same predictions serve for every repeat. That is "
            "right only for a tagger that was not trained on this collection.",
            table,
        )
    by_id, folds_per_repeat = {t.id: t for t in collection.tracks}, len(scores) // len(datasets)
    for repeat, data in enumerate(map(Dataset.load, datasets)):
        folds = data.test_fold[data.test_fold >= 0]
        tested = [by_id[track] for track in data.tracks[data.test_fold >= 0]]
        found = predictions.scores(tested, data.vocabulary, repeat)
        named = predictions.folds(tested, repeat)
        if named and not len({*zip(named, folds)}) == len({*named}) == len(np.unique(folds)):
            log.warning(
                "%s: its folds in repeat %d are not those of folds.csv, so the paired intervals "
                "do not hold. Train it again on the present folds.",
                *(table, repeat),
            )
        for fold in range(folds_per_repeat):
            own = replace(unscored(data, fold)[0], by_k={NO_K: Scores(found[folds == fold])})
            own.save(scores[repeat * folds_per_repeat + fold])
