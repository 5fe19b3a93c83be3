"""Tags over time, varied tracks, hearing less, and likeness. Fills in docs/tables.md.

    python benchmarks/listening.py DATA

DATA holds 4q/ and emotify/, each with tracks.csv and musicnn.csv, and incompetech/.
"""

import logging
import sys
import wave
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pages import fill_in, grid
from smlentf import Model, train
from smlentf.audio.sound import open_audio
from smlentf.core.arrays import Array, stack
from smlentf.core.errors import Failure
from smlentf.core.tracks import Track
from smlentf.library.features import track_features
from smlentf.library.library import Library, load_collection
from smlentf.method.annotation.similarity import fit_space, kernel, place
from smlentf.method.holdout import group_folds
from smlentf.method.ranking import average_precision, roc_auc
from smlentf.systems.configure import resolve
from smlentf.systems.system import system
from smlentf.tagging.model.tagger import Tagger, settings_for

_RATE, _FOLDS, _CLIPS_IN_A_MIX, _FIRST = 16_000, 4, 10, (5, 7)


def _table(folder: Path) -> pd.DataFrame:
    table = pd.read_csv(folder / "tracks.csv")
    return table.assign(path=[str(folder.absolute() / path) for path in table.path])


def _joined(clips: list[str], path: Path) -> tuple[Track, Array]:
    """At equal loudness. With the time at which each clip ends."""
    signals = []
    for clip in clips:
        with open_audio(clip) as audio:
            signals.append(audio.read(0, audio.samples))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes(
            (2500 * np.concatenate(signals)).clip(-32767, 32767).astype("<i2").tobytes()
        )
    return Track(str(path), str(path)), np.cumsum(list(map(len, signals))) / _RATE


def _tagger(model: Model, given: dict[str, float | None]) -> Tagger:
    settings = settings_for(model, given)
    return Tagger(model, settings, Library.open(settings, []))


def _heard(model: Model, tracks: list[Track], **settings: float | None) -> Array:
    batches = _tagger(model, settings).batches(tracks)
    return np.vstack([batch.by_sound.ranked_by("likely") for batch in batches])


def _folds(table: pd.DataFrame, work: Path) -> Iterator[tuple[Model, pd.DataFrame, Array]]:
    """A model, and the clips of the artists that it has not heard, shuffled, with their tags."""
    fold_of = group_folds(pd.factorize(table.artist)[0], _FOLDS, 0)
    for fold in range(_FOLDS):
        table[fold_of != fold].to_csv(work / "tracks.csv", index=False)
        model = train(work / "tracks.csv", system="cortical", folds=2, listen_seconds=None)
        clips = table[fold_of == fold].sample(frac=1, random_state=0)
        yield (
            model,
            clips,
            np.array([np.isin(model.vocabulary, tags.split("; ")) for tags in clips.tags]),
        )


def _in_mixes(model: Model, clips: list[str], work: Path) -> tuple[Array, Array]:
    """Each window's probabilities, and the clip that its middle lies in."""
    found, owners = [], []
    for first in range(0, len(clips), _CLIPS_IN_A_MIX):
        mix, ends = _joined(clips[first : first + _CLIPS_IN_A_MIX], work / "mix.wav")
        ((_, timeline),) = _tagger(model, {}).timelines([mix])
        found.append(timeline.scores.ranked_by("likely"))
        owners.append(first + np.searchsorted(ends, timeline.times.mean(axis=1)))
    return np.vstack(found), np.concatenate(owners)


def _halves(model: Model, clips: list[str], truth: Array, work: Path) -> dict[str, list[float]]:
    """Tracks of two clips each: at random, and classical with rock."""
    genres = [model.vocabulary.index(f"genre: {name}") for name in ("classical", "rock")]
    opposites = list(zip(*(np.flatnonzero(truth[:, tag]) for tag in genres)))
    pairs = [*zip(range(0, len(clips), 2), range(1, len(clips), 2)), *opposites]
    tracks = [_joined([clips[a], clips[b]], work / f"{n}.wav")[0] for n, (a, b) in enumerate(pairs)]
    either = np.array([truth[a] | truth[b] for a, b in pairs])
    drawn = slice(len(pairs) - len(opposites))
    as_one = replace(model, header=msgspec.structs.replace(model.header, by_passages=False))

    def figures(found: Array) -> list[float]:
        places = np.argsort(np.argsort(-found[drawn.stop :], axis=1), axis=1)[:, genres]
        means = (
            np.nanmean(metric(found[drawn], either[drawn]))
            for metric in (roc_auc, average_precision)
        )
        return [*means, *(np.mean(places.max(axis=1) < first) for first in _FIRST)]

    rows = {
        "By its mean features": figures(_heard(as_one, tracks)),
        "By its passages": figures(_heard(model, tracks)),
    }
    alone = _heard(model, [Track(clip, clip) for clip in clips])
    best = np.array([np.maximum(alone[a], alone[b]) for a, b in pairs])
    rows["Each half tagged apart"] = figures(best)
    return rows


