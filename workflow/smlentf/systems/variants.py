"""Build variants (named systems that change another's settings) and sweeps over lists of values."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from smlentf.core.declarations import checked, declarations
from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.settings import Settings
from smlentf.systems import registry
from smlentf.systems.configure import check_together, declared
from smlentf.systems.system import System, label, system, table_names

# Beside the parts' own settings. The others fix the tracks and folds, which all systems share.
_VARIABLE = (
    *("dimensions", "excerpt_seconds", "listen_seconds", "beta", "l1_solver", "projection"),
    *("tags_per_track", "ranking", "seed", "context", "training_tracks", "degradation"),
)
LAMBDA_SWEEP = "smlentf"
_MOST_POINTS = 200


class Variant(NamedTuple):
    name: str
    label: str
    base: str  # A system, or another variant.
    changes: dict[str, Any]  # Settings, and perhaps `features`.
    sweep: str = ""  # The name of the sweep that it is a point of.
    sweep_label: str = ""
    point: Mapping[str, str] = {}  # The swept settings' values, as text.


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(_as_text, value)) or "none"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _checked_value(name: str, value: Any) -> Any:
    if name == "features":
        names = value.split(",") if isinstance(value, str) else value
        if not (isinstance(names, list | tuple) and names):
            raise SmlentfError("`features` must list feature sets, such as [cortical, mfcc].")
        return list(dict.fromkeys(str(each).strip() for each in names))
    known = declared([name])
    if name not in known:
        advice = did_you_mean(name, [*known, "system", "features", "label"])
        raise SmlentfError(f"Unknown setting {name!r}.{advice}")
    if name in declarations(Settings) and name not in _VARIABLE:
        raise SmlentfError(
            f"`{name}` is the same for every system of a run; set it outside `variants`."
        )
    return checked({name: value}, known)[name]


def _is_sweep(name: str, value: Any) -> bool:
    """Tell whether a value is a sweep. A setting that takes a list is swept by a list of lists."""
    if not isinstance(value, list | tuple) or not value:
        return False
    known = declared([name]).get(name)
    takes_list = name == "features" or (known is not None and known.is_list)
    return not takes_list or any(isinstance(each, list | tuple) for each in value)


def _points(name: str, values: list[Any]) -> dict[str, Any]:
    """Return each value by its text, or by its number if the text cannot be in a file's name."""
    good = [_checked_value(name, value) for value in values]
    texts = list(map(_as_text, good))
    if not all(re.fullmatch(r"[\w.-]{1,40}", text, re.ASCII) for text in texts):
        texts = [f"no{number}" for number in range(1, len(good) + 1)]
    return dict(zip(texts, good))


def _expanded(name: str, written: Mapping[str, Any]) -> Iterator[Variant]:
    values = dict(written)
    base, title = values.pop("system", None), str(values.pop("label", name))
    swept = {key: _points(key, value) for key, value in values.items() if _is_sweep(key, value)}
    fixed = {key: _checked_value(key, value) for key, value in values.items() if key not in swept}
    if not isinstance(base, str):
        raise SmlentfError("Name the one system that it changes, as in `system: smlentf`.")
    if not swept:
        yield Variant(name, title, base, fixed)
        return
    for number, texts in enumerate(product(*swept.values())):
        if number == _MOST_POINTS:
            raise SmlentfError(f"It has more than {_MOST_POINTS} points; sweep fewer values.")
        point = dict(zip(swept, texts))
        changes = fixed | {key: swept[key][text] for key, text in point.items()}
        shown = ", ".join(f"{key} {text}" for key, text in point.items())
        yield Variant(
            "@".join([name, *texts]), f"{title} ({shown})", base, changes, name, title, point
        )


def _check_name(name: str, taken: list[str]) -> None:
    """Raise an error if the name of a variant or an embedding table is invalid or taken."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,59}", name, re.ASCII):
        raise SmlentfError(f"The name {name!r} is used for files; use letters, digits, - and _.")
    if name in (*taken, "all", "frequent"):  # Every run needs that baseline.
        raise SmlentfError(f"The name {name!r} is taken; choose another.")


def variants_of(settings: Settings) -> dict[str, Variant]:
    """Check every variant and every point of a sweep, and return them by name."""
    found: list[Variant] = []
    for at, name in enumerate(tables := table_names(settings)):
        if not re.fullmatch(registry.NAME, name):
            setting = "encoders" if name in settings.encoders else "precomputed"
            raise SmlentfError(f"Bad setting {setting}: name {name!r} with a-z, 0-9, - and _.")
        _check_name(name, tables[:at])
    for name in settings.outside_scores:
        try:
            _check_name(name, [*table_names(settings), *settings.variants])
        except SmlentfError as error:
            raise SmlentfError(f"Bad setting scores: {error}") from None
    for name, written in settings.variants.items():
        try:
            _check_name(name, table_names(settings))
            found += _expanded(name, written)
        except SmlentfError as error:
            raise SmlentfError(f"Bad variant {name}: {error}") from None
    if settings.lambda_sweep:
        swept = {"system": "smlentf", "label": "SMLENTF", "lambda": settings.lambda_sweep}
        found += _expanded(LAMBDA_SWEEP, swept)
    return {variant.name: variant for variant in found}


def system_named(name: str, settings: Settings, variants: Mapping[str, Variant]) -> System:
    """Build a registered system or a variant. Either may swap its annotator, as in NAME+kernel."""
    recipe, _, annotator = name.partition("+")
    changes: dict[str, Any] = {}
    chain: list[str] = []
    while recipe in variants and recipe not in chain:
        chain.append(recipe)
        changes = variants[recipe].changes | changes
        recipe, _, swapped = variants[recipe].base.partition("+")
        annotator = annotator or swapped
    # A variant may have the name of the system that it changes.
    if recipe in settings.variants and not (chain and registry.find("system", recipe)):
        if recipe in chain:
            raise SmlentfError(f"Bad variant {recipe}: it changes itself; name another `system`.")
        first = next(each.name for each in variants.values() if each.sweep == recipe)
        raise SmlentfError(f"{recipe} is a sweep; name one of its points, such as {first}.")
    features = changes.pop("features", None)
    try:
        changed = settings.changed(changes)
        check_together(changed.values())
        built = system(f"{recipe}+{annotator}" if annotator else recipe, changed, features)
    except SmlentfError as error:
        raise SmlentfError(f"Bad variant {name}: {error}") if chain else error from None
    return built._replace(name=name)


def label_of(name: str, variants: Mapping[str, Variant]) -> str:
    base, _, annotator = name.partition("+")
    if base not in variants:
        return label(name)
    return f"{variants[base].label} + {annotator}" if annotator else variants[base].label
