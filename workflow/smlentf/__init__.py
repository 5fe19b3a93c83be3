"""Tag music from its sound. Only the names in `__all__` are public; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smlentf.api import extract_features, train
    from smlentf.errors import AudioError, SmlentfError
    from smlentf.estimators import MLE, SMLENTF, KernelAnnotator, SparseAnnotator
    from smlentf.tagging.model import Evidence, Model, Tag
    from smlentf.tagging.modelfile import load_model

__version__ = "0.1.0"
__all__ = [
    "MLE",
    "SMLENTF",
    "AudioError",
    "Evidence",
    "KernelAnnotator",
    "Model",
    "SmlentfError",
    "SparseAnnotator",
    "Tag",
    "extract_features",
    "load_model",
    "train",
]
_HOMES = {
    "api": ("extract_features", "train"),
    "errors": ("AudioError", "SmlentfError"),
    "estimators": ("MLE", "SMLENTF", "KernelAnnotator", "SparseAnnotator"),
    "tagging.model": ("Evidence", "Model", "Tag"),
    "tagging.modelfile": ("load_model",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `smlentf --help` and short jobs start quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"smlentf.{module}"), name)
    raise AttributeError(f"module 'smlentf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
