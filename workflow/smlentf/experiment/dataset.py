"""A collection as arrays, one row a track in order of id: what every stage after it reads."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, Labels, TrainingContext, context_of, field_numbers
from smlentf.core.names import name_key
from smlentf.core.tracks import Collection
from smlentf.library.parquet import read_columns, read_note, write_columns

TRAIN_ONLY, UNUSED = -1, -2  # In place of a fold, for the train and validation parts of a split.


@dataclass(frozen=True)
class Dataset:
    tracks: Array
    vocabulary: list[str]
    labels: Labels
    test_fold: Array
    listeners: str = ""  # The folder of each listener's answers, if there is one.
    sample: tuple[int, ...] = ()  # How many training tracks to keep, and the seeds to draw them by.

    @classmethod
    def of(cls, collection: Collection, test_fold: Array, groups: Array) -> "Dataset":
        column = {tag: at for at, tag in enumerate(collection.vocabulary)}
        fields = collection.tag_fields
        artists, albums, matrix, known = context_of(
            collection.tracks, collection.vocabulary, fields
        )
        weights = np.zeros(matrix.shape, np.float32)
        for row, track in enumerate(collection.tracks):
            for tag, weight in track.weights.items():
                if tag in column:
                    weights[row, column[tag]] = weight
        ids = np.array([track.id for track in collection.tracks], object)
        context = TrainingContext(artists, albums, field_numbers(list(fields.values())))
        presumed = np.zeros(matrix.shape, bool)
        for tag in collection.presumed & column.keys():
            presumed[:, column[tag]] = [
                tag not in t.tags and name_key(tag) not in t.answers for t in collection.tracks
            ]
        labels = Labels(matrix, weights, groups, None if known.all() else ~known, context, presumed)
        return cls(ids, collection.vocabulary, labels, test_fold, collection.listeners)

    def by_sound(self) -> "Dataset":
        """Without what an annotator would learn context from."""
        return replace(self, labels=replace(self.labels, context=None))

    @property
    def folds(self) -> int:
        return int(self.test_fold.max()) + 1

    def split(self, fold: int) -> tuple[Array, Array]:
        """Return the training rows and the test rows. A smaller sample is part of a larger one."""
        test = self.test_fold == fold
        train = np.flatnonzero(~test & (self.test_fold != UNUSED))
        if self.sample:
            size, *seeds = self.sample
            train = np.sort(np.random.default_rng([*seeds, fold]).permutation(train)[:size])
        return train, np.flatnonzero(test)

    @property
    def validation(self) -> Array:
        """Return the rows of a split's validation part, which only choose settings."""
        return np.flatnonzero(self.test_fold == UNUSED)

    def save(self, path: str | Path) -> None:
        assert self.labels.context is not None
        artists, albums, fields = self.labels.context
        columns = {
            "track": list(self.tracks),
            "fold": self.test_fold,
            "group": self.labels.groups,
            "tags": self.labels.matrix,
            "weights": self.labels.weights,
            "known": self.labels.known,
            "presumed": self.labels.assumed_negative,
            "artist": artists.tolist(),
            "album": albums.tolist(),
        }
        write_columns(path, columns, note=(self.vocabulary, self.listeners, fields.tolist()))

    @classmethod
    def load(cls, path: str | Path, sample: tuple[int, ...] = ()) -> "Dataset":
        columns, (vocabulary, listeners, fields) = read_columns(path), read_note(path)
        names = (columns[name].astype(str) for name in ("artist", "album"))
        context = TrainingContext._make([*names, np.array(fields)])
        unknown = None if columns["known"].all() else ~columns["known"]
        labels = Labels(
            columns["tags"],
            columns["weights"],
            columns["group"],
            unknown,
            context,
            columns["presumed"],
        )
        return cls(columns["track"], vocabulary, labels, columns["fold"], listeners, sample)
