"""What a model will be worth, from folds that it is not trained on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Clues, Views
from smlentf.core.tracks import Collection
from smlentf.experiment.crossvalidation import Fitted, cross_validate
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import folds_by_track
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import MISSING, WRONG, Suggestion, suggest
from smlentf.systems.fitting import in_context
from smlentf.systems.system import System

_FOLDS_BY_TRACK = 5
_FEWEST_SHARING = 20  # Tracks that share an artist or album, for figures on known artists.


class HeldOut(NamedTuple):
    new_artists: list[FoldScores]  # By sound alone.
    known_artists: list[FoldScores]  # With artist and album. Empty if there are too few.
    suggestions: list[Suggestion]


def _sharing_a_name(clues: Clues, others: Clues) -> Array:
    pairs = (clues.artists, others.artists), (clues.albums, others.albums)
    return np.any([np.isin(names, among) & (names != "") for names, among in pairs], axis=0)


def _has_known_artists(clues: Clues) -> bool:
    repeats = (np.count_nonzero(names != "") - len(set(names) - {""}) for names in clues[:2])
    return bool(max(repeats) >= _FEWEST_SHARING)


def held_out(
    system: System, views: Views, data: Dataset, k: int, collection: Collection
) -> HeldOut:
    def given(fold: Fitted, clues: Clues) -> FoldScores:
        scores = in_context(system.annotator, fold.state, fold.by_sound.by_k[k], clues)
        return replace(fold.by_sound, by_k={k: scores})

    has_known_artists = data.labels.context is not None and _has_known_artists(data.labels.clues())
    new_artists, known_artists, with_every_clue = [], [], []
    for fold in cross_validate(system, views, data.by_sound() if has_known_artists else data, k):
        new_artists.append(fold.by_sound)
        if fold.tested.context:
            with_every_clue.append(given(fold, fold.tested.clues()))
    if has_known_artists:
        test_fold = folds_by_track(collection, _FOLDS_BY_TRACK, system.settings.seed)
        for fold in cross_validate(system, views, replace(data, test_fold=test_fold), k):
            clues = fold.tested.clues()
            with_every_clue.append(given(fold, clues))
            judged = clues.known & _sharing_a_name(clues, fold.training.clues())[:, None]
            by_name = given(fold, clues.only(False))
            known_artists.append(replace(by_name, truth=by_name.truth & judged, unknown=~judged))
    # A wrong tag is found by sound alone: in a field of one value, the others' absence implies it.
    missing = [
        each for each in suggest(with_every_clue or new_artists, k) if each.suggestion == MISSING
    ]
    wrong = [each for each in suggest(new_artists, k) if each.suggestion == WRONG]
    return HeldOut(new_artists, known_artists, missing + wrong)
