"""A system's features for many tracks: from the store, or from the user's table."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from smlentf.core.arrays import Views
from smlentf.core.parallel import for_each
from smlentf.core.tracks import Track
from smlentf.library.store import stored_analyses
from smlentf.systems.parts import Features, FeatureSet, FeatureTable
from smlentf.systems.system import joined_views

log = logging.getLogger(__name__)


def _pooled(parts: Sequence[FeatureSet], path: str) -> tuple[dict[str, Views], str] | str:
    """Views by feature set, and a warning. The segments need not travel between processes."""
    found = stored_analyses(parts, path)
    if isinstance(found, str):
        return found
    return {part.name: each.views for part, each in zip(parts, found)}, found[0].warning


def _from_audio(
    parts: Sequence[FeatureSet], tracks: Sequence[Track], cores: int
) -> Iterator[dict[str, Views] | str]:
    paths = [track.path for track in tracks]
    for found, path in zip(for_each(partial(_pooled, parts), paths, cores, "Listening"), paths):
        if isinstance(found, str):
            yield found
            continue
        by_set, warning = found
        if warning:
            log.warning("%s: %s.", path, warning)
        yield by_set


def _from_table(
    part: FeatureTable, tracks: Sequence[Track], folder: Path
) -> Iterator[dict[str, Views] | str]:
    for found in part.look_up(tracks, folder):
        yield found if isinstance(found, str) else {part.name: found}


def features_of(
    parts: Sequence[Features], tracks: Sequence[Track], folder: Path, cores: int
) -> Iterator[Views | str]:
    """Each track's features, or why it has none. The tracks' table is in `folder`."""
    sources: list[Iterable[dict[str, Views] | str]] = [
        _from_table(part, tracks, folder) for part in parts if isinstance(part, FeatureTable)
    ]
    if heard := [part for part in parts if isinstance(part, FeatureSet)]:
        sources.append(_from_audio(heard, tracks, cores))
    for found in zip(*sources, strict=True):
        by_set: dict[str, Views] = {}
        for each in found:
            if isinstance(each, str):
                yield each
                break
            by_set |= each
        else:
            yield joined_views(parts, [by_set[part.name] for part in parts])
