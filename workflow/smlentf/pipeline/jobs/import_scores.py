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
_NO_REPEATS = (
    "have no column `repeat`, so the same ones serve for every repeat. That is right only for a "
    "tagger that was not trained on this collection."
)
_OTHER_FOLDS = (
    "were made on other folds than those of folds.csv, so their comparisons do not hold. Train "
    "that tagger again on the present folds."
)


def run(*, settings: Settings, name: str, datasets: list[Path], scores: list[Path]) -> None:
    """Read one table. `datasets` has a file for each repeat, and `scores` one for each fold."""
    collection = load_collection(settings)
    predictions = Predictions(Path(settings.outside_scores[name]), collection, settings)
    is_reused = len(datasets) > 1 and not (predictions.repeats or collection.has_folds)
    by_id, by_fold = {track.id: track for track in collection.tracks}, []
    caveat = _NO_REPEATS if is_reused else ""
    for repeat, data in enumerate(map(Dataset.load, datasets)):
        folds = data.test_fold[data.test_fold >= 0]
        tested = [by_id[track] for track in data.tracks[data.test_fold >= 0]]
        found, named = predictions.scores(tested, repeat), predictions.folds(tested, repeat)
        if named and not len({*zip(named, folds)}) == len({*named}) == len(np.unique(folds)):
            caveat = _OTHER_FOLDS
        by_fold += [
            replace(unscored(data, fold)[0], by_k={NO_K: Scores(found[folds == fold])})
            for fold in range(len(scores) // len(datasets))
        ]
    if caveat:
        log.warning("%s", caveat := f"The predictions of {name} {caveat}")
    for fold, path in zip(by_fold, scores):
        replace(fold, caveat=caveat).save(path)
