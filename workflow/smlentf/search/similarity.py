"""Measure how alike tracks sound, as a model does or by a measure fitted to the library."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from smlentf.annotation.similarity import fit_space, kernel, place
from smlentf.core.arrays import Array, State, Views, count, section, stack, take
from smlentf.core.tracks import Track
from smlentf.search.rows import SearchRows

_SAMPLE, _AT_ONCE = 1000, 4096


class Similarity:
    """Places the rows of a search's `features` in a space where near means alike."""

    def __init__(self, rows: SearchRows, by_model: bool = True) -> None:
        # The starter has no training tracks, and so no measure of its own.
        has_measure = by_model and rows.model and rows.model.header.tracks
        self._rows, self._model = rows, rows.model if has_measure else None

    @cached_property
    def _space(self) -> State:
        """Return the model's own measure if it has kept one, or else fit one to an even sample."""
        if self._model and not self._model.system.embedding:
            own = section("annotator/space", self._model.state)
            if all(f"{name}/mean" in own for name in self._model.header.views):
                return own
        views = section("views", self._rows.features)
        return fit_space(take(views, slice(None, None, 1 + count(views) // _SAMPLE)))

    def points(self, rows: Array | slice) -> Array:
        """Return the places of some rows, to be compared by `kernel`."""
        return self.placed(take(section("views", self._rows.features), rows))

    def placed(self, views: Views) -> Array:
        return place(self._space, views)

    def all_points(self) -> Array:
        starts = range(0, len(self._rows.features["track"]), _AT_ONCE)
        return np.vstack([self.points(slice(start, start + _AT_ONCE)) for start in starts])

    def to(self, paths: Sequence[Path]) -> Array | None:
        """Return each row's mean similarity to some files, up to 1, or None if one fails."""
        tracks = [Track(str(path), str(path.absolute())) for path in paths]
        examples = [each.views for _, each in self._rows.library.features(self._rows.parts, tracks)]
        if len(examples) < len(tracks):
            return None
        views, found = section("views", self._rows.features), []
        for start in range(0, count(views), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            if self._model:
                alike = [
                    self._model.similarity(take(views, rows), stack([each])) for each in examples
                ]
                found.append(np.mean(alike, axis=0))
            else:
                found.append(
                    kernel(self.points(rows), self.placed(stack(list(examples)))).mean(axis=1)
                )
        return np.concatenate(found)
