"""Score one test fold with one system, for the workflow and for `train` alike."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, ControlScores, Labels, Scores, State, TestFold, Views, take
from smlentf.core.progress import progress
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.scores import NO_K, FoldScores
from smlentf.method.parts import Annotator, Control
from smlentf.method.ranking import best_thresholds, where_known
from smlentf.systems.fitting import field_by_field, fit_basis, fit_system, held_out_merit, predict
from smlentf.systems.system import System


def unscored(data: Dataset, fold: int) -> tuple[FoldScores, Labels, Labels]:
    """Return a fold that has no scores yet, and the labels of its training and test tracks."""
    train, test = data.split(fold)
    training, testing = data.labels.take(train), data.labels.take(test)
    counts, frequency = training.matrix.sum(axis=0), training.frequency
    tracks, truth = list(data.tracks[test]), testing.matrix
    scores = FoldScores(tracks, data.vocabulary, truth, counts, frequency, {}, (), testing.unknown)
    return scores, training, testing


def thresholds_from(scores: Array, validation: Labels) -> Array:
    """Return the score from which each tag has its best F1 on the validation tracks."""
    return where_known(best_thresholds, scores, validation.matrix, validation.known)


def _score_control(control: Control, data: Dataset, fold: int) -> FoldScores:
    (train, test), (found, labels, _) = data.split(fold), unscored(data, fold)

    def scores_of(rows: Array) -> ControlScores:
        about = data.vocabulary, found.frequency, data.labels.matrix[rows], data.listeners
        return control.scores(TestFold(data.tracks[rows], *about, data.tracks[train], labels))

    if len(rows := data.validation):
        _, _, (first, *_) = scores_of(rows)
        found.thresholds[NO_K] = thresholds_from(first, data.labels.take(rows))
    tracks, truth, (first, *others) = scores_of(test)
    by_k = {NO_K: Scores(first)}
    return replace(found, tracks=list(tracks), truth=truth, by_k=by_k, further_draws=others)


def _scores(annotator: Annotator, state: State, views: Views, labels: Labels) -> Scores:
    """Score some tracks. Their labels serve only as the context of the other fields."""
    scores = predict(annotator, state, views)
    if not labels.context:
        return scores
    return field_by_field(annotator, state, scores, labels.as_context(), labels.context.fields)


def score_fold(
    system: System,
    views: Views,
    data: Dataset,
    fold: int,
    embeddings: Mapping[int, State],
    degraded: Views | None = None,
) -> FoldScores:
    """Score a fold at each k, and choose among several values of k without its test tracks.

    `views` has a row for each track of `data`. `embeddings` has that of this fold's training
    tracks at each k, if the system has one. `degraded` replaces the test tracks' features.
    """
    (train, test), data = data.split(fold), data if system.settings.context else data.by_sound()
    found, labels, tested = unscored(data, fold)
    if not len(test):  # Skipped tracks or copies have left fewer folds than were planned.
        return replace(found, by_k={NO_K: Scores(np.empty(found.truth.shape))})
    if isinstance(system.annotator, Control):
        return _score_control(system.annotator, data, fold)
    training, testing, rows = take(views, train), degraded or take(views, test), data.validation
    validation = (take(views, rows), data.labels.take(rows)) if len(rows) else None
    del views  # A job's only reference to a table that may be gigabytes.
    merits = {}
    for k, embedding in (embeddings or {NO_K: {}}).items():
        state = fit_system(system, training, labels, embedding.get("basis"), validation)
        found.by_k[k] = _scores(system.annotator, state, testing, tested)
        if validation:
            held_out = _scores(system.annotator, state, *validation).score
            found.thresholds[k] = thresholds_from(held_out, validation[1])
        if len(embeddings) > 1 and "merit" in embedding and not validation:
            merits[k] = float(embedding["merit"])  # It is from a fit without the held-out tracks.
        elif len(embeddings) > 1:
            merits[k] = held_out_merit(system, training, labels, state, validation)
    return replace(found, chosen_k=max(merits, key=merits.__getitem__, default=NO_K))


class Fitted(NamedTuple):
    by_sound: FoldScores
    state: State
    training: Labels
    tested: Labels


def cross_validate(system: System, views: Views, data: Dataset, k: int) -> Iterator[Fitted]:
    """Every fold, one after another, at one k."""
    for fold in progress(range(data.folds), data.folds, "held-out folds"):
        train, test = data.split(fold)
        found, labels, tested = unscored(data, fold)
        training = take(views, train)
        state = fit_system(system, training, labels, fit_basis(system, training, labels, k))
        found.by_k[k] = predict(system.annotator, state, take(views, test))
        yield Fitted(found, state, labels, tested)
