"""Turn a ranking into a list that people would play."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError
from smlentf.core.guard import Output
from smlentf.core.names import name_key
from smlentf.experiment.check import SAME_SECONDS
from smlentf.library.library import Library
from smlentf.library.playlist import PlaylistEntry, is_our_playlist, write_playlist
from smlentf.library.rekordbox import write_rekordbox
from smlentf.method.annotation.similarity import kernel
from smlentf.tagging.search.rows import Similarity

SAME_SOUND = 0.9  # Of the kernel. With the same length, it is another encoding of one recording.
_MOST_TO_ORDER = 2000


class Match(NamedTuple):
    """Holds a track that a search found. `start` and `end` are a passage's, in seconds."""

    track: str
    score: float
    path: str
    artist: str
    title: str
    seconds: float
    start: float | None = None
    end: float | None = None

    @property
    def length(self) -> float:
        return self.seconds if self.end is None else self.end - (self.start or 0)


class Limits(NamedTuple):
    top: int | None = None
    per_artist: int | None = None
    minutes: float | None = None
    one_copy: bool = False


Ranked = tuple[int, Match]
"""Holds a match, and its row among the features that `Similarity` compares."""


def _without_copies(ranked: Iterable[Ranked], similarity: Similarity) -> Iterator[Ranked]:
    """Drop each copy, which has the same length and the same names or the same sound."""
    by_second: dict[int, list[tuple[Match, Array]]] = {}

    def names(match: Match) -> tuple[str, str, float | None]:
        return name_key(match.artist), name_key(match.title), match.start

    for row, match in ranked:
        point, second = similarity.points(np.array([row])), round(match.seconds)
        near = [
            each
            for at in range(second - 2, second + 3)
            for each in by_second.get(at, ())
            if abs(each[0].seconds - match.seconds) <= SAME_SECONDS
        ]
        is_named_alike = (
            match.artist and match.title and any(names(other) == names(match) for other, _ in near)
        )
        if is_named_alike or (
            near and kernel(point, np.vstack([each for _, each in near])).max() > SAME_SOUND
        ):
            continue
        by_second.setdefault(second, []).append((match, point))
        yield row, match


def limited(ranked: Iterable[Ranked], limits: Limits, similarity: Similarity) -> Iterator[Ranked]:
    """Yield the matches that fit the limits. One with no artist is not counted against any."""
    by_artist, room = Counter[str](), 60 * (limits.minutes or np.inf)
    has_room = (
        (row, match)
        for row, match in ranked
        if match.length <= 60 * (limits.minutes or np.inf)
        and not (match.artist and by_artist[name_key(match.artist)] == limits.per_artist)
    )
    for row, match in _without_copies(has_room, similarity) if limits.one_copy else has_room:
        if (room := room - match.length) < 0:
            return
        by_artist[name_key(match.artist)] += 1
        yield row, match


def playing_order(points: Array) -> list[int]:
    """Order points from the first so that neighbours are near: greedily, and then by 2-opt."""
    distances, order = np.sqrt(1 / kernel(points, points) - 1), [0]
    left = np.arange(len(points)) > 0
    while left.any():
        order.append(int(np.where(left, distances[order[-1]], np.inf).argmin()))
        left[order[-1]] = False
    # A last stop at no distance from any track lets the path end anywhere.
    distances, path, is_better = np.pad(distances, (0, 1)), np.array([*order, len(order)]), True
    while is_better:
        is_better = False
        for at in range(1, len(order) - 1):
            before, first, lasts, afters = path[at - 1], path[at], path[at + 1 : -1], path[at + 2 :]
            gains = distances[before, first] + distances[lasts, afters]
            gains -= distances[before, lasts] + distances[first, afters]
            if gains.max() > 1e-9:
                end = at + 2 + int(gains.argmax())
                path[at:end], is_better = path[at:end][::-1].copy(), True
    return list(path[:-1].tolist())


def playlist_output(path: Path | None) -> Output:
    """Describe a playlist for the guard, or raise an error if its suffix names another format."""
    suffix = path.suffix.lower() if path else ""
    if suffix not in ("", ".m3u", ".m3u8", ".xml"):
        raise SmlentfError(
            f"{path}: smlentf writes no {suffix} playlists; end the name in .m3u8 or .m3u, or in "
            ".xml for Rekordbox."
        )
    return Output(path, "a playlist", is_ours=None if suffix == ".xml" else is_our_playlist)


def save(path: Path, chosen: Sequence[Ranked], similarity: Similarity, library: Library) -> None:
    """Write the matches as a playlist, in an order in which neighbours sound alike."""
    order = list(range(len(chosen)))
    if len(chosen) <= _MOST_TO_ORDER:
        order = playing_order(similarity.points(np.array([row for row, _ in chosen])))
    matches = (chosen[at][1] for at in order)
    entries = [PlaylistEntry(m.path, m.artist, m.title, m.length, m.start, m.end) for m in matches]
    if path.suffix.lower() == ".xml":
        write_rekordbox(path, {path.stem: entries}, library.sources, library.settings.path_prefixes)
    else:
        write_playlist(path, entries, library.sources)
    playlist_output(path).remember()
