"""Score one test fold with one system, for the workflow and for `train` alike."""

from collections.abc import Mapping

import numpy as np

from smlentf.core.arrays import Array, Question, Scores, Views, take
from smlentf.core.progress import progress
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.scores import NO_K, FoldScores
from smlentf.systems.fitting import fit_basis, fit_system, predict
from smlentf.systems.parts import Control
from smlentf.systems.system import System


def score_fold(
    system: System, views: Views, data: Dataset, fold: int, bases: Mapping[int, Array | None]
) -> FoldScores:
    """`views` has a row for each track of `data`.

    `bases` has the embedding of this fold's training tracks at each k, or {NO_K: None}.
    """
    train, test = data.split(fold)
    labels, tracks, truth = data.labels.take(train), data.tracks[test], data.labels.matrix[test]
    further_draws: list[Array] = []
    if not len(test):  # Skipped tracks or copies have left fewer folds than were planned.
        by_k = {NO_K: Scores(np.empty(truth.shape))}
    elif isinstance(system.annotator, Control):
        frequency = labels.matrix.mean(axis=0)
        question = Question(tracks, data.vocabulary, frequency, truth, data.answers)
        tracks, truth, (first, *further_draws) = system.annotator.answer(question)
        by_k = {NO_K: Scores(first)}
    else:
        training, testing = take(views, train), take(views, test)
        del views  # A job's only reference to a table that may be gigabytes.
        by_k = {
            k: predict(system.annotator, fit_system(system, training, labels, basis), testing)
            for k, basis in bases.items()
        }
    counts = labels.matrix.sum(axis=0)
    return FoldScores(list(tracks), data.vocabulary, truth, counts, len(train), by_k, further_draws)


def cross_validate(system: System, views: Views, data: Dataset, k: int) -> list[FoldScores]:
    """Every fold, one after another, at one k."""
    scored = []
    for fold in progress(range(data.folds), data.folds, "held-out folds"):
        basis = None
        if system.embedding:
            train, _ = data.split(fold)
            basis = fit_basis(system, take(views, train), data.labels.take(train), k)
        scored.append(score_fold(system, views, data, fold, {k: basis}))
    return scored
