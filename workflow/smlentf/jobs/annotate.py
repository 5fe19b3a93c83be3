"""One system's scores for one test fold, at every k."""

from pathlib import Path
from typing import Any

import numpy as np

from smlentf.annotation.controls import Question
from smlentf.annotation.scores import NO_K, FoldScores
from smlentf.annotation.stage import fit_annotator, predict
from smlentf.arrays import load_arrays, take
from smlentf.collection.dataset import Dataset
from smlentf.features.store import read_features
from smlentf.steps import Step


def run(
    *,
    step: list[Any],
    fold: int,
    dimensions: list[int],
    answers: str,
    dataset: Path,
    features: Path | None,
    embeddings: list[Path],
    scores: Path,
) -> None:
    annotator, data = Step(*step), Dataset.load(dataset)
    train, test = data.split(fold)
    labels, tracks, truth = data.labels.take(train), data.tracks[test], data.labels.matrix[test]
    if not len(test):  # Skipped tracks or copies have left fewer folds than were planned.
        by_k = {NO_K: {"score": np.empty(truth.shape)}}
    elif features is None:
        question = Question(tracks, data.vocabulary, labels.matrix.mean(axis=0), truth, answers)
        given = annotator.load().answer(annotator.name, question, **annotator.settings)
        rows = given.pop("answered", slice(None))
        tracks, truth = tracks[rows], given.pop("truth", truth)[rows]
        by_k = {NO_K: {kind: values[rows] for kind, values in given.items()}}
    else:
        views = read_features(features, data.tracks)
        training, testing = take(views, train), take(views, test)
        del views
        by_k = {}
        for k, path in dict(zip(dimensions, embeddings)).items() or [(NO_K, None)]:
            state = fit_annotator(annotator, training, labels, load_arrays(path) if path else None)
            by_k[k] = predict(annotator, state, testing)
    FoldScores(
        list(tracks), data.vocabulary, truth, labels.matrix.sum(axis=0), len(train), by_k
    ).save(scores)
