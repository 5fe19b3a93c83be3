"""Find the files in a library that hold the same recording."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

from smlentf.core.errors import AudioError
from smlentf.core.names import name_key
from smlentf.core.progress import progress
from smlentf.core.tracks import Track
from smlentf.io.index import duration, recording_of

SAME_SECONDS = 2.0  # Two encodings of one recording differ in length by no more.


def _groups(pairs: Iterable[tuple[Hashable, str]]) -> list[list[str]]:
    """Return the paths that share a key, wherever there are several."""
    by_key = defaultdict(list)
    for key, path in pairs:
        by_key[key].append(path)
    return [paths for paths in by_key.values() if len(paths) > 1]


def find_copies(tracks: Sequence[Track]) -> list[list[str]]:
    """Group the files with the same audio, or with the same artist, title and length."""
    by_path, seconds = {track.path: track for track in tracks if track.path}, {}
    for path in progress(by_path, len(by_path), "Looking for copies"):
        with suppress(AudioError):
            seconds[path] = duration(path)
    # Only a file that is about as long as another needs to be read whole.
    alike = [
        path
        for paths in _groups((round(own, 1), path) for path, own in seconds.items())
        for path in paths
    ]
    hashes = [(recording_of(path), path) for path in progress(alike, len(alike), "Comparing audio")]
    links = [
        pair for paths in _groups(each for each in hashes if each[0]) for pair in pairwise(paths)
    ]
    named = [by_path[path] for path in sorted(seconds, key=seconds.__getitem__)]
    keys = (
        ((name_key(t.artist), name_key(t.title)), t.path) for t in named if t.artist and t.title
    )
    for paths in _groups(keys):
        links += [(a, b) for a, b in pairwise(paths) if seconds[b] - seconds[a] <= SAME_SECONDS]
    group_of = {path: [path] for pair in links for path in pair}
    for one, other in links:
        if (kept := group_of[one]) is not (joined := group_of[other]):
            kept += joined
            group_of.update(dict.fromkeys(joined, kept))
    return sorted({id(group): sorted(group) for group in group_of.values()}.values())
