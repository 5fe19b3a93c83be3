"""Get a system's features for many tracks, from the store or from the user's table."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Views, joined_views, prefixed, stack
from smlentf.core.errors import AudioError, Failure
from smlentf.core.npz import save_arrays
from smlentf.core.parallel import for_each
from smlentf.core.progress import counted
from smlentf.core.tracks import Track
from smlentf.library.analysis import Analysis, TrackFeatures
from smlentf.library.embeddings import read_arrays
from smlentf.library.index import FileRecord, audio_hash, duration, file_index
from smlentf.library.store import is_analysed, stored_analyses
from smlentf.method.parts import Features, FeatureSet, FeatureTable

log = logging.getLogger(__name__)


def _analyse(
    parts: Sequence[FeatureSet], in_windows: bool, path: str
) -> tuple[list[Analysis] | Failure, FileRecord]:
    """Analyse one file, perhaps in a worker, which hands what it learned back to the index."""
    try:
        audio_hash(path)
        duration(path)
        found: list[Analysis] | Failure = stored_analyses(parts, path, in_windows)
    except AudioError as cause:
        found = Failure(path, str(cause))
    return found, file_index().look_up(path)


def analyses(
    parts: Sequence[FeatureSet], paths: Sequence[str], cores: int, in_windows: bool = False
) -> Iterator[list[Analysis] | Failure]:
    """Yield each file's analysis by each feature set, or why it has none."""
    index, doing = file_index(), "Listening" if parts else "Reading audio"
    index.save()
    # To load stored features takes less time than to pass them between processes.
    is_new = [not is_analysed(parts, index.look_up(path), in_windows) for path in paths]
    for part in parts:
        lacking = (not is_analysed([part], index.look_up(path), in_windows) for path in paths)
        if part.needs_weights and any(is_new) and any(lacking):
            part.prepare()
    analyse = partial(_analyse, parts, in_windows)
    try:
        with closing(for_each(analyse, list(compress(paths, is_new)), cores, doing)) as results:
            for path, is_decoded in counted(zip(paths, is_new), len(paths)):
                found, record = next(results) if is_decoded else analyse(path)
                if record != index.look_up(path):
                    index.put(path, record)
                yield found
    finally:
        index.save()


def look_up(table: FeatureTable, tracks: Sequence[Track], folder: Path) -> list[Views | Failure]:
    """Return each track's features from a table or from arrays, or why it has none."""
    if (path := Path(table.file() or "")).is_dir() or path.suffix.lower() == ".npz":
        return read_arrays(table, tracks)
    from smlentf.library.tables.numbers import read_embeddings  # It needs pandas.

    return read_embeddings(table, tracks, folder)


def track_features(
    parts: Sequence[Features], tracks: Sequence[Track], folder: Path, cores: int
) -> Iterator[TrackFeatures | Failure]:
    """Yield each track's features, or why it has none. The tracks' table is in `folder`."""
    sets = [part for part in parts if isinstance(part, FeatureSet)]
    tables = {p.name: look_up(p, tracks, folder) for p in parts if isinstance(p, FeatureTable)}
    analysed = analyses(sets, [t.path for t in tracks], cores) if sets else ([] for _ in tracks)
    for row, found in enumerate(analysed):
        views = {name: rows[row] for name, rows in tables.items()}
        if isinstance(found, Failure):
            yield found
        elif failures := [each for each in views.values() if isinstance(each, Failure)]:
            yield failures[0]
        else:
            if warning := found[0].warning if found else "":
                log.warning("%s: %s.", tracks[row].path, warning)
            good = {name: each for name, each in views.items() if not isinstance(each, Failure)}
            good |= {part.name: each.views for part, each in zip(sets, found)}
            segments = found[0].segments if found and len(parts) == 1 else ()
            joined = joined_views([part.name for part in parts], [good[p.name] for p in parts])
            yield TrackFeatures(joined, segments, bool(warning))


def write_shard(path: str, part: Features, tracks: Sequence[Track], folder: Path) -> None:
    """Write each track's features, or why it has none. The tracks' table is in `folder`."""
    found = track_features([part], tracks, folder, 1)
    views = (each if isinstance(each, Failure) else each.views for each in found)
    save_shard(path, zip(views, (track.id for track in tracks)))


def save_shard(path: str, by_track: Iterable[tuple[Views | Failure, str]]) -> None:
    """Save one job's features or failures, each of which comes with its track's id."""
    good, bad = {}, []
    for found, track in by_track:
        if isinstance(found, Failure):
            log.info("%s", found)
            bad.append((track, *found))
        else:
            good[track] = found
    views = prefixed("views", stack(list(good.values()))) if good else {}
    save_arrays(path, {"tracks": np.array(list(good), str), "bad": np.array(bad, str), **views})
