"""The table of systems. Each is a feature set, an optional embedding and an annotator.

To add one, write its module and name it here. No rule changes.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from smlentf.errors import SmlentfError, did_you_mean
from smlentf.steps import Step


class Part(NamedTuple):
    module: str
    settings: tuple[str, ...] = ()


_COCHLEA = ("cochlea_low", "cochlea_high", "filters_per_octave", "hair_cell", "integration_ms")
_SOLVER = ("solver", "max_sweeps", "tolerance", "seed")

FEATURES = {
    "modulations": Part(
        "features.modulations", ("excerpt_seconds", *_COCHLEA, "rates", "exponent")
    ),
    "cortical": Part("features.cortical", ("excerpt_seconds",)),
    "mfcc": Part("features.mfcc", ("excerpt_seconds",)),
    "frames": Part("features.frames", ("excerpt_seconds",)),
    "precomputed": Part("features.precomputed"),
}
SLOW_TO_START = {"mfcc", "frames"}  # Importing librosa costs as much as twenty clips.

EMBEDDINGS = {
    "smlentf": Part("embedding.smlentf", ("lambda", *_SOLVER)),
    "ntf": Part("embedding.smlentf", _SOLVER),
    "mle": Part("embedding.linear", ("mle_directions",)),
    "pca": Part("embedding.linear"),
}
_USE_GRAPH = {"smlentf", "mle"}

ANNOTATORS = {
    "sparse": Part("annotation.sparse", ("l1_solver",)),
    "kernel": Part("annotation.kernel", ("label_smoothing", "kernel_landmarks", "seed")),
    "cba": Part("annotation.cba", ("codebook_size", "seed")),
    "mixhier": Part("annotation.mixhier", ("mixture_components", "seed")),
    "autotag": Part("annotation.autotag", ("boosting_rounds",)),
    "frequent": Part("annotation.controls"),
    "random": Part("annotation.controls", ("seed",)),
    "upper-bound": Part("annotation.controls", ("seed",)),
    "human": Part("annotation.human", ("seed",)),
}

SYSTEMS: dict[str, tuple[str | None, str | None, str]] = {
    "smlentf": ("modulations", "smlentf", "sparse"),
    "mle": ("modulations", "mle", "sparse"),
    "ntf": ("modulations", "ntf", "sparse"),
    "pca": ("modulations", "pca", "sparse"),
    "cortical": ("cortical", None, "kernel"),
    "mfcc": ("mfcc", None, "kernel"),
    "precomputed": ("precomputed", None, "kernel"),
    "cba": ("frames", None, "cba"),
    "mixhier": ("frames", None, "mixhier"),
    "autotag": ("frames", None, "autotag"),
    "human": (None, None, "human"),
    "frequent": (None, None, "frequent"),
    "random": (None, None, "random"),
    "upper-bound": (None, None, "upper-bound"),
}
_NAME = re.compile(
    r"(?P<base>[a-z-]+)(?:@(?P<weight>\d+(?:\.\d+)?(?:e-\d+)?))?(?:\+(?P<annotator>kernel|sparse))?"
)


@dataclass(frozen=True)
class System:
    name: str
    features: Step | None  # None for a system that hears nothing.
    embedding: Step | None
    graph: dict[str, Any] | None  # The graph's settings, if the embedding uses one.
    annotator: Step

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.features, self.embedding, self.annotator) if step]

    @property
    def needs_audio(self) -> bool:
        return self.features is not None and self.features.name != "precomputed"


def _step(name: str, part: Part, settings: dict[str, Any], *extra: str) -> Step:
    # `lambda` cannot name an argument.
    values = {
        "label_weight" if key == "lambda" else key: settings[key]
        for key in (*part.settings, *extra)
    }
    return Step(name, part.module, values)


def feature_step(name: str, settings: dict[str, Any]) -> Step:
    return _step(name, FEATURES[name], settings)


def graph_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in ("beta", "l1_solver")}


def system(name: str, settings: dict[str, Any]) -> System:
    """A system by name. `smlentf@5` sets lambda, and `smlentf+kernel` swaps the annotator."""
    match = _NAME.fullmatch(name)
    if not match or match["base"] not in SYSTEMS:
        advice = did_you_mean(name, SYSTEMS) or f" Choose from {', '.join(SYSTEMS)}."
        raise SmlentfError(f"Unknown system {name!r}.{advice}")
    features, embedding, annotator = SYSTEMS[match["base"]]
    if (match["weight"] and embedding != "smlentf") or (
        match["annotator"] and annotator not in ("sparse", "kernel")
    ):
        raise SmlentfError(f"Unknown system {name!r}: {match['base']} has no such variant.")
    annotator = match["annotator"] or annotator
    if match["weight"]:
        settings = {**settings, "lambda": float(match["weight"])}
    return System(
        name,
        feature_step(features, settings) if features else None,
        _step(name.partition("+")[0], EMBEDDINGS[embedding], settings) if embedding else None,
        graph_settings(settings) if embedding in _USE_GRAPH else None,
        _step(annotator, ANNOTATORS[annotator], settings, *(("projection",) if embedding else ())),
    )
