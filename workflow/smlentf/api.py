"""The public functions, but for `load_model`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from smlentf.core.arrays import Array, Views
from smlentf.core.errors import SmlentfError
from smlentf.systems import registry
from smlentf.systems.configure import resolve
from smlentf.systems.parts import FeatureSet
from smlentf.tagging.model import Model, named_features


def extract_features(
    audio: str | Path | Array,
    sample_rate: int | None = None,
    *,
    kind: str = "cortical",
    **settings: Any,
) -> Views:
    """The features of a file, or of samples at `sample_rate`, as arrays by name.

    `kind` is cortical, modulations (the paper's 96 x 8 matrix), mfcc, or a plug-in's.
    """
    entry = registry.find("features", kind)
    if entry is None or not issubclass(entry.item, FeatureSet):
        known = (part.name for part in registry.part_classes(True) if issubclass(part, FeatureSet))
        raise SmlentfError(f"There are no features {kind!r}; choose from {', '.join(known)}.")
    return named_features([entry.item.configured(resolve(settings))], audio, sample_rate)


def train(
    tracks: str | Path | Sequence[str | Path],
    *,
    system: str = "cortical",
    cores: int = 1,
    **settings: Any,
) -> Model:
    """Train a tagger on a source or a list of them, as `smlentf train` does."""
    from smlentf.tagging import train  # Extracting needs few of its imports.

    resolved = resolve({**settings, "collection": tracks})
    return train.train(resolved, system, cores, train.TrainingFiles()).model
