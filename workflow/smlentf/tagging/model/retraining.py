"""Record how a model was trained, and use that record to train it again in the same way."""

from collections.abc import Sequence
from typing import Any

from smlentf.core.names import name_key
from smlentf.core.tracks import TAUGHT, Collection
from smlentf.library.index import recording_of
from smlentf.library.library import Library
from smlentf.library.playlist import SUFFIXES as PLAYLISTS
from smlentf.library.sources import SOURCE_SETTINGS, source_paths
from smlentf.systems.configure import portable
from smlentf.systems.system import System
from smlentf.tagging.model.header import TrainingRecord
from smlentf.tagging.model.model import Model

_TRAINING_SETTINGS = (*SOURCE_SETTINGS, "context", "dimensions", "min_precision", "skip_bad_tracks")
_ONLY_IF_GIVEN = ("folds", "tags_per_track")  # Training chooses these itself unless it is told.
_SAME_RECORDINGS, _SAME_TAGS = 0.9, 0.5  # The shares of a model's that its library must still have.


def training_settings(system: System) -> dict[str, Any]:
    """Return the settings that training reads beside those of the system's parts."""
    given = (name for name in _ONLY_IF_GIVEN if name in system.settings.given)
    return portable(system.settings.pick(*_TRAINING_SETTINGS, *given))


def record_of(system: System, collection: Collection, recordings: list[str]) -> TrainingRecord:
    """Return the record of training a system on a collection."""
    names = [path.name for path in source_paths(system.settings)]
    settings = training_settings(system)
    return TrainingRecord(
        settings, names, collection.answers_digest, recordings, collection.columns
    )


def stored_settings(model: Model) -> dict[str, Any]:
    """Return the settings that a model was trained with. Before version 3, some are not known."""
    header = model.header
    if header.training:
        return portable(header.settings | header.training.settings)
    known = {"min_precision": header.min_precision, "dimensions": header.k}
    context = {"context": False} if header.min_precision and not header.uses_context else {}
    return portable(header.settings) | {name: own for name, own in known.items() if own} | context


def _share(wanted: Sequence[str], present: set[str]) -> float:
    return sum(each in present for each in wanted) / len(wanted) if wanted else 1


def was_trained_on(model: Model, library: Library) -> bool:
    """Tell whether training on a library would keep what a model has learned from its sources."""
    header, tracks = model.header, library.tracks
    if header.recordings:
        share = _share(header.recordings, {recording_of(track.path)[:16] for track in tracks})
    else:
        share = _share([name for name, *_ in header.tracks], {track.id for track in tracks})
    own = [
        (tag, at) for tag, at in zip(model.vocabulary, model.fields) if not at.startswith(TAUGHT)
    ]
    # A tag that answers deny is still there: the person means it to go.
    tags = {name_key(each.tag) for track in tracks for each in track.labels}
    has_fields = not header.fields or {at for _, at in own} <= set(library.about.read)
    names = [path.name for path in source_paths(library.settings)]
    sources = header.training.sources if header.training else []
    # A folder or an export may have been renamed, but a playlist's name is its tag.
    playlists = [name for name in sources if name.lower().endswith(PLAYLISTS)]
    has_sources = len(sources) <= len(names) and set(playlists) <= set(names)
    has_tags = _share([name_key(tag) for tag, _ in own], tags) >= _SAME_TAGS
    return has_sources and has_fields and has_tags and share >= _SAME_RECORDINGS
