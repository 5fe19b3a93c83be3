"""What tracks say of some tags, as arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from smlentf.core.arrays import Array, Clues
from smlentf.core.names import name_key
from smlentf.core.tracks import Track

_LONGEST_NAME = 100  # An array of text gives every item the room of the longest.


def _names(keys: list[str]) -> Array:
    return np.array([key[:_LONGEST_NAME] for key in keys], str)


def clues_of(
    tracks: Sequence[Track], vocabulary: Sequence[str], fields: Mapping[str, str]
) -> Clues:
    """`fields` has, by its key, the field of each tag that the tracks' source can say no to."""
    column = {name_key(tag): at for at, tag in enumerate(vocabulary)}
    carried, known = np.zeros((2, len(tracks), len(vocabulary)), bool)
    patterns: dict[tuple[frozenset[str], ...], Array] = {}
    for row, track in enumerate(tracks):
        if (pattern := (track.blank, track.unknown, track.no)) not in patterns:
            patterns[pattern] = np.array(
                [key in fields and not track.is_unknown(key, fields[key]) for key in column], bool
            )
        known[row] = patterns[pattern]
        known[row, [column[key] for key in track.no if key in column]] = True
        carried[row, [column[key] for key in map(name_key, track.tags) if key in column]] = True
    artists = [name_key(track.artist) for track in tracks]
    # Many artists have an album of the same name.
    albums = [
        track.album and f"{name_key(track.album)}\n{by}" for track, by in zip(tracks, artists)
    ]
    return Clues(_names(artists), _names(albums), carried, known | carried)


def field_numbers(names: Sequence[str]) -> Array:
    return np.unique(names, return_inverse=True)[1]
