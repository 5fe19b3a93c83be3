"""Keep in memory all that the page needs of a library, as far as it has been analysed."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from smlentf.annotation.teaching import Pool
from smlentf.core.arrays import Array, section
from smlentf.core.names import name_key
from smlentf.library.library import Library
from smlentf.model.tagger import Tagger
from smlentf.search.rows import SearchRows
from smlentf.search.similarity import Similarity
from smlentf.systems.parts import Features

_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "’": "'"})


def _folded(text: str) -> str:
    """Return text as people type it in a search: in lower case, and with no accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)


class _KeptSimilarity(Similarity):
    """Places the tracks once, and takes as examples only tracks of the library."""

    def __init__(self, rows: SearchRows) -> None:
        super().__init__(rows)
        self._points: Array | None = None
        self._points = self.all_points()
        self.pool, tracks = Pool(self._points), rows.library.tracks
        self._row = {tracks[track].path: row for row, track in enumerate(rows.features["track"])}

    def points(self, rows: Array | slice) -> Array:
        return super().points(rows) if self._points is None else self._points[rows]

    def to(self, paths: Sequence[Path]) -> Array | None:
        rows = [self._row[path] for path in self._row.keys() & set(map(str, paths))]
        return self.pool.likeness(rows).mean(axis=0) if rows else None


class Snapshot:
    """Holds the usable tracks with their features. A track goes by its row in the library."""

    def __init__(self, rows: SearchRows) -> None:
        self.library: Library = rows.library
        self.parts: Sequence[Features] = rows.parts
        self.rows, self.views = rows, section("views", rows.features)
        self.usable: list[int] = rows.features["track"].tolist()
        self.place = {track: row for row, track in enumerate(self.usable)}
        self.similarity = _KeptSimilarity(rows)
        self.seconds = np.array([each.seconds or 0 for each in self.library.examine()])
        self._scored: dict[str, SearchRows] = {}
        self._words = [
            _folded(f"{each.artist} {each.album} {each.title or Path(each.path).stem}")
            for each in self.library.tracks
        ]

    def scored(self, tagger: Tagger) -> SearchRows:
        """Return the rows with a model's scores, which are computed once."""
        if (rows := self._scored.get(key := tagger.model.fingerprint)) is None:
            rows = SearchRows(self.library, self.parts, tagger)
            rows.features = self.rows.features
            _ = rows.scores
            self._scored = {**dict(list(self._scored.items())[-1:]), key: rows}
        return rows

    def with_words(self, text: str) -> Array:
        """Return which tracks have all of some words in their title, artist and album."""
        found = np.ones(len(self._words), bool)
        for word in _folded(text).split():
            found &= [word in own for own in self._words]
        return found

    def _album_key(self, track: int) -> tuple[str, str]:
        own = self.library.tracks[track]
        return name_key(own.album), os.path.dirname(own.path)  # noqa: PTH120  (pathlib is slow)

    @cached_property
    def _albums(self) -> dict[tuple[str, str], list[int]]:
        found = defaultdict(list)
        for track in self.usable:
            found[self._album_key(track)].append(track)
        return {key: tracks for key, tracks in found.items() if key[0]}

    def album_of(self, track: int) -> list[int]:
        """Return the tracks with the same album name in the same folder, or else the one track."""
        return self._albums.get(self._album_key(track), [track])
