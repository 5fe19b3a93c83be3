"""The public functions, but for `load_model`."""

import logging
from pathlib import Path
from typing import Any

from smlentf.annotation.scores import FoldScores
from smlentf.arrays import Array, Views
from smlentf.collection.prepare import prepared
from smlentf.collection.sources import load_collection
from smlentf.collection.tracks import Collection
from smlentf.errors import SmlentfError
from smlentf.selection import choose_trainable
from smlentf.settings import Settings, resolve
from smlentf.systems import feature_step
from smlentf.tagging.library import training_features
from smlentf.tagging.model import Model, named_features
from smlentf.tagging.training import train_model

log = logging.getLogger(__name__)
_FEATURE_SETS = ("cortical", "modulations", "mfcc")


def extract_features(
    audio: str | Path | Array,
    sample_rate: int | None = None,
    *,
    kind: str = "cortical",
    **settings: Any,
) -> Views:
    """The features of a file, or of samples at `sample_rate`, as arrays by name.

    `kind` is cortical, modulations (the paper's 96 x 8 matrix) or mfcc.
    """
    if kind not in _FEATURE_SETS:
        raise SmlentfError(
            f"There are no features {kind!r}; choose from {', '.join(_FEATURE_SETS)}."
        )
    return named_features(feature_step(kind, resolve(settings)), audio, sample_rate)


def train_with_scores(
    collection: Collection, settings: Settings, system: str, cores: int
) -> tuple[Model, list[FoldScores]]:
    chosen = choose_trainable(system, collection, settings)
    assert chosen.features is not None
    for note in collection.notes:
        log.warning("%s", note)
    collection, views = training_features(chosen.features, collection, settings, cores)
    for note in collection.notes:
        log.warning("%s", note)
    return train_model(chosen, collection, views, settings)


def train(
    tracks: str | Path, *, system: str = "cortical", cores: int = 1, **settings: Any
) -> Model:
    """Train a tagger on a table of tracks, as `smlentf train` does."""
    resolved = resolve({**settings, "collection": tracks})
    return train_with_scores(load_collection(prepared(resolved)), resolved, system, cores)[0]
