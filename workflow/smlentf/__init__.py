"""Tag music from its sound. Only the names in `__all__` are public; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smlentf.api import Listed, extract_features, read_tracks, search, train
    from smlentf.core.arrays import Scores, Segment
    from smlentf.core.errors import AudioError, SmlentfError
    from smlentf.estimators import MLE, SMLENTF, KernelAnnotator, SparseAnnotator
    from smlentf.systems.configure import SNAKEFILE
    from smlentf.systems.parts import Annotator, Embedding, FeatureSet, Recipe
    from smlentf.tagging.choosing import Evidence, Stretch, Tag
    from smlentf.tagging.loading import load_model
    from smlentf.tagging.model import Model
    from smlentf.tagging.playlists import Match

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
    "extract_features",
    "load_model",
    "read_tracks",
    "search",
    "train",
]
_MODULES = {
    "api": ("Listed", "extract_features", "read_tracks", "search", "train"),
    "core.arrays": ("Scores", "Segment"),
    "core.errors": ("AudioError", "SmlentfError"),
    "estimators": ("MLE", "SMLENTF", "KernelAnnotator", "SparseAnnotator"),
    "systems.configure": ("SNAKEFILE",),
    "systems.parts": ("Annotator", "Embedding", "FeatureSet", "Recipe"),
    "tagging.choosing": ("Evidence", "Stretch", "Tag"),
    "tagging.loading": ("load_model",),
    "tagging.model": ("Model",),
    "tagging.playlists": ("Match",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `smlentf --help` and short jobs start quickly."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"smlentf.{module}"), name)
    raise AttributeError(f"module 'smlentf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
