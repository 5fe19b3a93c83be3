"""A system: feature sets, an optional embedding and an annotator, each with its settings."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from smlentf.core.arrays import Views
from smlentf.core.declarations import declarations
from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.settings import L1Solver, Projection, Settings
from smlentf.systems import registry
from smlentf.systems.parts import Annotator, Embedding, Features, FeatureSet, Part, Recipe

_NAME = re.compile(
    rf"(?P<base>{registry.NAME})(?:@(?P<weight>\d+(?:\.\d+)?(?:e-\d+)?))?"
    rf"(?:\+(?P<annotator>{registry.NAME}))?"
)


class System(NamedTuple):
    name: str
    features: tuple[Features, ...]  # None at all for a control.
    embedding: Embedding | None
    annotator: Annotator
    projection: Projection
    beta: float
    l1_solver: L1Solver

    @property
    def parts(self) -> list[Part]:
        return [*self.features, *([self.embedding] if self.embedding else []), self.annotator]

    @property
    def needs_audio(self) -> bool:
        return any(isinstance(each, FeatureSet) for each in self.features)

    @property
    def uses_graph(self) -> bool:
        return self.embedding is not None and self.embedding.uses_graph

    @property
    def embedding_name(self) -> str:
        """Systems that differ only in their annotator share their embeddings."""
        return self.name.partition("+")[0]

    def values(self) -> dict[str, Any]:
        """The settings that it uses, by name."""
        values = {name: value for part in self.parts for name, value in part.values().items()}
        if self.embedding:
            values["projection"] = self.projection
        if self.uses_graph:
            values |= {"beta": self.beta, "l1_solver": self.l1_solver}
        return values


def joined_views(parts: Sequence[Features], views: Sequence[Views]) -> Views:
    """The views of several feature sets are named SET.VIEW. Those of one keep their names."""
    if len(parts) == 1:
        return views[0]
    return {
        f"{part.name}.{name}": view for part, own in zip(parts, views) for name, view in own.items()
    }


def _part_class(kind: str, name: str) -> Any:
    if (entry := registry.find(kind, name)) is None:
        known = registry.names(kind)
        advice = did_you_mean(name, known) or f" Choose from {', '.join(known)}."
        raise SmlentfError(f"Unknown {kind} {name!r}.{advice}")
    return entry.item


def features_named(name: str, settings: Settings) -> Features:
    part: Features = _part_class("features", name).configured(settings)
    return part


def _recipe(name: str) -> tuple[Recipe, float | None]:
    """With the annotator that the name asks for; and its value of lambda, if it has one."""
    match = _NAME.fullmatch(name)
    recipe: Recipe = _part_class("system", match["base"] if match else name)
    assert match is not None  # No registered name fails to match.
    weight, annotator = match["weight"], match["annotator"]
    has_lambda = recipe.embedding and "lambda" in declarations(
        _part_class("embedding", recipe.embedding)
    )
    swaps = (recipe.annotator, annotator) if annotator else ()
    can_swap = all(_part_class("annotator", each).reads_any_features for each in swaps)
    if (weight and not has_lambda) or not can_swap:
        raise SmlentfError(f"Unknown system {name!r}: {recipe.name} has no such variant.")
    return recipe._replace(annotator=annotator or recipe.annotator), float(
        weight
    ) if weight else None


def system(name: str, settings: Settings) -> System:
    """A system by name. `smlentf@5` sets lambda, and `smlentf+kernel` swaps the annotator."""
    recipe, weight = _recipe(name)
    if weight is not None:
        of_parts = {**settings.of_parts, "lambda": weight}
        settings = msgspec.structs.replace(settings, of_parts=of_parts)
    return System(
        name,
        tuple(features_named(each, settings) for each in recipe.features),
        _part_class("embedding", recipe.embedding).configured(settings)
        if recipe.embedding
        else None,
        _part_class("annotator", recipe.annotator).configured(settings),
        settings.projection,
        settings.beta,
        settings.l1_solver,
    )


def packages(chosen: System) -> list[str]:
    """The plug-ins that it comes from."""
    names = [("system", _recipe(chosen.name)[0].name), *((p.kind, p.name) for p in chosen.parts)]
    entries = (registry.find(kind, name) for kind, name in names)
    return sorted({entry.package for entry in entries if entry and entry.package})


def label(name: str) -> str:
    """For figures. A system whose plug-in has since been removed goes by its name."""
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
