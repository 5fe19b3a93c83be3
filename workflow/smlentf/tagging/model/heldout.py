"""Estimate how well a model will do, from tracks that it is not trained on.

Known artists are judged on albums that are held out whole, since real blanks are whole albums.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Context, Labels, Scores, State, Views, album_groups
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.experiment.crossvalidation import Fitted, cross_validate
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import folds_by_album
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import MISSING, WRONG, Suggestion, suggest
from smlentf.systems.fitting import in_context, left_out
from smlentf.systems.system import System

_FOLDS_BY_ALBUM = 5
_FEWEST_KNOWN = 20  # Tracks whose artist has another album, for figures on known artists.


class HeldOut(NamedTuple):
    new_artists: list[FoldScores]  # By sound alone.
    known_artists: list[FoldScores]  # With the artist as a clue. Empty if there are too few.
    suggestions: list[Suggestion]


def _has_known_artists(labels: Labels) -> bool:
    if labels.context is None:
        return False
    artists, albums, _ = labels.context
    _, first = np.unique(album_groups(albums), return_index=True)
    names, counts = np.unique(artists[first], return_counts=True)
    return bool(np.isin(artists, names[(counts > 1) & (names != "")]).sum() >= _FEWEST_KNOWN)


def _only(scores: FoldScores, judged: Array) -> FoldScores:
    judged = judged & scores.known
    return replace(scores, truth=scores.truth & judged, unknown=~judged)


def _in_context(system: System, fold: Fitted, k: int, context: Context) -> FoldScores:
    scores = in_context(system.annotator, fold.state, fold.by_sound.by_k[k], context)
    return replace(fold.by_sound, by_k={k: scores})


def _by_name(system: System, fold: Fitted, k: int) -> FoldScores:
    """Score with the artist as a clue, judging only the tracks whose artist was trained on."""
    context, trained_on = fold.tested.as_context(), fold.training.as_context().artists
    is_known = np.isin(context.artists, trained_on) & (context.artists != "")
    return _only(_in_context(system, fold, k, context.only(False)), is_known[:, None])


def _suggestions(
    by_sound: list[FoldScores], in_full_context: list[FoldScores], k: int
) -> list[Suggestion]:
    # A wrong tag is found by sound alone: in a field of one value, the others' absence implies it.
    missing = suggest(in_full_context or by_sound, k)
    return [each for each in missing if each.suggestion == MISSING] + [
        each for each in suggest(by_sound, k) if each.suggestion == WRONG
    ]


def by_refitting(
    system: System, views: Views, data: Dataset, k: int, collection: Collection
) -> HeldOut:
    """Cross-validate by artist, and again by album if there are known artists."""
    has_known_artists = _has_known_artists(data.labels)
    new_artists, known_artists, in_full_context = [], [], []
    for fold in cross_validate(system, views, data.by_sound() if has_known_artists else data, k):
        new_artists.append(fold.by_sound)
        if fold.tested.context:
            in_full_context.append(_in_context(system, fold, k, fold.tested.as_context()))
    if has_known_artists:
        albums = album_groups(data.labels.as_context().albums)
        test_fold = folds_by_album(collection, albums, _FOLDS_BY_ALBUM, system.settings.seed)
        for fold in cross_validate(system, views, replace(data, test_fold=test_fold), k):
            in_full_context.append(_in_context(system, fold, k, fold.tested.as_context()))
            known_artists.append(_by_name(system, fold, k))
    return HeldOut(new_artists, known_artists, _suggestions(new_artists, in_full_context, k))


def one_fit_is_enough(
    system: System, data: Dataset, collection: Collection, settings: Settings
) -> bool:
    """Tell whether the model's own held-out scores can replace cross-validation.

    They cannot if the user asks for folds, if an embedding has seen every label, or if the artists
    are too few to be left out in closed form.
    """
    is_asked = collection.has_folds or "folds" in settings.given
    can = system.annotator.scores_left_out and not system.embedding and data.folds > 2
    return can and not is_asked


def from_one_fit(system: System, data: Dataset, k: int, state: State) -> HeldOut:
    """Take the scores that the fit to all tracks has computed without each artist or album."""
    labels, (by_sound, with_context) = data.labels, left_out(system.annotator, state)
    about = list(data.tracks), data.vocabulary, labels.matrix, labels.matrix.sum(axis=0)

    def scored(scores: Scores) -> FoldScores:
        return FoldScores(*about, labels.frequency, {k: scores}, (), labels.unknown)

    new_artists, known_artists, in_full_context = [scored(by_sound)], [], []
    if with_context:
        in_full_context.append(scored(with_context.all_clues))
        if _has_known_artists(labels):
            known_artists.append(_only(scored(with_context.new_album), with_context.has_name))
    return HeldOut(new_artists, known_artists, _suggestions(new_artists, in_full_context, k))
