"""A system's features for many tracks: from the store, or from the user's table."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from smlentf.core.arrays import Segment, Views
from smlentf.core.parallel import for_each
from smlentf.core.tracks import Track
from smlentf.library.analysis import Analysis, Heard, joined_windows
from smlentf.library.store import stored_analyses
from smlentf.systems.parts import Features, FeatureSet, FeatureTable
from smlentf.systems.system import joined_views

log = logging.getLogger(__name__)
_BySet = dict[str, Heard]


def _analysed(
    parts: Sequence[FeatureSet], paths: Sequence[str], cores: int, in_windows: bool, quiet: bool
) -> Iterator[list[Analysis] | str]:
    analyse = partial(stored_analyses, parts, in_windows=in_windows)
    for found, path in zip(for_each(analyse, paths, cores, "Listening"), paths):
        if not isinstance(found, str) and found[0].warning and not quiet:
            log.warning("%s: %s.", path, found[0].warning)
        yield found


def _from_table(
    part: FeatureTable, tracks: Sequence[Track], folder: Path
) -> Iterator[_BySet | str]:
    for found in part.look_up(tracks, folder):
        yield found if isinstance(found, str) else {part.name: Heard(found)}


def heard_of(
    parts: Sequence[Features],
    tracks: Sequence[Track],
    folder: Path,
    cores: int,
    quiet: bool = False,
) -> Iterator[Heard | str]:
    """Each track's features, or why it has none. The tracks' table is in `folder`."""
    sources: list[Iterable[_BySet | str]] = [
        _from_table(part, tracks, folder) for part in parts if isinstance(part, FeatureTable)
    ]
    if sets := [part for part in parts if isinstance(part, FeatureSet)]:
        sources.append(
            found
            if isinstance(found, str)
            else {part.name: Heard(each.views, each.segments) for part, each in zip(sets, found)}
            for found in _analysed(sets, [track.path for track in tracks], cores, False, quiet)
        )
    for found in zip(*sources, strict=True):
        by_set: _BySet = {}
        for each in found:
            if isinstance(each, str):
                yield each
                break
            by_set |= each
        else:
            views = joined_views(parts, [by_set[part.name].views for part in parts])
            yield Heard(views, by_set[parts[0].name].segments if len(parts) == 1 else ())


def features_of(
    parts: Sequence[Features], tracks: Sequence[Track], folder: Path, cores: int
) -> Iterator[Views | str]:
    """The same, of whole tracks alone."""
    for found in heard_of(parts, tracks, folder, cores):
        yield found if isinstance(found, str) else found.views


def windows_of(
    parts: Sequence[FeatureSet], paths: Sequence[str], cores: int
) -> Iterator[list[Segment] | str]:
    for found in _analysed(parts, paths, cores, True, False):
        yield found if isinstance(found, str) else joined_windows(parts, found)
