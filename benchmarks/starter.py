"""Fit the starter words' calibration, measure them, and fill in docs/results.md.

    python benchmarks/starter.py DATA [--fit]

DATA holds 4q/tracks.csv, emotify/tracks.csv and incompetech/catalogue.csv. With --fit, the
calibration in the package is written again.
"""

import argparse
import json
import logging
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from pages import fill_in, grid
from smlentf.annotation import starter
from smlentf.annotation.starter import WORDS
from smlentf.core.arrays import Array, stack
from smlentf.core.ranking import roc_auc
from smlentf.io.files import write_text
from smlentf.library.library import Library
from smlentf.model.evaluate import truth_of
from smlentf.model.starter import starter_model
from smlentf.systems.configure import resolve

_TABLES = {
    "4Q": "4q/tracks.csv",
    "Emotify": "emotify/tracks.csv",
    "Incompetech": "incompetech/catalogue.csv",
}
_FEWEST = 5  # A collection with fewer tracks of a word says nothing of it.
_NAMES = [word.name for word in WORDS]
_VOCAL, _INSTRUMENTAL = _NAMES.index("vocal"), _NAMES.index("instrumental")
_HEADLINE = "jazz", "country", "hip-hop", "blues", "aggressive", "calm", "happy", "sad"


class Labelled(NamedTuple):
    """Holds a collection's strengths, truth and what is known, each as (tracks, words)."""

    strengths: Array
    truth: Array
    known: Array

    @classmethod
    def read(cls, table: Path) -> "Labelled":
        # Incompetech's genres, such as Silent Film Score, say what a piece is for.
        columns = {"tag_columns": "feel,instruments"} if "catalogue" in table.name else {}
        library = Library.to_learn(resolve({"collection": table, **columns}), 2)
        about, tracks = library.collection, library.collection.tracks
        found = library.features(starter_model().system.features, tracks)
        strengths = starter.strengths(stack([each.views for _, each in found]))
        words = {tag: starter.column_of(tag, about.field_of(tag)) for tag in about.vocabulary}
        synonyms = [[tag for tag in words if words[tag] == at] for at in range(len(WORDS))]
        truth, known = truth_of(tracks, synonyms, about)
        known &= truth.sum(axis=0) >= _FEWEST
        # No collection says which tracks have a voice. 4Q's genres Vocal and Rap do have one, and
        # a piece whose list of instruments names no voice or choir has none.
        tags = [" ".join(track.tags).lower() for track in tracks]
        sung = np.array(["genre: vocal" in each or "genre: rap" in each for each in tags])
        voiceless = np.array([not ("voice" in each or "choir" in each) for each in tags])
        voiceless &= known[:, _NAMES.index("piano")]
        truth[:, _VOCAL], truth[:, _INSTRUMENTAL] = sung, voiceless
        known[:, _VOCAL] = known[:, _INSTRUMENTAL] = sung | voiceless
        return cls(strengths, truth, known)

    def has_both(self, word: int) -> bool:
        return len(set(self.truth[self.known[:, word], word])) == 2


def calibration(collections: list[Labelled]) -> Array:
    """Return each word's slope and offset, which are NaN if the collections lack the word."""
    joined = Labelled(*map(np.vstack, zip(*collections)))
    found = np.full((2, len(WORDS)), np.nan)
    for word in filter(joined.has_both, range(len(WORDS))):
        rows = joined.known[:, word]
        curve = LogisticRegression().fit(
            joined.strengths[rows, word, None], joined.truth[rows, word]
        )
        found[:, word] = curve.coef_[0, 0], curve.intercept_[0]
    return found


def _hits(tested: Labelled, curves: Array, judged: Array) -> list[Array]:
    """Return, for each word, whether each tag that the default would write is right."""
    written = starter_model().written(expit(curves[0] * tested.strengths + curves[1]))
    written &= tested.known & judged
    return [tested.truth[written[:, word], word] for word in range(len(WORDS))]


def _right(hits: list[Array]) -> str:
    joined = np.concatenate(hits)
    return f"{joined.mean():.0%} of {len(joined)}" if len(joined) else "none written"


def tables(collections: dict[str, Labelled]) -> dict[str, str]:
    """Measure each word on each collection, with a calibration fitted on the other collections."""
    every, areas, apart, fitted, checked = starter.calibration(), {}, {}, {}, set()
    for name, tested in collections.items():
        judged = np.array([tested.has_both(word) for word in range(len(WORDS))])
        areas[name] = [
            roc_auc(tested.strengths[rows, word, None], tested.truth[rows, word, None])[0]
            if judged[word]
            else np.nan
            for word, rows in enumerate(tested.known.T)
        ]
        others = calibration([each for each in collections.values() if each is not tested])
        is_apart = judged & ~np.isnan(others[0])
        apart[name] = _hits(tested, np.where(np.isnan(others), every, others), is_apart)
        fitted[name] = _hits(tested, every, judged)
        checked |= set(np.flatnonzero(is_apart))
    rows = [
        [
            word.name,
            word.field,
            *("" if np.isnan(own[at]) else f"{own[at]:.2f}" for own in areas.values()),
            _right([each[at] for each in apart.values()]) if at in checked else "not measured",
        ]
        for at, word in enumerate(WORDS)
    ]
    headline = np.mean([areas["4Q"][_NAMES.index(name)] for name in _HEADLINE])
    totals = [
        ["Mean ROC-AUC on 4Q of jazz, country, hip-hop, blues and the moods", f"{headline:.3f}"],
        *(
            [f"Written words that are right, {how}", _right([*chain.from_iterable(hits.values())])]
            for how, hits in (
                ("on a collection that the word was not fitted on", apart),
                ("with the shipped calibration, on the music that it was fitted on", fitted),
            )
        ),
    ]
    headings = [
        "Word",
        "Field",
        *(f"ROC-AUC: {name}" for name in areas),
        "Right, of the tags written",
    ]
    return {"starter": grid(headings, rows), "starter totals": grid(["", "Measured"], totals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    collections = {name: Labelled.read(options.data / file) for name, file in _TABLES.items()}
    if options.fit:
        curves = calibration(list(collections.values())).round(3).T.tolist()
        lines = (f"  {json.dumps(name)}: {curve}" for name, curve in zip(_NAMES, curves))
        write_text(starter.CALIBRATION, "{\n" + ",\n".join(lines) + "\n}\n")
        starter.calibration.cache_clear()
    found = tables(collections)
    print(*found.values(), sep="\n")
    fill_in(found)


if __name__ == "__main__":
    main()
