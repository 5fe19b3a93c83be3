"""Settings: the defaults, a preset's, and the user's, checked against the schema."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from smlentf.errors import SmlentfError, did_you_mean

Settings = dict[str, Any]

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""The folder of the Snakefile: inside an installed package, or the top of a checkout."""

# A file that only the local copy of that collection has.
_MARKS = {
    "cal500": "songNames.txt",
    "magnatagatune": "annotations_final.csv",
    "mtg-jamendo": "data/splits",
}
TAGS_PER_TRACK = 10  # The paper's, where the setting is not given.
PRESETS = ("demo", *_MARKS)
_WORDS = {"true": True, "yes": True, "false": False, "no": False}


@cache
def _read(*parts: str) -> Settings:
    return dict(yaml.safe_load(ROOT.joinpath(*parts).read_bytes()))


def defaults() -> Settings:
    return dict(_read("config.yaml"))


def _pairs(value: Any) -> Any:
    """A mapping, from `OLD=NEW,OLD=NEW`, from a list of such pairs, or from YAML's braces."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(yaml.YAMLError):
            value = yaml.safe_load(value)
    if isinstance(value, str):
        value = re.split(r",(?=[^,]*=)", value) if value else []
    if isinstance(value, list) and all(isinstance(pair, str) and "=" in pair for pair in value):
        value = dict(pair.split("=", 1) for pair in value)
    if isinstance(value, dict):
        return {str(old).strip(): str(new or "").strip() for old, new in value.items()}
    return {} if value is None else value


def _coerced(value: Any, rule: Mapping[str, Any]) -> Any:
    """Command lines give text, and a lone value for a list; turn them into the schema's type."""
    kinds = rule["type"] if isinstance(rule["type"], list) else [rule["type"]]
    if isinstance(value, str) and "null" in kinds and value.lower() in ("", "null", "none"):
        return None
    if "object" in kinds:
        return _pairs(value)
    if "array" in kinds:
        if isinstance(value, str):
            value = [
                item.strip().strip("'\"") for item in value.strip("[] ").split(",") if item.strip()
            ]
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return [_coerced(item, rule["items"]) for item in items]
    if isinstance(value, bool) or not isinstance(value, str | int | float | Path):
        return value
    if "boolean" in kinds:
        return _WORDS.get(str(value).lower(), value)
    if "integer" in kinds or "number" in kinds:
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(str(value))):
                return int(number) if "integer" in kinds and number.is_integer() else number
    return str(value)


def validated(settings: Mapping[str, Any]) -> Settings:
    """Every setting in its proper type. Raises one error that names all the bad ones."""
    schema = _read("workflow", "schemas", "config.schema.yaml")
    rules = schema["properties"]
    problems = [
        f"Unknown setting {key!r}.{did_you_mean(str(key), rules) or ' config.yaml lists them all.'}"
        for key in settings
        if key not in rules
    ]
    checked = {key: _coerced(value, rules[key]) for key, value in settings.items() if key in rules}
    problems += [
        f"Bad setting {error.path[0]}: {error.message}. config.yaml describes it."
        for error in Draft202012Validator(schema).iter_errors(checked)
    ]
    if not problems and checked["cochlea_high"] < 2 * checked["cochlea_low"]:
        problems.append("Bad setting cochlea_high: make it at least twice cochlea_low.")
    try:
        "".encode(checked["encoding"] if not problems and checked["encoding"] else "utf-8")
    except LookupError:
        problems.append(f"Bad setting encoding: {checked['encoding']!r} is not known; try cp1251.")
    if problems:
        raise SmlentfError("\n".join(problems))
    return checked


def resolve(overrides: Mapping[str, Any]) -> Settings:
    """The settings in force, with absolute paths. A preset's folder may stand for its name."""
    settings = validated({**defaults(), **overrides})
    name, folder = settings["collection"], settings["data_dir"]
    if name not in PRESETS:
        for preset, mark in _MARKS.items():
            if Path(name, mark).exists():
                name, folder = preset, settings["collection"]
                break
    if name in PRESETS:
        preset_settings = _read("workflow", "presets", f"{name}.yaml")
        settings = validated(
            {**defaults(), **preset_settings, **overrides, "collection": name, "data_dir": folder}
        )
    settings["results"] = settings["results"] or f"results/{Path(name).stem}"
    for key in (
        "results",
        "data_dir",
        "precomputed",
        *(() if name in PRESETS else ("collection",)),
    ):
        if settings[key] is not None:
            settings[key] = str(Path(settings[key]).expanduser().absolute())
    settings["path_prefixes"] = {
        old: str(Path(new).expanduser().absolute())
        for old, new in settings["path_prefixes"].items()
    }
    return settings


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    parsed = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SmlentfError(f"--config {pair}: write each setting as KEY=VALUE.")
        parsed[key.strip()] = value
    return parsed


def read_file(path: str | Path) -> Settings:
    try:
        settings = yaml.safe_load(Path(path).read_bytes()) or {}
    except yaml.YAMLError as error:
        raise SmlentfError(f"{path}: not valid YAML; correct it. {error}") from None
    if not isinstance(settings, dict):
        raise SmlentfError(f"{path}: write one `setting: value` on each line.")
    return settings
