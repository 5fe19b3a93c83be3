"""Find the tracks that have something in common, such as their audio."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from smlentf.core.progress import progress
from smlentf.core.tracks import Track
from smlentf.library.index import file_index, opening_of, recording_of


def sharing(keys: Iterable[object]) -> list[list[int]]:
    """Return each set of two or more rows that have the same key. An empty key is nobody's."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        if key:
            rows[key].append(row)
    return [members for members in rows.values() if len(members) > 1]


def same_recordings(tracks: Sequence[Track]) -> list[list[int]]:
    """Return the sets of tracks whose files hold the same audio, whatever their tags."""
    paths = [track.path for track in tracks]
    known = [path and file_index().look_up(path).audio for path in paths]
    if all(known):
        return sharing(known)
    # Only files that begin alike are read whole.
    openings = (
        path and opening_of(path) for path in progress(paths, len(paths), "Comparing audio")
    )
    return [
        [alike[at] for at in same]
        for alike in sharing(openings)
        for same in sharing(recording_of(paths[row]) for row in alike)
    ]
