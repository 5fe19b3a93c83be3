"""Build a system: feature sets, an optional embedding and an annotator, each with its settings."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from smlentf.core.declarations import declarations
from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.settings import Settings
from smlentf.method.features.precomputed import Precomputed, table_files
from smlentf.method.parts import (
    Annotator,
    Embedding,
    Encoder,
    Features,
    FeatureSet,
    Listening,
    Part,
    Recipe,
)
from smlentf.systems import registry

_NAME = re.compile(
    rf"(?P<base>{registry.NAME})(?:@(?P<weight>\d+(?:\.\d+)?(?:e-\d+)?))?"
    rf"(?:\+(?P<annotator>{registry.NAME}))?"
)
GRAPH_SETTINGS = ("beta", "l1_solver")
_TAGGING_SECONDS = 60.0


class System(NamedTuple):
    name: str
    features: tuple[Features, ...]  # None at all for a control.
    embedding: Embedding | None
    annotator: Annotator
    recipe: str  # The name of the system that it is a variant of, or its own.
    settings: Settings  # With a variant's changes.

    @property
    def parts(self) -> list[Part]:
        return [*self.features, *([self.embedding] if self.embedding else []), self.annotator]

    @property
    def needs_audio(self) -> bool:
        return any(isinstance(each, Listening) for each in self.features)

    @property
    def needs_encoder(self) -> bool:
        return any(isinstance(each, Encoder) for each in self.features)

    @property
    def degraded_features(self) -> list[Features]:
        """Return the feature sets that hear the test tracks, if those are degraded."""
        degradation = self.settings.degradation
        return [replace(part, degradation=degradation) for part in self.features if degradation]

    @property
    def sample(self) -> tuple[int, ...]:
        """Return the number of training tracks to draw and the seed, or nothing to use them all."""
        size = self.settings.training_tracks
        return (size, self.settings.seed) if size else ()

    @property
    def needs_weights(self) -> bool:
        return any(isinstance(each, FeatureSet) and each.needs_weights for each in self.features)

    @property
    def uses_graph(self) -> bool:
        return self.embedding is not None and self.embedding.uses_graph

    @property
    def feature_names(self) -> list[str]:
        return [part.name for part in self.features]

    def values(self) -> dict[str, Any]:
        """Return the settings that the system uses, by name."""
        values = {name: value for part in self.parts for name, value in part.values().items()}
        if self.embedding:
            values["projection"] = self.settings.projection
        if self.uses_graph:
            values |= self.settings.pick(*GRAPH_SETTINGS)
        return values


def table_names(settings: Settings) -> list[str]:
    """Return the names of the tables and the encoders. Each names a feature set and a system."""
    named = table_files(settings.of_parts["precomputed"])
    return [*(name for name in named if name != "precomputed"), *settings.encoders]


@cache
def _named(kind: type[Part], name: str) -> Any:
    """Return a kind of feature set under a name of the user's."""
    return type(name, (kind,), {"name": name, "label": name, "__module__": kind.__module__})


def _find(kind: str, name: str, others: Sequence[str] = ()) -> Any:
    """Return a registered item, or raise an error that suggests known names and `others`."""
    if (entry := registry.find(kind, name)) is None:
        known = [*registry.names(kind), *others]
        advice = did_you_mean(name, known) or f" Choose from {', '.join(known)}."
        raise SmlentfError(f"Unknown {kind} {name!r}.{advice}")
    return entry.item


def features_named(name: str, settings: Settings) -> Features:
    tables = table_names(settings)
    if name not in tables:
        return _find("features", name, tables).configured(settings)
    return _named(Encoder if name in settings.encoders else Precomputed, name).configured(settings)


def embedding_named(name: str, settings: Settings) -> Embedding:
    embedding: Embedding = _find("embedding", name).configured(settings)
    return embedding


