"""Keep in memory all that the page needs of a library, as far as it has been analysed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, State, section, take
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest
from smlentf.core.tracks import Track
from smlentf.library.albums import record_of
from smlentf.library.library import Library
from smlentf.method.annotation.teaching import Pool
from smlentf.method.parts import Features
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.search.rows import SearchRows, Similarity
from smlentf.tagging.writing.destination import Destination
from smlentf.tagging.writing.left_out import key_of
from smlentf.tagging.writing.table import destination_of

_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "’": "'"})


def folded(text: str) -> str:
    """Return text as people type it in a search: in lower case, and with no accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)


def keys_of(library: Library) -> list[str]:
    """Return a key for each track. A further copy of a recording has its path's hash added."""
    keys: dict[str, None] = {}
    for track, recording in zip(library.tracks, library.recordings):
        key = key_of(recording or digest(track.id))
        keys[f"{key}-{digest(track.id)}" if key in keys else key] = None
    return list(keys)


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


class ScoredTagger(Tagger):
    """Takes the scores by sound from those that are in memory, so that no file is opened."""

    def __init__(self, tagger: Tagger, scores: State) -> None:
        super().__init__(tagger.model, tagger.settings, tagger.library)
        self._scores, tracks = scores, tagger.library.tracks
        self._row = {tracks[track].id: row for row, track in enumerate(scores["track"].tolist())}

    def scores(self, tracks: Sequence[Track]) -> Iterator[State]:
        places = [at for at, track in enumerate(tracks) if track.id in self._row]
        rows = np.array([self._row[tracks[at].id] for at in places], int)
        yield take(self._scores, rows) | {"track": np.array(places, int)}


class Snapshot:
    """Holds the usable tracks with their features. A track goes by its row in the library."""

    def __init__(self, rows: SearchRows) -> None:
        self.library: Library = rows.library
        self.parts: Sequence[Features] = rows.parts
        self.rows, self.views = rows, section("views", rows.features)
        self.usable: list[int] = rows.features["track"].tolist()
        self.place = {track: row for row, track in enumerate(self.usable)}
        self.keys = keys_of(self.library)
        self._row_of = {self.keys[row]: row for row in self.usable}
        self.similarity = _KeptSimilarity(rows)
        self.seconds = np.array([each.seconds or 0 for each in self.library.examine()])
        self._scored: dict[str, SearchRows] = {}
        self._destination: tuple[Model, Destination] | None = None
        self._words = [
            folded(f"{each.artist} {each.album} {self.title(row)}")
            for row, each in enumerate(self.library.tracks)
        ]

    def title(self, row: int) -> str:
        """Return a track's title, or else the name of its file."""
        track = self.library.tracks[row]
        return track.title or Path(track.path or track.id).stem

    def row_of(self, key: str) -> int | None:
        """Return the usable track that a key names, or else another copy of its recording."""
        return self._row_of.get(key, self._row_of.get(key_of(key)))

    def usable_row(self, key: str) -> int:
        """Return the track that a key names, or raise an error if it is not there to be used."""
        if (row := self.row_of(key)) is None:
            raise SmlentfError("That track is no longer in this library.", "no_such_track")
        return row

    def scored(self, tagger: Tagger) -> SearchRows:
        """Return the rows with a model's scores, which are computed once."""
        if (rows := self._scored.get(key := tagger.model.cache_key)) is None:
            rows = SearchRows(self.library, self.parts, tagger)
            rows.features = self.rows.features
            _ = rows.scores
            self._scored = {**dict(list(self._scored.items())[-1:]), key: rows}
        return rows

    def from_stored_scores(self, tagger: Tagger) -> Tagger:
        """Return a tagger that gives the same tags as another, without opening any file."""
        return ScoredTagger(tagger, self.scored(tagger).scores)

    def destination(self, tagger: Tagger) -> Destination:
        """Return where Apply would put the tags. A table is read once for each model."""
        if self._destination is None or self._destination[0] is not tagger.model:
            self._destination = tagger.model, destination_of(tagger)
        return self._destination[1]

    def with_words(self, text: str) -> Array:
        """Return which tracks have all of some words in their title, artist and album."""
        found = np.ones(len(self._words), bool)
        for word in folded(text).split():
            found &= [word in own for own in self._words]
        return found

    @cached_property
    def _records(self) -> dict[object, list[int]]:
        tracks = defaultdict[object, list[int]](list)
        for track in self.usable:
            tracks[record_of(self.library.tracks[track]) or track].append(track)
        return tracks

    def album_of(self, track: int) -> list[int]:
        """Return the tracks on the same record, whoever plays them, or else the one track."""
        return self._records.get(record_of(self.library.tracks[track]), [track])
