"""Resolve the settings in force: first the defaults, then a preset's, then the user's."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import yaml

from smlentf.core.declarations import Declaration, checked, declarations
from smlentf.core.errors import SmlentfError
from smlentf.core.settings import PRESETS, Settings
from smlentf.method.features.precomputed import table_files
from smlentf.method.parts import FeatureTable, Part
from smlentf.systems import registry

Values = Mapping[str, Any]
"""Holds settings by name as a user wrote them, before they are checked."""

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""Names the folder of the Snakefile: inside an installed package, or the top of a checkout."""
SNAKEFILE = str(ROOT / "Snakefile")

# A file that only the local copy of that collection has.
_MARKS = {
    "cal500": "songNames.txt",
    "magnatagatune": "annotations_final.csv",
    "mtg-jamendo": "data/splits",
}


def declared(names: Iterable[str] = ()) -> dict[str, Declaration]:
    """Return the built-in settings, and the plug-ins' too if any of `names` is not built in."""
    built_in = registry.settings(with_plugins=False)
    return built_in if built_in.keys() >= set(names) else registry.settings(with_plugins=True)


def _defaults() -> dict[str, Any]:
    """Return the default values as YAML and JSON would give them, with lists for tuples."""
    defaults = {name: each.default for name, each in declared().items()}
    return {
        name: list(value) if type(value) is tuple else value for name, value in defaults.items()
    }


def _absolute(value: Any) -> Any:
    """Make a path absolute, or each path in a list or a mapping. None stays None."""
    if isinstance(value, list):
        return list(map(_absolute, value))
    if isinstance(value, dict):
        return {key: _absolute(path) for key, path in value.items()}
    return value and str(Path(value).expanduser().absolute())


