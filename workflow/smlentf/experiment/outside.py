"""Measure a table of outside predictions against a collection's tags, with no run."""

import logging
from pathlib import Path

import numpy as np

from smlentf.core.errors import SmlentfError
from smlentf.core.labelling import context_of
from smlentf.core.settings import Settings
from smlentf.datasets.prepare import prepared
from smlentf.experiment.estimates import (
    Estimate,
    Evaluation,
    estimates,
    rows_by_artist,
    tag_results,
)
from smlentf.experiment.scores import NO_K
from smlentf.io.tables.predictions import Predictions
from smlentf.library.library import load_collection

log = logging.getLogger(__name__)


def evaluate_predictions(table: Path, settings: Settings) -> Evaluation:
    """Measure all the tracks as one test set, or a split's test part. Repeats are averaged."""
    collection = load_collection(settings := prepared(settings))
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