def _recipe(name: str, settings: Settings) -> tuple[Recipe, float | None]:
    """Return the recipe with the annotator that the name asks for, and its lambda, if any."""
    match, tables = _NAME.fullmatch(name), table_names(settings)
    base = match["base"] if match else name
    if base in tables:
        recipe = Recipe(base, base, (base,), "kernel")
    else:
        recipe = _find("system", base, [*tables, *settings.variants])
    assert match is not None  # No registered name fails to match.
    weight, annotator = match["weight"], match["annotator"]
    has_lambda = recipe.embedding and "lambda" in declarations(_find("embedding", recipe.embedding))
    swaps = (recipe.annotator, annotator) if annotator else ()
    can_swap = all(_find("annotator", each).reads_any_features for each in swaps)
    if (weight and not has_lambda) or not can_swap:
        raise SmlentfError(f"Unknown system {name!r}: {recipe.name} has no such variant.")
    swapped = recipe._replace(annotator=annotator or recipe.annotator)
    return swapped, float(weight) if weight else None


def _clean_features(names: Sequence[str], settings: Settings) -> tuple[Features, ...]:
    """Return the feature sets that hear the training tracks, which are never degraded."""
    parts = tuple(features_named(name, replace(settings, degradation=None)) for name in names)
    for part in parts:
        if settings.degradation and not isinstance(part, Listening):
            raise SmlentfError(
                f"`degradation` changes the sound, and the table {part.name} was computed "
                "elsewhere; set it only in the variants that hear the audio."
            )
    return parts


def system(name: str, settings: Settings, features: Sequence[str] | None = None) -> System:
    """Build a registered system, with other feature sets if they are given.

    `smlentf@5` sets lambda, and `smlentf+kernel` swaps the annotator.
    """
    recipe, weight = _recipe(name, settings)
    if weight is not None:
        settings = settings.changed({"lambda": weight})
    annotator = _find("annotator", recipe.annotator).configured(settings)
    hidden = set(recipe.features).intersection(table_names(settings)) - {recipe.name}
    if hidden and features is None:
        raise SmlentfError(
            f"The system {name} reads the built-in features {min(hidden)}, and a table or an "
            "encoder has that name; rename it."
        )
    features = recipe.features if features is None else tuple(features)
    if features != recipe.features and not annotator.reads_any_features:
        raise SmlentfError(f"The system {name} cannot read other features; vary cortical instead.")
    embedding = embedding_named(recipe.embedding, settings) if recipe.embedding else None
    return System(name, _clean_features(features, settings), embedding, annotator, name, settings)


def for_tagging(chosen: System) -> System:
    """Return a system that hears only parts of a long track, unless a setting says otherwise."""
    settings = chosen.settings
    if chosen.needs_encoder:
        raise SmlentfError(
            f"The system {chosen.name} has an encoder, which runs only in a comparison. To tag "
            "with it, save its embeddings and give them as `precomputed`."
        )
    if "listen_seconds" in settings.given or settings.excerpt_seconds or not chosen.needs_audio:
        return chosen
    settings = settings.changed({"listen_seconds": _TAGGING_SECONDS})
    parts = _clean_features(chosen.feature_names, settings)
    return chosen._replace(features=parts, settings=settings)


def audio_features(name: str, settings: Settings) -> tuple[Features, ...]:
    """Return the feature sets of a system that is to compare tracks without being trained."""
    built = system(name, settings)
    if not (built.needs_audio and built.annotator.reads_any_features):
        raise SmlentfError(f"The system {name} cannot compare tracks; use cortical or hybrid.")
    return for_tagging(built).features


def packages(chosen: System) -> list[str]:
    """Return the plug-in packages that a system and its parts come from."""
    recipe, _ = _recipe(chosen.recipe, chosen.settings)
    names = [("system", recipe.name), *((part.kind, part.name) for part in chosen.parts)]
    entries = (registry.find(kind, name) for kind, name in names)
    return sorted({entry.package for entry in entries if entry and entry.package})


def label(name: str) -> str:
    """Return a system's label for figures. A table or a removed plug-in's system keeps its name."""
    match = _NAME.fullmatch(name)
    if not match or not (entry := registry.find("system", match["base"])):
        return name
    text: str = entry.item.label
    if match["weight"]:
        text += f" (lambda {match['weight']})"
    if match["annotator"]:
        swapped = registry.find("annotator", match["annotator"])
        text += f" + {swapped.item.label if swapped else match['annotator']}"
    return text
