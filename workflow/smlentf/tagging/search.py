"""Rank tracks for some tags, or by likeness to a track."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from smlentf.annotation.stage import likeness
from smlentf.arrays import Array, Views, count
from smlentf.collection.tracks import name_key
from smlentf.errors import SmlentfError, did_you_mean, some
from smlentf.files import write_text
from smlentf.guard import starts_with
from smlentf.tagging.model import Model

log = logging.getLogger(__name__)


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
        scores = model.scores(views)
        parts = scores.get("probability", scores["score"])[:, list(tags)]
    if examples:
        alike = [likeness(model.system.annotator, model.state, views, each) for each in examples]
        parts = np.column_stack([parts, np.mean(alike, axis=0)])
    return parts.prod(axis=1) if model.header["probabilities"] else parts.sum(axis=1)


def _entry(file: str) -> list[str]:
    return [f"#EXTINF:-1,{Path(file).stem}", file]


def write_playlist(path: Path, files: Sequence[str]) -> None:
    """Extended M3U in UTF-8, with absolute paths so that it can be moved."""
    lines = ["#EXTM3U"]
    for file in files:
        if len(file.splitlines()) > 1:
            log.warning(
                "%r is not in the playlist, which cannot hold a line break in a name.", file
            )
        else:
            lines += _entry(file)
    write_text(path, "\n".join(lines) + "\n")


def is_our_playlist(path: Path) -> bool:
    """Whether it has exactly the form that `write_playlist` gives."""
    if not starts_with("#EXTM3U\n")(path):
        return False
    lines = path.read_bytes().decode("utf-8", "surrogateescape").split("\n")
    files = [file for file in lines[2::2] if Path(file).is_absolute()]
    return lines[1:] == [*(line for file in files for line in _entry(file)), ""]
