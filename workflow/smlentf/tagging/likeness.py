"""How alike a library's tracks sound: by a model's own measure, or by one fitted to the library."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from smlentf.annotation.similarity import fit_space, kernel, place
from smlentf.core.arrays import Array, State, Views, count, section, stack, take
from smlentf.tagging.library import Library
from smlentf.tagging.model import Model

_SAMPLE, _AT_ONCE = 1000, 4096


class Likeness:
    def __init__(self, library: Library, model: Model | None, of_passages: bool = False) -> None:
        self._library, self._model, self._of_passages = library, model, of_passages

    @cached_property
    def rows(self) -> State:
        return self._library.features(self._model, self._of_passages)

    @cached_property
    def _space(self) -> State:
        """From an even sample, or from the model's training tracks if it has kept their measure."""
        if self._model and not self._model.system.embedding:
            own = section("annotator/space", self._model.state)
            if all(f"{name}/mean" in own for name in self._model.header.views):
                return own
        views = section("views", self.rows)
        return fit_space(take(views, slice(None, None, 1 + count(views) // _SAMPLE)))

    def points(self, rows: Array | slice) -> Array:
        """For `kernel`."""
        return self.placed(take(section("views", self.rows), rows))

    def placed(self, views: Views) -> Array:
        return place(self._space, views)

    def all_points(self) -> Array:
        starts = range(0, len(self.rows["track"]), _AT_ONCE)
        return np.vstack([self.points(slice(start, start + _AT_ONCE)) for start in starts])

    def to(self, examples: Sequence[Views]) -> Array:
        """(rows,): the mean likeness, up to 1."""
        views, found = section("views", self.rows), []
        for start in range(0, count(views), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            if self._model:
                alike = [
                    self._model.likeness(take(views, rows), stack([each])) for each in examples
                ]
                found.append(np.mean(alike, axis=0))
            else:
                found.append(
                    kernel(self.points(rows), self.placed(stack(list(examples)))).mean(axis=1)
                )
        return np.concatenate(found)
