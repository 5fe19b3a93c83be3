"""Measure the tagger that needs no model, with default settings. Fills in docs/tables.md.

    python benchmarks/tagger.py DATA

DATA is as for starter.py, with emotify/file_tags.csv and incompetech/whole/ too. Each collection
is judged with a calibration that was fitted without it. FFmpeg and eSpeak NG must be installed.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

import smlentf
from pages import fill_in, grid
from smlentf.core.arrays import stack
from smlentf.library.library import Library
from smlentf.method.annotation import starter
from smlentf.method.annotation.starter import WORDS
from smlentf.method.ranking import roc_auc
from smlentf.systems.configure import resolve
from smlentf.systems.selection import choose_trainable
from smlentf.tagging.model.starter import with_starter
from smlentf.tagging.model.train import fit_model
from starter import fitted_without, read_all

_TRIALS, _TAGGED, _FEWEST = 10, 40, 20
_FOREIGN = "blues", "jazz", "hip-hop", "reggae"
_VOICES = "en-us+m2", "en-gb+f2", "en-gb-scotland", "de+f3", "fr+m4", "es+f1", "pl", "fi+m5"
_TEXT = (
    "The ferry left at seven, and nobody on board had slept. By noon the islands lay behind us, "
    "the cook had burnt the soup, and the captain was telling the story of the lighthouse again. "
)
_NOISES = (
    *(f"anoisesrc=c={colour}:seed=7" for colour in ("white", "pink", "brown")),
    *(f"anoisesrc=c=pink:seed=8,{cut}" for cut in ("highpass=300", "lowpass=2000")),
)
_TONES = "sine=150", "sine=523", "sine=2000"
Row = list[str]


def _ffmpeg(*words: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, words)], check=True)


def _words(paths: Sequence[Path], model: smlentf.Model | None = None) -> list[set[str]]:
    """Return the genres and moods that each file would get."""
    guesses = smlentf.guess(paths, model=model, cores=2)
    return [{each.tag for each in guesses if each.path == str(path)} for path in paths]


def few_tracks(table: Path) -> list[float]:
    """Return the ROC-AUC on other artists of the starter, of hybrid alone, and of the tagger."""
    settings = resolve({"collection": table})
    library = Library.open(settings, cores=2).training
    whole, rng, areas = library.collection, np.random.default_rng(0), []
    system = choose_trainable("hybrid", whole, settings)
    views = [each.views for _, each in library.features(system.features, whole.tracks)]
    counts = whole.tag_counts()
    # The owner has one name for each word: the commonest of its synonyms.
    named = {
        starter.column_of(tag, whole.field_of(tag)): tag for tag in sorted(counts, key=counts.get)
    }
    tags = {word: tag for word, tag in named.items() if word is not None and counts[tag] >= _FEWEST}
    artists = np.array([track.artist for track in whole.tracks])
    for _ in range(_TRIALS):
        rows = np.sort(rng.permutation(len(views))[:_TAGGED])
        others = np.flatnonzero(~np.isin(artists, artists[rows]))
        rest = {track.id: "" for row, track in enumerate(whole.tracks) if row not in rows}
        training = system, whole.without(rest), stack([views[row] for row in rows]), settings
        with patch.object(starter, "column_of", lambda *_: None):
            alone = fit_model(*training).model
        tagger, tested = with_starter(fit_model(*training).model), stack([views[r] for r in others])
        # Training alone cannot rank a word that none of the tagged tracks has.
        words = [word for word, tag in tags.items() if tag in alone.vocabulary]
        truth = np.array([[tags[at] in whole.tracks[row].tags for at in words] for row in others])
        scores = [starter.scores(tested).score[:, words]]
        for model in (alone, tagger):
            columns = [model.vocabulary.index(tags[word]) for word in words]
            scores.append(model.scores(tested).score[:, columns])
        areas.append([np.nanmean(roc_auc(each, truth)) for each in scores])
    return np.mean(areas, axis=0).tolist()


def few_albums(data: Path, work: Path) -> Row:
    """Fill Emotify's genres from those of a fifth of its albums."""
    tracks = pd.read_csv(data / "emotify/file_tags.csv").fillna("")
    truth = dict(
        zip([str(data / "emotify" / p) for p in tracks.path], tracks.path.str.split("/").str[1])
    )
    albums, hits, blanks = tracks.groupby(["artist", "album"]).ngroup(), [], 0
    for seed in range(_TRIALS):
        is_given = np.random.default_rng(seed).permutation(albums.max() + 1)[albums] % 5 == 0
        given = np.where(is_given, list(truth.values()), "")
        table = tracks[["artist", "album"]].assign(path=list(truth), genre=given)
        table.to_csv(work / "albums.csv", index=False)
        guesses = smlentf.guess(work / "albums.csv", cores=2)
        hits += [each.tag == truth[each.path] for each in guesses if each.field == "genre"]
        blanks += np.count_nonzero(~is_given)
    filled = f"{len(hits) / blanks:.0%}, {np.mean(hits):.1%}"
    return ["Emotify with the genres of a fifth of its albums: blanks filled, and right", filled]


