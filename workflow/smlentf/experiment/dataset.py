"""A collection as arrays, one row a track in order of id: what every stage after it reads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, Labels
from smlentf.core.tracks import Collection
from smlentf.io.parquet import read_columns, read_note, write_columns

TRAIN_ONLY, UNUSED = -1, -2  # In place of a fold, for the train and validation parts of a split.


@dataclass(frozen=True)
class Dataset:
    tracks: Array
    vocabulary: list[str]
    labels: Labels
    test_fold: Array
    answers: str = ""  # The folder of each listener's answers, if there is one.

    @classmethod
    def of(cls, collection: Collection, test_fold: Array, groups: Array) -> "Dataset":
        column = {tag: at for at, tag in enumerate(collection.vocabulary)}
        shape = len(collection.tracks), len(column)
        matrix, weights = np.zeros(shape, bool), np.zeros(shape, np.float32)
        for row, track in enumerate(collection.tracks):
            matrix[row, [column[tag] for tag in track.tags]] = True
            for tag in track.weights.keys() & column.keys():
                weights[row, column[tag]] = track.weights[tag]
        ids = np.array([track.id for track in collection.tracks], object)
        labels = Labels(matrix, weights, groups)
        return cls(ids, collection.vocabulary, labels, test_fold, collection.answers)

    @property
    def folds(self) -> int:
        return int(self.test_fold.max()) + 1

    def split(self, fold: int) -> tuple[Array, Array]:
        """The training rows and the test rows."""
        test = self.test_fold == fold
        return np.flatnonzero(~test & (self.test_fold != UNUSED)), np.flatnonzero(test)

    def save(self, path: Path) -> None:
        columns = {
            "track": list(self.tracks),
            "fold": self.test_fold,
            "group": self.labels.groups,
            "tags": self.labels.matrix,
            "weights": self.labels.weights,
        }
        write_columns(path, columns, note=(self.vocabulary, self.answers))

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        columns = read_columns(path)
        labels = Labels(columns["tags"], columns["weights"], columns["group"])
        vocabulary, answers = read_note(path)
        return cls(columns["track"], vocabulary, labels, columns["fold"], answers)
