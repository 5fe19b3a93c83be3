"""What blanks, context and thresholds are worth on real collections. Fills in docs/tables.md.

    python benchmarks/catalogues.py DATA

DATA holds 4q/tracks.csv, emotify/tracks.csv and incompetech/catalogue.csv.
"""

import logging
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pages import fill_in, grid
from smlentf.core.arrays import Array, Context, Labels, Scores, State, Views, stack, take
from smlentf.core.errors import Failure
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds
from smlentf.library.features import track_features
from smlentf.library.library import Library, load_collection
from smlentf.method.holdout import group_folds
from smlentf.method.ranking import average_precision, roc_auc, where_known
from smlentf.systems.configure import resolve
from smlentf.systems.fitting import fit_system, in_context, predict
from smlentf.systems.system import system
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.loading import load_model
from smlentf.tagging.model.tagger import Tagger, settings_for
from smlentf.tagging.model.train import TrainingFiles, train
from smlentf.tagging.writing.table import catalogue_of, fill_table

_FOLDS, _SEEDS, _WITH_MOODS = 5, range(3), 60
_CORTICAL = system("cortical", resolve({}))


class Music(NamedTuple):
    data: Dataset
    views: Views

    @classmethod
    def read(cls, table: Path, system_name: str = "cortical") -> "Music":
        settings = resolve({"collection": str(table)})
        collection = load_collection(settings)
        folds = make_folds(collection, settings)
        parts = system(system_name, settings).features
        found = track_features(parts, collection.tracks, collection.folder, 2)
        views = stack([each.views for each in found if not isinstance(each, Failure)])
        return cls(Dataset.of(collection, folds.test_fold, folds.groups), views)

    def splits(self, by_artist: bool = True) -> Iterator[tuple[Array, Array]]:
        groups = self.data.labels.groups if by_artist else np.arange(len(self.data.tracks))
        for seed in _SEEDS:
            fold_of = group_folds(groups, _FOLDS, seed)
            for fold in range(_FOLDS):
                yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)

    def fit(self, rows: Array, labels: Labels) -> State:
        return fit_system(_CORTICAL, take(self.views, rows), labels, None)

    def scores(self, state: State, rows: Array, clues: Context | None = None) -> Scores:
        by_sound = predict(_CORTICAL.annotator, state, take(self.views, rows))
        return in_context(_CORTICAL.annotator, state, by_sound, clues) if clues else by_sound


def _figures(scores: Scores, truth: Array, judged: Array | None = None) -> list[float]:
    """Mean ROC-AUC, mean AP, and the probabilities' sum over the number of true tags."""
    probability = scores.ranked_by("likely")
    means = (where_known(each, probability, truth, judged) for each in (roc_auc, average_precision))
    where = True if judged is None else judged
    return [*map(np.nanmean, means), probability.sum(where=where) / truth.sum(where=where)]


def _mean_rows(found: list[dict[str, list[float]]]) -> list[list[str]]:
    means = {name: np.mean([each[name] for each in found], axis=0) for name in found[0]}
    return [[name, *(f"{value:.3f}" for value in values)] for name, values in means.items()]


def half_filled(music: Music) -> list[list[str]]:
    """Moods are judged on other artists. The same 60 tracks have moods in each row."""
    is_mood = np.char.startswith(music.data.vocabulary, "emotion")
    labels, rng, found = music.data.labels, np.random.default_rng(0), []
    assert labels.context is not None
    labels = replace(labels, context=labels.context._replace(fields=is_mood.astype(int)))
    for rows, test in music.splits():
        whole, tested = labels.take(rows), labels.take(test)
        few = np.sort(rng.permutation(len(rows))[:_WITH_MOODS])
        blank = ~np.isin(np.arange(len(rows)), few)[:, None] & is_mood
        as_no = replace(whole, matrix=whole.matrix & ~blank, weights=whole.weights * ~blank)
        state = music.fit(rows, replace(as_no, unknown=blank))
        cases = {
            "The 60 tracks alone": music.scores(music.fit(rows[few], whole.take(few)), test),
            "All, with `blank=no`": music.scores(music.fit(rows, as_no), test),
            "All": music.scores(state, test),
            "All, given the test tracks' genres": music.scores(
                state, test, tested.as_context().only(~is_mood)
            ),
        }
        judged = np.broadcast_to(is_mood, tested.matrix.shape)
        found.append({name: _figures(each, tested.matrix, judged) for name, each in cases.items()})
    return _mean_rows(found)


def known_artists(music: Music) -> list[list[str]]:
    found = []
    for rows, test in music.splits(by_artist=False):
        state, tested = music.fit(rows, music.data.labels.take(rows)), music.data.labels.take(test)
        cases = {
            "Known artists, by sound": music.scores(state, test),
            "Known artists, with their names as clues": music.scores(
                state, test, tested.as_context().only(False)
            ),
        }
        found.append({name: _figures(each, tested.matrix) for name, each in cases.items()})
    return _mean_rows(found)


