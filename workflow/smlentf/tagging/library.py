"""The features of a user's audio files."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from smlentf.arrays import Views, stack
from smlentf.collection.tracks import Collection, Track
from smlentf.errors import SmlentfError, bad_tracks_error
from smlentf.features.cache import cached_features
from smlentf.features.precomputed import look_up
from smlentf.parallel import for_each
from smlentf.settings import Settings
from smlentf.steps import Step
from smlentf.tagging.model import Model

log = logging.getLogger(__name__)
_TRACKS_AT_ONCE = 256
Failures = list[tuple[str, str]]
"""Files that cannot be used, each with its cause."""


def _analysed(step: Step, tracks: Sequence[Track], cores: int) -> Iterator[Views | str]:
    paths = [track.path for track in tracks]
    for found, track in zip(
        for_each(partial(cached_features, step), paths, cores, "Listening"), tracks
    ):
        if not isinstance(found, str) and found.warning:
            log.warning("%s: %s.", track.path, found.warning)
        yield found if isinstance(found, str) else found.views


def _features(
    step: Step, tracks: Sequence[Track], settings: Settings, cores: int, folder: Path
) -> Iterable[Views | str]:
    if step.name != "precomputed":
        return _analysed(step, tracks, cores)
    if not settings["precomputed"]:
        raise SmlentfError(
            "This model reads embeddings, not audio; "
            "give their table with --config precomputed=FILE."
        )
    return look_up(Path(settings["precomputed"]), tracks, folder, settings["path_prefixes"])


def training_features(
    step: Step, collection: Collection, settings: Settings, cores: int
) -> tuple[Collection, Views]:
    """The collection without its bad tracks, if they may be skipped, and its features."""
    found = list(
        zip(
            _features(step, collection.tracks, settings, cores, Path(collection.source).parent),
            collection.tracks,
        )
    )
    bad = [(track, cause) for cause, track in found if isinstance(cause, str)]
    lines = [f"{track.path or track.id}: {cause}" for track, cause in bad]
    if bad and not settings["skip_bad_tracks"]:
        raise bad_tracks_error(lines)
    usable = collection.without({track.id: cause for track, cause in bad})
    usable.notes = [f"Skipped {line}." for line in lines]
    return usable, stack([views for views, _ in found if not isinstance(views, str)])


def listen(
    model: Model, tracks: Sequence[Track], settings: Settings, cores: int, failures: Failures
) -> Iterator[tuple[list[Track], Views]]:
    """The good tracks and their features, a batch at a time. Bad ones join `failures`."""

    def good() -> Iterator[tuple[Track, Views]]:
        for views, track in zip(
            _features(model.features, tracks, settings, cores, Path.cwd()), tracks
        ):
            if isinstance(views, str):
                failures.append((track.id, views))
            elif {name: list(view.shape) for name, view in views.items()} != model.header["views"]:
                failures.append(
                    (
                        track.id,
                        "has features of another size than the model's; "
                        "use the same kind as in training",
                    )
                )
            else:
                yield track, views

    heard = good()
    while batch := list(islice(heard, _TRACKS_AT_ONCE)):
        yield [track for track, _ in batch], stack([views for _, views in batch])
