"""Give a search the scores and the features of a library's tracks, or of their passages."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np

from smlentf.core.arrays import State, prefixed, stack, weighted_mean
from smlentf.library.library import Library
from smlentf.model.tagger import TRACKS_AT_ONCE, Tagger
from smlentf.model.timeline import sets_to_window, timeline_of
from smlentf.systems.parts import Features

_LAYOUT = 2  # Raise it when the stored rows get other arrays.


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

    def _of_tracks(self, with_scores: bool, rows: list[int]) -> Iterator[State]:
        tracks = [self.library.tracks[row] for row in rows]
        row_of = {track.id: row for track, row in zip(tracks, rows)}
        usable = self.library.features(self.parts, tracks)
        usable = self._tagger.features(tracks) if self._tagger else usable
        while batch := list(islice(usable, TRACKS_AT_ONCE)):
            features = [each for _, each in batch]
            if self.model and with_scores:
                views, scores = self.model.predict(features)
                values = {
                    "scores": scores.ranked_by("likely").astype(np.float32),
                    "doubts": self.model.doubts(views),
                    "by_starter": self.model.by_starter(views),
                }
            else:
                values = prefixed("views", stack([each.views for each in features]))
            yield {"track": np.array([row_of[track.id] for track, _ in batch]), **values}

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
        compute = partial(self._of_passages if self.of_passages else self._of_tracks, with_scores)
        model = self.model.cache_key if self.model and (with_scores or self.of_passages) else ""
        return self.library.cached(
            self.parts, compute, with_scores, self.of_passages, model, _LAYOUT
        )

    @cached_property
    def scores(self) -> State:
        """Return the model's probabilities by sound, or else its scores, in the array `scores`."""
        return self._rows(with_scores=True)

    @cached_property
    def features(self) -> State:
        """Return the features, as arrays named `views/NAME`."""
        return self._rows(with_scores=False)