def new_artists(music: Music) -> list[list[str]]:
    """A track is given a random half of its true tags, as a list. Nothing says no to the others."""
    labels, rng, found = music.data.labels, np.random.default_rng(0), []
    for rows, test in music.splits():
        state, tested = music.fit(rows, labels.take(rows)), labels.take(test)
        truth, clues = tested.matrix, tested.as_context()
        places = np.where(truth, rng.random(truth.shape), 2).argsort(axis=1).argsort(axis=1)
        given = places < truth.sum(axis=1, keepdims=True) // 2
        by_sound, with_half = (music.scores(state, test, c) for c in (None, clues.only(given)))
        shuffled = music.fit(rows, replace(labels.take(rng.permutation(rows)), context=None))
        found.append(
            {
                "New artists, by sound": _figures(by_sound, truth),
                "New artists, with their names as clues": _figures(
                    music.scores(state, test, clues.only(False)), truth
                ),
                "New artists, trained on shuffled tags": _figures(
                    music.scores(shuffled, test), truth
                ),
                "New artists, half of the tags, by sound": _figures(by_sound, truth, ~given),
                "New artists, half of the tags, with the other half as clues": _figures(
                    with_half, truth, ~given
                ),
            }
        )
    return _mean_rows(found)


def filling(table: Path, columns: list[str], by_artist: bool, work: Path) -> list[str]:
    """As a user does it: blank a fifth of the rows, train, fill, and train again on the result."""
    whole = pd.read_csv(table, dtype=str, keep_default_na=False)
    whole["path"] = [str(table.parent.absolute() / path) for path in whole.path]
    settings: dict[str, Any] = {"tag_columns": columns}
    blanked, filled, model = work / "blanked.csv", work / "filled.csv", work / "model"
    whole.to_csv(blanked, index=False)
    tracks = load_collection(resolve(settings | {"collection": str(blanked)})).tracks
    truth = {track.id: track.tags for track in tracks}
    groups = pd.factorize(whole.artist)[0] if by_artist else np.arange(len(whole))
    fold_of, right, reached, is_same = group_folds(groups, _FOLDS, 0), [], 0, True

    def trained(on: Path) -> list[dict[str, Any]]:
        chosen = resolve(settings | {"collection": str(on)})
        files = TrainingFiles(model, may_shrink=True)
        return train(Library.open(chosen, cores=2).training, "hybrid", files).model.quality

    for fold in range(_FOLDS):
        rows = whole.copy()
        rows.loc[fold_of == fold, columns] = ""
        rows.to_csv(blanked, index=False)
        quality = trained(blanked)
        held_out = set(whole.index[fold_of == fold] + 2)  # As rows of the file.
        tagger = Tagger.open(loaded := load_model(model), settings_for(loaded, {}), [blanked], 2)
        filling = fill_table(tagger, catalogue_of(tagger), filled, TagOptions(), force=True)
        filling.write()
        for each in filling.planned:
            if each.track.row in held_out:
                right += [guess.tag.name in truth.get(each.track.id, ()) for guess in each.guesses]
                reached += bool(each.guesses)
        if fold == 0:
            is_same = trained(filled) == quality
    share = f"{np.mean(right):.1%}" if right else ""
    return [str(len(right)), share, f"{reached / len(whole):.1%}", "same" if is_same else "changed"]


def measure(data: Path) -> dict[str, str]:
    four_q, emotify = data / "4q/tracks.csv", data / "emotify/tracks.csv"
    fillings = {
        "4Q, new artists": (four_q, ["tags"], True),
        "4Q, rows at random": (four_q, ["tags"], False),
        "Emotify, new artists": (emotify, ["tags"], True),
        "Emotify, rows at random": (emotify, ["tags"], False),
        "Incompetech": (
            data / "incompetech/catalogue.csv",
            ["genre", "feel", "instruments"],
            False,
        ),
    }
    of_filling = ["", "Tags written", "Share right", "Blank rows given a tag", "Retrained quality"]
    headings, music = ["ROC-AUC", "AP", "Expected / true"], Music.read(four_q)
    with TemporaryDirectory() as work:
        filled = [[name, *filling(*each, Path(work))] for name, each in fillings.items()]
    return {
        "half filled": grid(["Trained on", *headings], half_filled(Music.read(emotify))),
        "context": grid(["4Q", *headings], known_artists(music) + new_artists(music)),
        "filling": grid(of_filling, filled),
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        tables = measure(Path(sys.argv[1]))
    print(*tables.values(), sep="\n")
    fill_in(tables)
