"""Estimate how well a model will do, from folds that it is not trained on."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Context, Labels, Scores, State, Views
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.experiment.crossvalidation import Fitted, cross_validate
from smlentf.experiment.dataset import TRAIN_ONLY, Dataset
from smlentf.experiment.folds import folds_by_track
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import MISSING, WRONG, Suggestion, suggest
from smlentf.systems.fitting import in_context, left_out
from smlentf.systems.system import System

_FOLDS_BY_TRACK = 5
_LARGE = 10_000  # Tracks. A fifth of so many measures most tags well enough.
_FEWEST_SHARING = 20  # Tracks that share an artist or album, for figures on known artists.


class HeldOut(NamedTuple):
    new_artists: list[FoldScores]  # By sound alone.
    known_artists: list[FoldScores]  # With artist and album. Empty if there are too few.
    suggestions: list[Suggestion]


def _sharing_a_name(context: Context, others: Context) -> Array:
    pairs = (context.artists, others.artists), (context.albums, others.albums)
    return np.any([np.isin(names, among) & (names != "") for names, among in pairs], axis=0)


def _has_known_artists(labels: Labels) -> bool:
    if labels.context is None:
        return False
    both = labels.context.artists, labels.context.albums
    repeats = (np.count_nonzero(names != "") - len(set(names) - {""}) for names in both)
    return bool(max(repeats) >= _FEWEST_SHARING)


def _in_context(system: System, fold: Fitted, k: int, context: Context) -> FoldScores:
    scores = in_context(system.annotator, fold.state, fold.by_sound.by_k[k], context)
    return replace(fold.by_sound, by_k={k: scores})


def _by_name(system: System, fold: Fitted, k: int) -> FoldScores:
    """Score with artist and album as context, judging only tracks whose names were trained on."""
    context = fold.tested.as_context()
    judged = context.known & _sharing_a_name(context, fold.training.as_context())[:, None]
    scores = _in_context(system, fold, k, context.only(False))
    return replace(scores, truth=scores.truth & judged, unknown=~judged)


def _suggestions(
    by_sound: list[FoldScores], in_full_context: list[FoldScores], k: int
) -> list[Suggestion]:
    # A wrong tag is found by sound alone: in a field of one value, the others' absence implies it.
    missing = suggest(in_full_context or by_sound, k)
    return [each for each in missing if each.suggestion == MISSING] + [
        each for each in suggest(by_sound, k) if each.suggestion == WRONG
    ]


def every_fold(
    system: System, views: Views, data: Dataset, k: int, collection: Collection
) -> HeldOut:
    has_known_artists = _has_known_artists(data.labels)
    new_artists, known_artists, in_full_context = [], [], []
    for fold in cross_validate(system, views, data.by_sound() if has_known_artists else data, k):
        new_artists.append(fold.by_sound)
        if fold.tested.context:
            in_full_context.append(_in_context(system, fold, k, fold.tested.as_context()))
    if has_known_artists:
        test_fold = folds_by_track(collection, _FOLDS_BY_TRACK, system.settings.seed)
        for fold in cross_validate(system, views, replace(data, test_fold=test_fold), k):
            in_full_context.append(_in_context(system, fold, k, fold.tested.as_context()))
            known_artists.append(_by_name(system, fold, k))
    return HeldOut(new_artists, known_artists, _suggestions(new_artists, in_full_context, k))


def one_fit_is_enough(system: System, collection: Collection, settings: Settings) -> bool:
    """Tell whether one fit can replace cross-validation. It never does if the user set folds."""
    asked = collection.has_folds or "folds" in settings.given
    return system.annotator.scores_left_out and len(collection.tracks) > _LARGE and not asked


def _rows(scores: FoldScores, k: int, rows: Array) -> FoldScores:
    return replace(
        scores,
        tracks=list(compress(scores.tracks, rows)),
        truth=scores.truth[rows],
        unknown=~scores.known[rows],
        by_k={k: Scores._make(each[rows] for each in scores.by_k[k] if each is not None)},
    )


def _left_out_suggestions(system: System, data: Dataset, k: int, state: State) -> list[Suggestion]:
    """Suggest corrections for every track, from the model that was fitted to them all."""
    labels = data.labels

    def scored(scores: Scores) -> list[FoldScores]:
        about = labels.matrix, labels.matrix.sum(axis=0), labels.frequency
        tracks = list(data.tracks)
        return [FoldScores(tracks, data.vocabulary, *about, {k: scores}, (), labels.unknown)]

    in_full_context = []
    if labels.context:
        own = left_out(system.annotator, state, with_artist=True)
        in_full_context = scored(in_context(system.annotator, state, own, labels.as_context()))
    by_sound = scored(left_out(system.annotator, state, with_artist=False))
    return _suggestions(by_sound, in_full_context, k)


def one_fit(
    system: System, views: Views, data: Dataset, k: int, collection: Collection, final: State
) -> HeldOut:
    """Test a single fit on a fifth of the artists, and on a fifth of the other artists' tracks.

    `final` is the state that was fitted to every track.
    """
    is_new = data.test_fold < data.folds / _FOLDS_BY_TRACK
    is_tested, has_known_artists = is_new, _has_known_artists(data.labels)
    if has_known_artists:
        by_track = folds_by_track(collection, _FOLDS_BY_TRACK, system.settings.seed)
        is_tested = is_new | (by_track == 0)
    split = replace(data, test_fold=np.where(is_tested, 0, TRAIN_ONLY))
    (fold,) = cross_validate(system, views, split, k)
    new = is_new[is_tested]
    known_artists = [_rows(_by_name(system, fold, k), k, ~new)] if has_known_artists else []
    return HeldOut(
        [_rows(fold.by_sound, k, new)],
        known_artists,
        _left_out_suggestions(system, data, k, final),
    )
