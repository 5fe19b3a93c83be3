"""Turn what is known of some tracks into arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from smlentf.core.arrays import Array, Context
from smlentf.core.names import name_key
from smlentf.core.tracks import Track

_LONGEST_NAME = 100  # An array of text gives every item the room of the longest.


def _names(keys: list[str]) -> Array:
    return np.array([key[:_LONGEST_NAME] for key in keys], str)


def context_of(
    tracks: Sequence[Track], vocabulary: Sequence[str], fields: Mapping[str, str]
) -> Context:
    """Return the tracks' context. `fields` has the field of each tag that they can say no to."""
    column = {name_key(tag): at for at, tag in enumerate(vocabulary)}
    positive, known = np.zeros((2, len(tracks), len(vocabulary)), bool)
    patterns: dict[tuple[frozenset[str], ...], Array] = {}
    for row, track in enumerate(tracks):
        if (pattern := (track.blank, track.unknown, frozenset(track.answers))) not in patterns:
            patterns[pattern] = np.array(
                [key in fields and not track.is_unknown(key, fields[key]) for key in column], bool
            )
        known[row] = patterns[pattern]
        known[row, [column[key] for key in track.answers if key in column]] = True
        positive[row, [column[key] for key in map(name_key, track.tags) if key in column]] = True
    artists = [name_key(track.artist) for track in tracks]
    # Many artists have an album of the same name.
    albums = [
        track.album and f"{name_key(track.album)}\n{by}" for track, by in zip(tracks, artists)
    ]
    return Context(_names(artists), _names(albums), positive, known | positive)


def field_numbers(names: Sequence[str]) -> Array:
    return np.unique(names, return_inverse=True)[1]


def album_groups(albums: Array) -> Array:
    """Return numbers that are equal for the tracks of one album. A track with none is alone."""
    numbers = np.unique(albums, return_inverse=True)[1]
    return np.where(albums == "", len(albums) + np.arange(len(albums)), numbers)
