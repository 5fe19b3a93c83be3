"""Per-track scores of one system in one fold, and their Parquet table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from smlentf.core.arrays import Array, Scores
from smlentf.library.parquet import read_columns, read_note, to_arrow, write_columns

NO_K = 0  # For a system with no embedding.
_LOWEST = float(np.finfo(np.float32).min)  # It is stored for -inf, which scikit-learn rejects.


@dataclass(frozen=True)
class FoldScores:
    tracks: list[str]
    vocabulary: list[str]
    truth: Array  # (tracks, tags)
    training_counts: Array  # (tags,)
    frequency: Array  # (tags,), among the training tracks for which each is known
    by_k: dict[int, Scores]
    further_draws: Sequence[Array] = ()  # Of a control that is judged by the mean of several.
    unknown: Array | None = None  # (tracks, tags); these are never scored
    chosen_k: int = NO_K  # The best of several on held-out training or validation tracks.
    caveat: str = ""  # A sentence that must go wherever these scores are shown.
    # At each k, the score from which each tag is predicted, as the validation tracks chose it.
    thresholds: dict[int, Array] = field(default_factory=dict)

    @property
    def known(self) -> Array:
        return np.ones(self.truth.shape, bool) if self.unknown is None else ~self.unknown

    def _numbers(self) -> dict[str, list[Array]]:
        """The table's columns of numbers, each as one (tracks, tags) array for each k."""
        scores = self.by_k.values()
        columns = {"score": [each.score for each in scores]}
        if probabilities := [each.probability for each in scores if each.probability is not None]:
            columns["probability"] = probabilities
        return columns | {f"draw_{at}": [draw] for at, draw in enumerate(self.further_draws, 2)}

    def save(self, path: str | Path) -> None:
        """One row for each k, track and tag."""
        ks, tracks, tags = len(self.by_k), len(self.tracks), len(self.vocabulary)
        numbers = self._numbers()

        def names(indices: Array, texts: Sequence[str]) -> pa.Array:
            return pa.DictionaryArray.from_arrays(
                to_arrow(indices.astype(np.int32)), to_arrow(texts)
            )

        columns = {
            "k": np.repeat(np.array(list(self.by_k), np.int32), tracks * tags),
            "track": names(np.tile(np.repeat(np.arange(tracks), tags), ks), self.tracks),
            "tag": names(np.tile(np.arange(tags), ks * tracks), self.vocabulary),
            "truth": np.tile(self.truth.ravel(), ks),
            **{name: np.maximum(np.ravel(arrays), _LOWEST) for name, arrays in numbers.items()},
        }
        if self.unknown is not None:
            columns["known"] = np.tile(self.known.ravel(), ks)
        note = {
            "k": list(self.by_k),
            "chosen_k": self.chosen_k,
            "caveat": self.caveat,
            "thresholds": [self.thresholds[k].tolist() for k in self.by_k if self.thresholds],
            "kinds": [*numbers, *columns.keys() & {"known"}],
            "tracks": self.tracks,
            "vocabulary": self.vocabulary,
            "training_counts": self.training_counts.tolist(),
            "frequency": self.frequency.tolist(),
        }
        for name in columns.keys() - {"track", "tag"}:
            columns[name] = to_arrow(columns[name])
        write_columns(path, columns, note)

    @classmethod
    def load(cls, path: str | Path) -> "FoldScores":
        note = read_note(path)
        shape = len(note["k"]), len(note["tracks"]), len(note["vocabulary"])
        columns = {
            name: column.reshape(shape)
            for name, column in read_columns(path, ["truth", *note["kinds"]]).items()
        }
        for name in columns.keys() - {"truth", "known"}:
            columns[name] = np.where(columns[name] > _LOWEST, columns[name], -np.inf)
        probabilities = columns.get("probability", [None] * len(note["k"]))
        by_k = dict(zip(note["k"], map(Scores, columns["score"], probabilities)))
        counts = np.array(note["training_counts"])
        return cls(
            note["tracks"],
            note["vocabulary"],
            columns["truth"][0],
            counts,
            np.array(note["frequency"]),
            by_k,
            [columns[name][0] for name in note["kinds"] if name.startswith("draw_")],
            ~columns["known"][0] if "known" in columns else None,
            note.get("chosen_k", NO_K),
            note.get("caveat", ""),
            dict(zip(note["k"], map(np.array, note.get("thresholds", ())))),
        )
