"""Read a table of outside predictions as a system's scores, or measure it with no run."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Scores, context_of
from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.experiment.crossvalidation import thresholds_from, unscored
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.estimates import (
    Estimate,
    Evaluation,
    estimates,
    rows_by_artist,
    tag_results,
)
from smlentf.experiment.scores import NO_K, FoldScores
from smlentf.experiment.transfer import load_compared
from smlentf.library.collections.download import prepared
from smlentf.library.tables.numbers import Predictions

log = logging.getLogger(__name__)
_NO_REPEATS = (
    "have no column `repeat`, so the same ones serve for every repeat. That is right only for a "
    "tagger that was not trained on this collection."
)
_OTHER_FOLDS = (
    "were made on other folds than those of folds.csv, so their comparisons do not hold. Train "
    "that tagger again on the present folds."
)


def evaluate_predictions(table: Path, settings: Settings) -> Evaluation:
    """Measure all the tracks as one test set, or a split's test part. Repeats are averaged."""
    collection = load_compared(settings := prepared(settings))
    for note in collection.notes:
        log.warning("%s", note)
    tested = training = collection.tracks
    if collection.has_split:
        tested, training = (
            [track for track in collection.tracks if track.fold == part]
            for part in ("test", "train")
        )
        if not tested:
            raise SmlentfError(f"{collection.source}: `split` names no test track; correct it.")
        log.info("Only the %d test tracks of the split are measured.", len(tested))
    tags, fields, top = collection.vocabulary, collection.tag_fields, settings.tags_per_track
    _, _, truth, known = context_of(tested, tags, fields)
    _, _, had, asked = context_of(training or tested, tags, fields)
    frequency, artists = had.sum(axis=0) / np.maximum(asked.sum(axis=0), 1), rows_by_artist(tested)
    predictions = Predictions(table, collection, settings)
    draws = [predictions.scores(tested, repeat) for repeat in predictions.repeats or [0]]
    each = [estimates(draw, truth, known, frequency, top, artists, settings.seed) for draw in draws]
    return Evaluation(
        system=table.stem,
        k=NO_K,
        tracks=len(tested),
        artists=len(artists),
        tags_per_track=top,
        metrics={
            name: Estimate(*np.mean([found[name] for found in each], axis=0).tolist())
            for name in each[0]
        },
        tags=tag_results(tags, draws, truth, known),
    )


def imported_scores(
    name: str, settings: Settings, datasets: list[Dataset], folds_per_repeat: int
) -> list[FoldScores]:
    """Read one table, and return the scores of each fold. Each repeat has its own dataset."""
    collection = load_compared(settings)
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
        validation, thresholds = [by_id[track] for track in data.tracks[data.validation]], {}
        if predictions.has_any(validation, repeat):
            held_out = predictions.scores(validation, repeat)
            thresholds[NO_K] = thresholds_from(held_out, data.labels.take(data.validation))
        for fold in range(folds_per_repeat):
            by_k = {NO_K: Scores(found[folds == fold])}
            by_fold.append(replace(unscored(data, fold)[0], by_k=by_k, thresholds=thresholds))
    if caveat:
        log.warning("%s", caveat := f"The predictions of {name} {caveat}")
    return [replace(fold, caveat=caveat) for fold in by_fold]
