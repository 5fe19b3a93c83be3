"""Tag music from its sound. Only the names in `__all__` are public; see docs/api.md."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smlentf.api import Guess, TrackInfo, extract_features, guess, read_tracks, search, train
    from smlentf.core.arrays import Scores, Segment
    from smlentf.core.errors import AudioError, SmlentfError
    from smlentf.estimators import MLE, SMLENTF, KernelAnnotator, SparseAnnotator
    from smlentf.model.choosing import Evidence, Tag, TimedTags
    from smlentf.model.loading import load_model
    from smlentf.model.model import Model
    from smlentf.model.starter import starter_model
    from smlentf.search.playlists import Match
    from smlentf.systems.configure import SNAKEFILE
    from smlentf.systems.parts import Annotator, Embedding, FeatureSet, Recipe

    Listed, Stretch = TrackInfo, TimedTags

__version__ = "0.1.0"
__all__ = [
    "MLE",
    "SMLENTF",
    "SNAKEFILE",
    "Annotator",
    "AudioError",
    "Embedding",
    "Evidence",
    "FeatureSet",
    "Guess",
    "KernelAnnotator",
    "Listed",
    "Match",
    "Model",
    "Recipe",
    "Scores",
    "Segment",
    "SmlentfError",
    "SparseAnnotator",
    "Stretch",
    "Tag",
    "TimedTags",
    "TrackInfo",
    "extract_features",
    "guess",
    "load_model",
    "read_tracks",
    "search",
    "starter_model",
    "train",
]
_EARLIER_NAMES = {"Listed": "TrackInfo", "Stretch": "TimedTags"}
_MODULES = {
    "api": ("Guess", "TrackInfo", "extract_features", "guess", "read_tracks", "search", "train"),
    "core.arrays": ("Scores", "Segment"),
    "core.errors": ("AudioError", "SmlentfError"),
    "estimators": ("MLE", "SMLENTF", "KernelAnnotator", "SparseAnnotator"),
    "systems.configure": ("SNAKEFILE",),
    "systems.parts": ("Annotator", "Embedding", "FeatureSet", "Recipe"),
    "model.choosing": ("Evidence", "TimedTags", "Tag"),
    "model.loading": ("load_model",),
    "model.model": ("Model",),
    "model.starter": ("starter_model",),
    "search.playlists": ("Match",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `smlentf --help` and short jobs start quickly."""
    name = _EARLIER_NAMES.get(name, name)
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"smlentf.{module}"), name)
    raise AttributeError(f"module 'smlentf' has no attribute {name!r}")


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        """Keep the folder `search`, once it is imported, from hiding the function of that name."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