def over_time(folder: Path, work: Path) -> dict[str, str]:
    windows, halves = defaultdict(list), defaultdict(list)
    for model, clips, truth in _folds(_table(folder), work):
        paths = list(clips.path)
        in_mixes, owners = _in_mixes(model, paths, work)
        alone = _heard(model, [Track(path, path) for path in paths])
        cases = {
            "Each clip alone": (alone, truth),
            "Windows of the mixes": (in_mixes, truth[owners]),
        }
        for name, (found, true) in cases.items():
            figures = np.nanmean(roc_auc(found, true)), np.square(found - true).mean()
            windows[name].append([*figures, found[found > 0.7].mean(), true[found > 0.7].mean()])
        for name, figures in _halves(model, paths, truth, work).items():
            halves[name].append(figures)

    def rows(found: dict[str, list[list[float]]]) -> list[list[str]]:
        return [
            [name, *(f"{value:.3f}" for value in np.mean(each, axis=0))]
            for name, each in found.items()
        ]

    return {
        "windows": grid(
            [
                "",
                "ROC-AUC",
                "Brier score",
                "Mean of the probabilities above 0.7",
                "Share of those that are right",
            ],
            rows(windows),
        ),
        "halves": grid(
            ["", "ROC-AUC", "AP", "Both genres in the first 5 tags", "In the first 7"], rows(halves)
        ),
    }


def hearing_less(folder: Path, work: Path) -> str:
    """The whole pieces, tagged by a model of the other pieces' clips."""
    table, fields = pd.read_csv(folder / "catalogue.csv"), "genre,feel,instruments"
    whole = {path.name: str(path) for path in folder.glob("whole/*.mp3")}
    is_whole = table.path.map(lambda path: Path(path).name in whole)
    table["path"] = [whole.get(Path(path).name, folder / path) for path in table.path]
    table[~is_whole].to_csv(work / "clips.csv", index=False)
    table[is_whole].to_csv(work / "whole.csv", index=False)
    model = train(work / "clips.csv", tag_columns=fields)
    reading = {"collection": str(work / "whole.csv"), "tag_columns": fields, "min_tag_tracks": 1}
    tracks = load_collection(resolve(reading)).tracks
    truth = np.array([[tag in track.tags for tag in model.vocabulary] for track in tracks])
    judged, everything, rows = (
        truth.sum(axis=0) >= 2,
        _heard(model, tracks, listen_seconds=None),
        [],
    )
    for name, found in {
        "All of each piece": everything,
        "60 s, the default": _heard(model, tracks),
        "30 s": _heard(model, tracks, listen_seconds=30),
    }.items():
        first = [np.argsort(np.argsort(-each, axis=1), axis=1) < 5 for each in (everything, found)]
        figures = (
            np.nanmean(roc_auc(found, truth)[judged]),
            np.nanmean(average_precision(found, truth)[judged]),
            first[1][first[0]].mean(),
            np.abs(found - everything).max(axis=1).mean(),
        )
        rows.append([name, *(f"{value:.3f}" for value in figures)])
    headings = "ROC-AUC", "AP", "First 5 tags kept", "A piece's largest change in probability"
    return grid([f"{len(tracks)} pieces, {judged.sum()} tags", *headings], rows)


def same_genre(folder: Path, name: str) -> float:
    """Of the ten nearest tracks by other artists, the share that has a genre of the example's."""
    table, settings = _table(folder), resolve({"precomputed": str(folder / "musicnn.csv")})
    tracks = [Track(path, path) for path in table.path]
    found = track_features(system(name, settings).features, tracks, folder, 2)
    views = stack([each.views for each in found if not isinstance(each, Failure)])
    points, artists = place(fit_space(views), views), pd.factorize(table.artist)[0]
    alike = np.where(artists[:, None] == artists, -1, kernel(points, points))
    genres = table.tags.str.get_dummies("; ").filter(like="genre: ").to_numpy()
    shared = np.take_along_axis(genres @ genres.T > 0, np.argsort(-alike, axis=1)[:, :10], axis=1)
    return float(shared[genres.any(axis=1)].mean())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    data = Path(sys.argv[1]).absolute()
    with threadpool_limits(1), TemporaryDirectory() as scratch:
        tables = over_time(data / "emotify", Path(scratch))
        tables["hearing less"] = hearing_less(data / "incompetech", Path(scratch))
        sets = {
            "`cortical`, as `--like` does": "cortical",
            "MFCC statistics": "mfcc",
            "`precomputed`": "precomputed",
            "`pretrained`": "pretrained",
            "`hybrid`": "hybrid",
        }
        shares = [
            [label, *(f"{same_genre(data / each, name):.3f}" for each in ("4q", "emotify"))]
            for label, name in sets.items()
        ]
    tables["likeness"] = grid(["Features", "4Q", "Emotify"], shares)
    print(*tables.values(), sep="\n")
    fill_in(tables)