def _with_absolute_paths(variant: Values) -> Values:
    """Make the paths in a variant's settings absolute. Each setting may be a list to sweep."""
    known = declared(variant.keys() - {"system", "label", "features"})

    def absolute(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [absolute(name, each) for each in value]
        return _absolute(checked({name: value}, known)[name])

    paths = (name for name in variant if name in known and known[name].setting.path)
    return {**variant, **{name: absolute(name, variant[name]) for name in paths}}


def check_together(values: Values) -> None:
    if values["cochlea_high"] < 2 * values["cochlea_low"]:
        raise SmlentfError("Bad setting cochlea_high: make it at least twice cochlea_low.")
    if values["excerpt_seconds"] and values["listen_seconds"]:
        raise SmlentfError("Set excerpt_seconds or listen_seconds, but not both.")
    if values["degradation"]:
        from smlentf.audio.degradation import parsed  # It loads the decoder.

        parsed(values["degradation"])
    try:
        "".encode(values["encoding"] or "utf-8")
    except LookupError:
        raise SmlentfError(
            f"Bad setting encoding: {values['encoding']!r} is not known; name one such as cp1251."
        ) from None


def from_values(given: Values) -> Settings:
    """Return these values over the declared defaults, with absolute paths. No file is read."""
    known = declared(given)
    values = _defaults() | checked(given, known)
    check_together(values)
    values |= {name: _absolute(values[name]) for name in values if known[name].setting.path}
    if values["collection"] not in PRESETS:
        values["collection"] = _absolute(values["collection"])
    values["encoders"] = {
        name: _absolute(model) if Path(model).expanduser().is_dir() else model
        for name, model in values["encoders"].items()
    }
    values["variants"] = {
        name: _with_absolute_paths(variant) for name, variant in values["variants"].items()
    }
    own = {name: values.pop(name) for name in declarations(Settings)}
    return msgspec.convert({**own, "of_parts": values, "given": sorted(given)}, Settings)


def read_file(path: str | Path) -> Values:
    """Read a settings file. `paper.yaml` is the bundled one, unless the user has such a file."""
    if str(path) == "paper.yaml" and not Path(path).exists():
        path = ROOT / path
    try:
        values = yaml.safe_load(Path(path).read_bytes()) or {}
    except yaml.YAMLError as error:
        raise SmlentfError(f"{path}: not valid YAML; correct it. {error}") from None
    if not isinstance(values, dict):
        raise SmlentfError(f"{path}: write one `setting: value` on each line.")
    return values


def edited(written: Values) -> Values:
    """Return the settings that someone chose in a config.yaml.

    In a copy of the whole file, those are the changed ones. In a short file, they all are.
    """
    defaults = _defaults()
    if len(written) < len(defaults) / 2:
        return written
    return {name: value for name, value in written.items() if (name, value) not in defaults.items()}


@cache
def _edited_defaults() -> Values:
    return edited(read_file(ROOT / "config.yaml"))


def preset_in(folder: str) -> str | None:
    """Return the name of the preset that a folder holds a copy of, if it holds one."""
    return next((preset for preset, mark in _MARKS.items() if Path(folder, mark).exists()), None)


def resolve(
    given: Values, in_config_yaml: Values | None = None, *, with_preset: bool = True
) -> Settings:
    """Return the settings in force. Tables, encoders and variants join `systems`, if not given."""
    chosen = {**_edited_defaults(), **(in_config_yaml or {}), **given}
    if isinstance(sources := chosen.get("collection"), list | tuple) and sources:
        chosen["collection"] = sources[0]
        if sources[1:]:
            chosen["more_sources"] = sources[1:]
    settings = from_values(chosen)
    if not settings.preset and (preset := preset_in(settings.collection)):
        chosen |= {"collection": preset, "data_dir": settings.collection}
        settings = from_values(chosen)
    if settings.preset and with_preset:
        preset_values = read_file(ROOT / f"workflow/presets/{settings.preset}.yaml")
        settings = from_values({**preset_values, **chosen})
    added = *table_files(settings.of_parts["precomputed"]), *settings.encoders, *settings.variants
    systems = settings.systems if "systems" in given else (*settings.systems, *added)
    return msgspec.structs.replace(settings, results=str(settings.results_folder), systems=systems)


def _files(values: Values) -> dict[str, list[str]]:
    known, files = declared(values), {}
    for name, value in values.items():
        if known[name].setting.path:
            named = value.values() if isinstance(value, dict) else [value]
            files[name] = [file for file in named if file]
    return files


def part_files(settings: Settings) -> dict[str, list[str]]:
    """Return the files that the parts' settings name, by setting."""
    return _files(settings.of_parts)


def part_reads(part: Part) -> list[str]:
    """Return the files that a part reads, besides the audio."""
    if isinstance(part, FeatureTable):
        return [file] if (file := part.file()) else []
    return list(chain.from_iterable(_files(part.values()).values()))


def input_files(settings: Settings) -> list[str]:
    named = (
        settings.collection,
        *settings.more_sources,
        settings.test_collection,
        settings.decisions,
        settings.untagged,
        settings.model,
        settings.figure_style,
        *settings.outside_scores.values(),
    )
    return [*filter(None, named), *chain.from_iterable(part_files(settings).values())]


def portable(values: Values) -> dict[str, Any]:
    """Return the values without the settings that describe this machine."""
    known = declared(values)
    local = {name for name in values if name in known and known[name].setting.local}
    return {name: value for name, value in values.items() if name not in local}


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    parsed = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SmlentfError(f"--config {pair}: write each setting as KEY=VALUE.")
        parsed[key.strip()] = value
    return parsed


def schema() -> dict[str, Any]:
    """Return the content of workflow/schemas/config.schema.yaml, for editors and other tools."""
    properties = {
        name: {"description": each.setting.meaning, **msgspec.json.schema(each.limited)}
        for name, each in declared().items()
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "description": "The built-in settings of smlentf. `make schema` writes this file.",
        "type": "object",
        "properties": properties,
    }
