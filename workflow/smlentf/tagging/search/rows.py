"""Give a search the scores and features of tracks or passages, and how alike they sound."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np

from smlentf.core.arrays import (
    Array,
    State,
    Views,
    count,
    prefixed,
    section,
    stack,
    take,
    weighted_mean,
)
from smlentf.core.tracks import Track
from smlentf.library.library import Library
from smlentf.library.store import joined
from smlentf.method.annotation.similarity import fit_space, kernel, place
from smlentf.method.parts import Features
from smlentf.tagging.model.tagger import TRACKS_AT_ONCE, Tagger
from smlentf.tagging.model.timeline import sets_to_window, timeline_of

_SAMPLE, _AT_ONCE = 1000, 4096


class SearchRows:
    """Holds arrays by name, with a row for each usable track or for each of its passages.

    `track` has each row's place in the library, and `times` a passage's start and end.
    """

    def __init__(
        self,
        library: Library,
        parts: Sequence[Features],
        tagger: Tagger | None = None,
        of_passages: bool = False,
    ) -> None:
        self.library, self.parts, self.of_passages = library, parts, of_passages
        self._tagger, self.model = tagger, tagger.model if tagger else None

    def _of_tracks(self, rows: list[int]) -> Iterator[State]:
        tracks = [self.library.tracks[row] for row in rows]
        row_of = {track.id: row for track, row in zip(tracks, rows)}
        usable = self.library.features(self.parts, tracks)
        usable = self._tagger.features(tracks) if self._tagger else usable
        while batch := list(islice(usable, TRACKS_AT_ONCE)):
            views = prefixed("views", stack([each.views for _, each in batch]))
            yield {"track": np.array([row_of[track.id] for track, _ in batch]), **views}

    def _of_passages(self, with_scores: bool, rows: list[int]) -> Iterator[State]:
        assert self.model is not None
        system, tracks = self.model.system, [self.library.tracks[row] for row in rows]
        row_of = {track.id: row for track, row in zip(tracks, rows)}
        for track, windows in self.library.windows(sets_to_window(system), tracks):
            timeline = timeline_of(self.model.scores, windows)
            merged = timeline.merged(cuts := timeline.cuts(system))
            if with_scores:
                values = {"scores": merged.scores.ranked_by("likely").astype(np.float32)}
            else:
                values = prefixed("views", stack([weighted_mean(windows[cut]) for cut in cuts]))
            yield {"track": np.full(len(cuts), row_of[track.id]), "times": merged.times, **values}

    def _rows(self, with_scores: bool) -> State:
        library, tracks = self.library, self.library.tracks
        library.examine(self.parts)
        if self.model and self.of_passages:
            compute = partial(self._of_passages, with_scores)
            found = library.cached(self.parts, tracks, compute, with_scores, self.model.cache_key)
        elif self._tagger and with_scores:
            found = self._tagger.scores(tracks)
        else:
            found = library.cached(self.parts, tracks, self._of_tracks)
        return joined(list(found))

    @cached_property
    def scores(self) -> State:
        """Return the model's probabilities by sound, or else its scores, in the array `scores`."""
        return self._rows(with_scores=True)

    @cached_property
    def features(self) -> State:
        """Return the features, as arrays named `views/NAME`."""
        return self._rows(with_scores=False)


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
