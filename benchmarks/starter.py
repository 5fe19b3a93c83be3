"""Fit the starter words' calibration, measure each word, and fill in docs/tables.md.

    python benchmarks/starter.py DATA [--fit]

DATA holds tracks.csv in 4q/, emotify/ and gtzan/, and incompetech/catalogue.csv. With --fit, the
calibration in the package is written again.
"""

import argparse
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from pages import fill_in, grid
from smlentf.core.arrays import Array, stack
from smlentf.core.files import write_text
from smlentf.core.tracks import Track
from smlentf.library.features import track_features
from smlentf.library.library import Library
from smlentf.method.annotation import starter
from smlentf.method.annotation.starter import IS_GENRE, WORDS, Calibration
from smlentf.method.ranking import roc_auc
from smlentf.systems.configure import resolve
from smlentf.tagging.model.doubts import NOT_MUSIC
from smlentf.tagging.model.evaluate import truth_of
from smlentf.tagging.model.starter import starter_model

_TABLES = {
    "4Q": "4q/tracks.csv",
    "Emotify": "emotify/tracks.csv",
    "GTZAN": "gtzan/tracks.csv",
    "Incompetech": "incompetech/catalogue.csv",
}
_FEWEST = 5  # A collection with fewer tracks of a word says nothing of it.
_NAMES = [word.name for word in WORDS]
_VOCAL, _INSTRUMENTAL = _NAMES.index("vocal"), _NAMES.index("instrumental")
_PULL = 60  # It keeps the genres' offsets near 0, so that they do not learn our collections' mix.
_CUTS = np.arange(50, 100, 5) / 100
_LOWEST_CUT = {True: 0.5, False: 0.65}  # For a genre, and for a word whose frequency is fitted.
_RIGHT_IN_ALL, _RIGHT_IN_EACH, _RIGHT_ELSEWHERE = 0.65, 0.5, 0.6
_ONLY_IN_4Q = "folk", "new age", "soul"  # No second collection could check these genres.


class Labelled(NamedTuple):
    """Holds a collection's files, and its strengths, truth and known cells as (tracks, words)."""

    strengths: Array
    truth: Array
    known: Array
    paths: Array

    @classmethod
    def read(cls, table: Path) -> "Labelled":
        # Incompetech's genres, such as Silent Film Score, say what a piece is for.
        columns = {"tag_columns": "feel,instruments"} if "catalogue" in table.name else {}
        library = Library.open(resolve({"collection": table, **columns}), cores=2).training
        about, tracks = library.collection, library.collection.tracks
        found = library.features(starter_model().system.features, tracks)
        strengths = starter.strengths(stack([each.views for _, each in found]))
        words = {tag: starter.column_of(tag, about.field_of(tag)) for tag in about.vocabulary}
        synonyms = [[tag for tag in words if words[tag] == at] for at in range(len(WORDS))]
        for name in ("pop", "metal"):  # 4Q has one genre for these and for rock.
            synonyms[_NAMES.index(name)] += [tag for tag in words if tag.endswith("Pop/Rock")]
        truth, known = truth_of(tracks, synonyms, about)
        known &= truth.sum(axis=0) >= _FEWEST
        known[:, IS_GENRE] = not columns  # A genre that a collection lacks is wrong there.
        # No collection says which tracks have a voice. 4Q's genres Vocal and Rap do have one, and
        # a piece whose list of instruments names no voice or choir has none.
        tags = [" ".join(track.tags).lower() for track in tracks]
        sung = np.array(["genre: vocal" in each or "genre: rap" in each for each in tags])
        voiceless = np.array([not ("voice" in each or "choir" in each) for each in tags])
        voiceless &= known[:, _NAMES.index("piano")]
        truth[:, _VOCAL], truth[:, _INSTRUMENTAL] = sung, voiceless
        known[:, _VOCAL] = known[:, _INSTRUMENTAL] = sung | voiceless
        return cls(strengths, truth, known, np.array([track.path for track in tracks]))

    def has_both(self, word: int) -> bool:
        return len(set(self.truth[self.known[:, word], word])) == 2


def read_all(data: Path) -> dict[str, Labelled]:
    return {name: Labelled.read(data / file) for name, file in _TABLES.items()}


def _genre_curves(collections: Sequence[Labelled]) -> tuple[float, Array]:
    """Return the genres' common slope and their offsets. In each collection, all count alike."""
    with_genres = []
    for each in (each for each in collections if each.known[:, IS_GENRE].all()):
        truth = each.truth[:, IS_GENRE]
        truth = np.column_stack([truth, ~truth.any(axis=1)])
        weights = (truth / np.maximum(truth.sum(axis=0), 10)).sum(axis=1) / truth.sum(axis=1)
        with_genres.append((each.strengths[:, IS_GENRE], truth, weights / weights.mean()))

    def loss(numbers: Array) -> float:
        slope, common, own = numbers[0], numbers[1], numbers[2:]
        total = _PULL * own @ own
        for strengths, truth, weights in with_genres:
            chances = softmax(np.pad(slope * strengths + common + own, ((0, 0), (0, 1))), axis=1)
            total -= weights @ np.log((chances * truth).sum(axis=1))
        return total

    found = minimize(loss, [1, 4, *np.zeros(IS_GENRE.sum())]).x
    return found[0], found[1] + found[2:]


