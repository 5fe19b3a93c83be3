"""Draw folds that keep an artist's tracks, and the copies of a recording, on one side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.experiment.dataset import TRAIN_ONLY, UNUSED
from smlentf.library.copies import same_recordings, sharing
from smlentf.method.holdout import group_folds

_SPLIT = {"train": TRAIN_ONLY, "validation": UNUSED, "test": 0}
_LARGEST_SHARE = 2 / 3


@dataclass(frozen=True)
class Folds:
    test_fold: Array  # (tracks,): the fold that tests each track, or TRAIN_ONLY or UNUSED
    groups: Array  # (tracks,)
    notes: list[str]

    @property
    def count(self) -> int:
        return int(self.test_fold.max()) + 1

    @property
    def fewest_training(self) -> int:
        used = self.test_fold[self.test_fold != UNUSED]
        return len(used) - int(np.bincount(used[used >= 0]).max())


def _groups(tracks: Sequence[Track], copies: list[list[int]], apart: Array) -> Array:
    """Numbered in order of artist, then of id, so that the table's order cannot matter.

    `apart` is true for the tracks whose artist is not to hold them together.
    """
    keys = [
        (name_key(track.artist), "") if track.artist and not alone else ("", track.id)
        for track, alone in zip(tracks, apart)
    ]
    number = {key: at for at, key in enumerate(sorted(set(keys)))}
    codes = np.array([number[key] for key in keys])
    links = np.array(
        [(codes[same[0]], codes[row]) for same in copies for row in same], int
    ).reshape(-1, 2)
    joined = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(number),) * 2)
    return connected_components(joined, directed=False)[1][codes]


def _balanced_groups(tracks: Sequence[Track], copies: list[list[int]]) -> tuple[Array, list[str]]:
    """By artist, unless leaving one out would leave too little to train on; and a warning."""
    groups = _groups(tracks, copies, np.zeros(len(tracks), bool))
    largest = groups == np.bincount(groups).argmax()
    if largest.mean() <= _LARGEST_SHARE:
        return groups, []
    if largest.all():
        cause = "There is only one artist, so the folds are"
    else:
        cause = f"One artist has {largest.sum()} of the {len(tracks)} tracks, so those are"
    note = f"{cause} drawn by track. Expect worse results on other artists than these figures show."
    return _groups(tracks, copies, largest), [note]


def _given(collection: Collection) -> Array:
    names = sorted({track.fold for track in collection.tracks}, key=lambda name: (len(name), name))
    if not {"train", "test"} <= set(names) if collection.has_split else not 2 <= len(names) <= 100:
        need = (
            "`split` needs train and test tracks"
            if collection.has_split
            else "`fold` needs 2 to 100 different values"
        )
        raise SmlentfError(f"{collection.source}: the column {need}; correct it or remove it.")
    number = _SPLIT if collection.has_split else {name: at for at, name in enumerate(names)}
    return np.array([number[track.fold] for track in collection.tracks])


def _on_both_sides(rows: Sequence[int], test_fold: Array) -> bool:
    return len(set(test_fold[rows]) - {UNUSED}) > 1


def _leaks(tracks: Sequence[Track], test_fold: Array, copies: list[list[int]]) -> list[str]:
    """Warnings about what a user's own folds fail to keep apart."""
    by_artist = sharing(name_key(track.artist) for track in tracks)
    found = {
        "recording(s)": [
            _named(tracks, same) for same in copies if _on_both_sides(same, test_fold)
        ],
        "artist(s)": [
            tracks[rows[0]].artist for rows in by_artist if _on_both_sides(rows, test_fold)
        ],
    }
    return [
        f"{len(names)} {what} are among both the training and the test tracks of your own folds, "
        f"so every system looks better than it is: {some(names, 3)}."
        for what, names in found.items()
        if names
    ]


def _named(tracks: Sequence[Track], same: list[int]) -> str:
    return " = ".join(tracks[row].id for row in same)


def draw_folds(collection: Collection, folds: int, seed: int, copies: list[list[int]]) -> Folds:
    """`copies` holds sets of row numbers."""
    tracks, notes = collection.tracks, []
    groups, unbalanced = _balanced_groups(tracks, copies)
    if collection.has_folds:
        test_fold = _given(collection)
        return Folds(test_fold, groups, _leaks(tracks, test_fold, copies))
    if named := [_named(tracks, same) for same in copies]:
        notes.append(
            f"{len(copies)} recording(s) are in several files, and each is kept in one fold: "
            f"{some(named, 3)}."
        )
    notes += unbalanced
    available = int(groups.max()) + 1
    if available == 1:
        raise SmlentfError(f"{collection.source}: every track is the same file; correct the paths.")
    if available < folds:
        notes.append(
            f"There are only {available} artists or separate tracks, so {available} folds are "
            f"used, not {folds}."
        )
    return Folds(group_folds(groups, min(folds, available), seed), groups, notes)


def folds_by_album(collection: Collection, albums: Array, folds: int, seed: int) -> Array:
    """Return each track's test fold, whoever its artist is. `albums` is equal within an album."""
    tracks = [replace(t, artist=str(album)) for t, album in zip(collection.tracks, albums)]
    groups = _groups(tracks, same_recordings(tracks), np.zeros(len(tracks), bool))
    return group_folds(groups, min(folds, groups.max() + 1), seed)


def planned_folds(collection: Collection, settings: Settings) -> Folds:
    """Before any file is read. Unreadable or duplicate files may change them."""
    return draw_folds(collection, settings.folds, settings.seed, [])


def make_folds(collection: Collection, settings: Settings, at_most: int | None = None) -> Folds:
    """The folds of the workflow, of `train` and of `check`."""
    copies = same_recordings(collection.tracks)
    folds = draw_folds(collection, settings.folds, settings.seed, copies)
    if at_most and folds.count > at_most:
        return draw_folds(collection, at_most, settings.seed, copies)
    return folds
