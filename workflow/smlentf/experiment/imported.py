"""Read a table of outside predictions as a system's scores, fold by fold."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Scores
from smlentf.core.settings import Settings
from smlentf.experiment.crossvalidation import unscored
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.scores import NO_K, FoldScores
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


def imported_scores(
    name: str, settings: Settings, datasets: list[Dataset], folds_per_repeat: int
) -> list[FoldScores]:
    """Read one table, and return the scores of each fold. Each repeat has its own dataset."""
    collection = load_collection(settings)
    predictions = Predictions(Path(settings.outside_scores[name]), collection, settings)
    is_reused = len(datasets) > 1 and not (predictions.repeats or collection.has_folds)
    by_id, by_fold = {track.id: track for track in collection.tracks}, []
    caveat = _NO_REPEATS if is_reused else ""
    for repeat, data in enumerate(datasets):
        folds = data.test_fold[data.test_fold >= 0]
        tested = [by_id[track] for track in data.tracks[data.test_fold >= 0]]
        found, named = predictions.scores(tested, repeat), predictions.folds(tested, repeat)
        if named and not len({*zip(named, folds)}) == len({*named}) == len(np.unique(folds)):
            caveat = _OTHER_FOLDS
        by_fold += [
            replace(unscored(data, fold)[0], by_k={NO_K: Scores(found[folds == fold])})
            for fold in range(folds_per_repeat)
        ]
    if caveat:
        log.warning("%s", caveat := f"The predictions of {name} {caveat}")
    return [replace(fold, caveat=caveat) for fold in by_fold]
