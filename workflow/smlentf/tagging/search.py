"""Rank tracks for some tags, or by likeness to a track."""

import os
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Views, count
from smlentf.core.errors import SmlentfError, did_you_mean, some
from smlentf.core.names import name_key
from smlentf.core.tracks import Track
from smlentf.io.guard import Output, guard
from smlentf.io.playlist import is_our_playlist, write_playlist
from smlentf.tagging.model import Model
from smlentf.tagging.tag import Tagger


class Match(NamedTuple):
    track: Track
    score: float


def find_tag(vocabulary: Sequence[str], wanted: str) -> int:
    """By its name in any case, or by the part after its category: `rock` for `genre: rock`."""
    key, keys = name_key(wanted), [name_key(tag) for tag in vocabulary]
    if key in keys:
        return keys.index(key)
    short = [name.replace("---", ":").rpartition(":")[2].strip() for name in keys]
    if short.count(key) == 1:
        return short.index(key)
    near = get_close_matches(key, short, n=3)
    names = [tag for tag, name in zip(vocabulary, short) if name in near or key in name]
    advice = (
        f" Did you mean {some([repr(name) for name in names])}?"
        if names
        else did_you_mean(wanted, vocabulary, cutoff=0)
    )
    raise SmlentfError(f"The model has no tag {wanted!r}.{advice}")


def relevance(model: Model, views: Views, tags: Sequence[int], examples: Sequence[Views]) -> Array:
    """The chance that a track has all the tags, times its mean likeness to the examples.

    A system with no probabilities adds its scores instead.
    """
    parts = np.empty((count(views), 0))
    if tags:
        parts = model.scores(views).ranked_by("likely")[:, list(tags)]
    if examples:
        alike = [model.likeness(views, example) for example in examples]
        parts = np.column_stack([parts, np.mean(alike, axis=0)])
    return parts.prod(axis=1) if model.header.probabilities else parts.sum(axis=1)


def search(
    tagger: Tagger,
    sources: Sequence[Path],
    tags: Sequence[str],
    like: Sequence[Path],
    top: int | None,
    playlist: Path | None = None,
    force: bool = False,
) -> list[Match]:
    """The best `top` tracks, or all. There are none if an example cannot be used."""
    wanted = [find_tag(tagger.model.vocabulary, tag) for tag in tags]
    tracks = tagger.find(sources)
    inputs = [*tagger.protected_paths, *map(str, like), *(track.path for track in tracks)]
    guard([Output(playlist, "a playlist", is_our_playlist)], inputs, force)
    examples = [
        views
        for path in like
        for _, views in tagger.batches([Track(str(path), str(path.absolute()))])
    ]
    if len(examples) < len(like):
        return []
    if own := {os.path.realpath(path) for path in like}:
        tracks = [track for track in tracks if os.path.realpath(track.path) not in own]
    matches = [
        match
        for batch, views in tagger.batches(tracks)
        for match in map(Match, batch, relevance(tagger.model, views, wanted, examples).tolist())
    ]
    best = sorted(matches, key=lambda match: -match.score)[:top]
    if playlist and best:
        write_playlist(playlist, [match.track.path for match in best])
    return best