def foreign_genres(data: Path, model: smlentf.Model) -> Row:
    table = pd.read_csv(data / "gtzan/tracks.csv")
    paths = [data / "gtzan" / path for path in table.path[table.genre.isin(_FOREIGN)]]
    genres = {"classical", "electronic", "pop", "rock"}
    given = sum(bool(words & genres) for words in _words(paths, model))
    name = "GTZAN's blues, jazz, hip-hop and reggae that an Emotify model gives one of its genres"
    return [name, f"{given} of {len(paths)}"]


def not_music(work: Path, model: smlentf.Model) -> list[Row]:
    sounds = [*_VOICES, *_NOISES, *_TONES]
    paths = [work / f"other-{number}.wav" for number in range(len(sounds))]
    for sound, path in zip(sounds, paths):
        if sound in _VOICES:
            subprocess.run(["espeak-ng", "-v", sound, "-w", path, _TEXT * 2], check=True)
        else:
            _ffmpeg("-f", "lavfi", "-i", sound, "-t", "20", path)
    rows = []
    for name, own in {
        "speech and noise": paths[: -len(_TONES)],
        "tones": paths[-len(_TONES) :],
    }.items():
        given = (f"{sum(map(bool, _words(own, each)))} of {len(own)}" for each in (None, model))
        heading = f"Generated {name} that get a word: with no model, and with Emotify's"
        rows.append([heading, ", ".join(given)])
    return rows


def volume(clips: Sequence[str], work: Path) -> Row:
    paths = [work / f"quiet-{number}.flac" for number in range(len(clips))]
    for clip, path in zip(clips, paths):
        _ffmpeg("-i", clip, "-af", "volume=-15dB", "-sample_fmt", "s16", path)
    changed = sum(a != b for a, b in zip(_words(list(map(Path, clips))), _words(paths)))
    return ["4Q's tracks whose written tags change at -15 dB", f"{changed} of {len(clips)}"]


def hearing(folder: Path) -> Row:
    every = {"model": smlentf.starter_model(), "top": None, "cores": 2}
    first = []
    for listening in ({}, {"listen_seconds": None}):
        chances = pd.DataFrame(
            {
                word.name: {
                    m.path: m.score for m in smlentf.search(folder, word.name, **every, **listening)
                }
                for word in WORDS
            }
        )
        first.append(chances.sort_index().rank(axis=1, ascending=False).to_numpy() <= 5)
    name = f"The first five words of {len(first[0])} whole pieces that hearing everything gives too"
    return [name, f"{first[0][first[1]].mean():.0%}"]


def main(data: Path, work: Path) -> None:
    collections, rows, areas = read_all(data), [], []
    for name in ("4Q", "Emotify"):
        with fitted_without(name, collections):
            found = few_tracks(data / name.lower() / "tracks.csv")
            areas.append([name, *(f"{each:.3f}" for each in found)])
    with fitted_without("Emotify", collections):
        rows.append(few_albums(data, work))
    with fitted_without("GTZAN", collections):
        model = smlentf.train(data / "emotify/tracks.csv", cores=2)
        rows += [foreign_genres(data, model), *not_music(work, model)]
    with fitted_without("4Q", collections):
        rows.append(volume(collections["4Q"].paths[::5], work))
    # This needs no labels, and without Incompetech the instruments would have no calibration.
    rows.append(hearing(data / "incompetech/whole"))
    tables = {
        "few tracks": grid(["", "The starter", "`hybrid` alone", "The tagger"], areas),
        "tagger": grid(["With default settings", "Measured"], rows),
    }
    print(*tables.values(), sep="\n")
    fill_in(tables)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch  # No answer of the person who runs this may count.
        main(Path(sys.argv[1]).resolve(), Path(scratch))
