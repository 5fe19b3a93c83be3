from .api import Guess, TrackInfo, extract_features, guess, read_tracks, search, train
from .core.arrays import Scores, Segment
from .core.errors import AudioError, SmlentfError
from .method.parts import Annotator, Embedding, FeatureSet, Recipe
from .systems.configure import SNAKEFILE
from .systems.estimators import MLE, SMLENTF, KernelAnnotator, SparseAnnotator
from .tagging.model.choosing import Evidence, Tag, TimedTags
from .tagging.model.loading import load_model
from .tagging.model.model import Model
from .tagging.model.starter import starter_model
from .tagging.search.playlists import Match

__version__: str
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
    "Match",
    "Model",
    "Recipe",
    "Scores",
    "Segment",
    "SmlentfError",
    "SparseAnnotator",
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