def _threshold(word: int, curves: Calibration, collections: Sequence[Labelled]) -> float:
    """Return the lowest threshold from which a word is right often enough, if there is one."""

    def right(hits: Array) -> float:
        return (hits.sum() + 7.5) / (len(hits) + 10)  # So a few tracks do not decide it.

    chances = [curves.probabilities(each.strengths)[:, word] for each in collections]
    for cut in _CUTS[_LOWEST_CUT[IS_GENRE[word]] <= _CUTS]:
        hits = [
            each.truth[each.known[:, word] & (own >= cut), word]
            for each, own in zip(collections, chances)
        ]
        joined = np.concatenate(hits)
        is_right = right(joined) >= _RIGHT_IN_ALL and min(map(right, hits)) >= _RIGHT_IN_EACH
        if is_right and (IS_GENRE[word] or len(joined) >= _FEWEST):
            return float(cut)
    return np.inf


def calibration(collections: Sequence[Labelled]) -> Calibration:
    """Fit each word's slope, offset and threshold."""
    joined = Labelled(*map(np.concatenate, zip(*collections)))
    found = Calibration(np.ones(len(WORDS)), np.zeros(len(WORDS)), np.full(len(WORDS), np.inf))
    found.slopes[IS_GENRE], found.offsets[IS_GENRE] = _genre_curves(collections)
    for word in filter(joined.has_both, np.flatnonzero(~IS_GENRE)):
        rows = joined.known[:, word]
        curve = LogisticRegression().fit(
            joined.strengths[rows, word, None], joined.truth[rows, word]
        )
        found.slopes[word], found.offsets[word] = curve.coef_[0, 0], curve.intercept_[0]
    for word, name in enumerate(_NAMES):
        if (IS_GENRE[word] or joined.has_both(word)) and name not in _ONLY_IN_4Q:
            found.thresholds[word] = _threshold(word, found, collections)
    return found


def _save(numbers: Calibration, file: Path) -> None:
    rows = np.array(numbers).round(3).T.tolist()
    lines = (
        f"  {json.dumps(name)}: {json.dumps([each if np.isfinite(each) else None for each in row])}"
        for name, row in zip(_NAMES, rows)
    )
    write_text(file, "{\n" + ",\n".join(lines) + "\n}\n")
    starter.calibration.cache_clear()


@contextmanager
def fitted_without(name: str, collections: Mapping[str, Labelled]) -> Iterator[None]:
    """Have the package use a calibration that has not seen one of the collections."""
    others = [each for own, each in collections.items() if own != name]
    with TemporaryDirectory() as folder:
        with patch.object(starter, "CALIBRATION", Path(folder, "starter.json")):
            _save(calibration(others), starter.CALIBRATION)
            yield
        starter.calibration.cache_clear()


def written_in(tested: Labelled) -> tuple[Array, int]:
    """Return the words that lone blank tracks would get, and how many do not pass as music."""
    model, tracks = starter_model(), [Track(path, path) for path in tested.paths]
    views = stack([each.views for each in track_features(model.system.features, tracks, Path(), 2)])
    is_music = model.doubts(views) != NOT_MUSIC
    return model.written(model.scores(views).ranked_by("likely")) & is_music[:, None], (
        ~is_music
    ).sum()


def _right(hits: Array) -> str:
    return f"{hits.mean():.0%} of {len(hits)}" if len(hits) else "none written"


def tables(collections: Mapping[str, Labelled], fits: bool) -> dict[str, str]:
    """Measure each word on each collection, with a calibration fitted on the other collections.

    If it `fits` the shipped calibration, a word that has failed this test is only for searching.
    """
    written, refused, areas = {}, {}, {}
    for name, tested in collections.items():
        with fitted_without(name, collections):
            written[name], refused[name] = written_in(tested)
            chances = starter.calibration().probabilities(tested.strengths)
        areas[name] = [
            f"{roc_auc(chances[rows, word, None], tested.truth[rows, word, None])[0]:.2f}"
            if tested.has_both(word)
            else ""
            for word, rows in enumerate(tested.known.T)
        ]
    joined = Labelled(*map(np.concatenate, zip(*collections.values())))
    judged = np.vstack(list(written.values())) & joined.known
    if fits:
        shipped, counts = calibration(list(collections.values())), judged.sum(axis=0)
        has_failed = (judged & joined.truth).sum(axis=0) < _RIGHT_ELSEWHERE * counts
        shipped.thresholds[has_failed] = np.inf
        _save(shipped, starter.CALIBRATION)
    rows = [
        [
            word.name,
            f"{cut:.0%}" if np.isfinite(cut) else "search only",
            *(own[at] for own in areas.values()),
            _right(joined.truth[judged[:, at], at]),
        ]
        for at, (word, cut) in enumerate(zip(WORDS, starter.calibration().thresholds))
    ]
    headings = ["Word", "Written from", *(f"ROC-AUC: {name}" for name in areas), "Right"]

    def genres(name: str, given: Array, own: Labelled) -> list[str]:
        given = (given & IS_GENRE)[with_genres := own.known[:, IS_GENRE].all(axis=1)]
        right = own.truth[with_genres][given].mean()
        return [
            name,
            str(len(given)),
            f"{given.any(axis=1).mean():.0%}",
            f"{right:.0%}",
            str(refused[name]),
        ]

    totals = [genres(name, written[name], collections[name]) for name in ("4Q", "Emotify", "GTZAN")]
    refused["Together"] = sum(refused[row[0]] for row in totals)
    totals.append(genres("Together", judged, joined))
    return {
        "starter": grid(headings, rows),
        "starter totals": grid(
            ["Untagged", "Tracks", "Given a genre", "Right", "Taken for speech or noise"], totals
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    found = tables(read_all(options.data), options.fit)
    print(*found.values(), sep="\n")
    fill_in(found)


if __name__ == "__main__":
    main()
