"""Make synthetic features and tags, and score them."""

import numpy as np

from smlentf.core.arrays import Labels, take
from smlentf.method.ranking import roc_auc
from smlentf.systems import fitting
from smlentf.systems.configure import resolve
from smlentf.systems.system import system


def world(tracks=240, tags=30, seed=0):
    """Tags and features that both follow three hidden causes."""
    random = np.random.default_rng(seed)
    causes = random.normal(size=(tracks, 3))
    matrix = causes @ random.normal(size=(3, tags)) + random.normal(
        size=(tracks, tags)
    ) > np.linspace(0.5, 3.5, tags)
    sound = causes @ random.normal(size=(3, 12)) + random.normal(size=(tracks, 12))
    views = {"a": sound[:, :8], "b": 1000 * sound[:, 8:], "noise": random.normal(size=(tracks, 10))}
    return views, Labels(matrix, matrix.astype(np.float32), np.arange(tracks) // 3)


def scores_of(name, views, labels, training=160, basis=None, **settings):
    chosen = system(name, resolve(settings))
    state = fitting.fit_system(
        chosen, take(views, slice(training)), labels.take(np.arange(training)), basis
    )
    return fitting.predict(chosen.annotator, state, take(views, slice(training, None)))


def area(scores, labels):
    return np.nanmean(roc_auc(scores.score, labels.matrix[-len(scores.score) :]))
