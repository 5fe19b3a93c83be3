"""Per-track scores of one system in one fold, and their Parquet table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from smlentf.arrays import Array
from smlentf.parquet import read_columns, read_note, write_columns

NO_K = 0  # For a system with no embedding.


@dataclass(frozen=True)
class FoldScores:
    tracks: list[str]
    vocabulary: list[str]
    truth: Array  # (tracks, tags)
    training_counts: Array  # (tags,)
    training_tracks: int
    by_k: dict[int, dict[str, Array]]  # "score", and perhaps "probability": (tracks, tags)

    def save(self, path: Path) -> None:
        """One row for each k, track and tag."""
        ks, tracks, tags = len(self.by_k), len(self.tracks), len(self.vocabulary)
        kinds = next(iter(self.by_k.values()))

        def names(indices: Array, texts: Sequence[str]) -> pa.Array:
            return pa.DictionaryArray.from_arrays(
                indices.astype(np.int32), pa.array(texts, pa.string())
            )

        columns = {
            "k": np.repeat(np.array(list(self.by_k), np.int32), tracks * tags),
            "track": names(np.tile(np.repeat(np.arange(tracks), tags), ks), self.tracks),
            "tag": names(np.tile(np.arange(tags), ks * tracks), self.vocabulary),
            "truth": np.tile(self.truth.ravel(), ks),
            **{kind: np.ravel([scores[kind] for scores in self.by_k.values()]) for kind in kinds},
        }
        note = {
            "k": list(self.by_k),
            "kinds": list(kinds),
            "tracks": self.tracks,
            "vocabulary": self.vocabulary,
            "training_counts": self.training_counts.tolist(),
            "training_tracks": self.training_tracks,
        }
        write_columns(path, columns, note)

    @classmethod
    def load(cls, path: Path) -> "FoldScores":
        note = read_note(path)
        shape = len(note["k"]), len(note["tracks"]), len(note["vocabulary"])
        columns = {
            name: column.reshape(shape)
            for name, column in read_columns(path, ["truth", *note["kinds"]]).items()
        }
        by_k = {
            k: {kind: columns[kind][at] for kind in note["kinds"]} for at, k in enumerate(note["k"])
        }
        counts = np.array(note["training_counts"])
        return cls(
            note["tracks"],
            note["vocabulary"],
            columns["truth"][0],
            counts,
            note["training_tracks"],
            by_k,
        )
