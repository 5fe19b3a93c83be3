"""Find the settings that a class declares, and check a user's values against their types."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, reduce
from numbers import Real
from operator import or_
from pathlib import Path
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.settings import ELSEWHERE, Setting

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    NoneType: "null",
}
_LIMITS = {
    "ge": "at least",
    "gt": "above",
    "le": "at most",
    "lt": "below",
    "min_length": "of a length from",
    "max_length": "of a length up to",
    "pattern": "matching",
}
_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class Declaration(NamedTuple):
    type: Any
    default: Any
    setting: Setting

    @property
    def limited(self) -> Any:
        """Return the type with its limits, as msgspec checks it."""
        return _limited(self.type, self.setting.limits)

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) in (tuple, list)


@cache
def declarations(owner: type[msgspec.Struct]) -> dict[str, Declaration]:
    """Return a class's settings by name. A field with no default uses one declared elsewhere."""
    found = {}
    for field in msgspec.structs.fields(owner):
        if not field.required and field.name not in ("of_parts", "given"):
            annotated = get_origin(field.type) is Annotated
            kind, *notes = get_args(field.type) if annotated else (field.type,)
            setting = next((note for note in notes if isinstance(note, Setting)), Setting(""))
            if setting is ELSEWHERE:
                continue
            made = field.default_factory is not msgspec.NODEFAULT
            default = field.default_factory() if made else field.default
            found[field.encode_name] = Declaration(kind, default, setting)
    return found


def _members(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _limited(kind: Any, limits: Mapping[str, Any]) -> Any:
    """Put limits on a type. Those of a list or a mapping bind its items, except a list's length."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return reduce(or_, (_limited(member, limits) for member in arguments))
    if origin in (tuple, list):
        lengths = {name: limit for name, limit in limits.items() if name.endswith("length")}
        item = _limited(arguments[0], {name: limits[name] for name in limits.keys() - lengths})
        return Annotated[GenericAlias(list, item), msgspec.Meta(**lengths)]
    if origin is dict:
        return GenericAlias(dict, (str, _limited(arguments[1], limits)))
    if kind in (int, float, str):
        return Annotated[kind, msgspec.Meta(**limits)]
    if kind in (bool, NoneType, Any) or origin is Literal:
        return kind
    raise TypeError(f"a setting cannot have the type {kind}")


def _wanted(kind: Any) -> str:
    """Say in words which values a type takes."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(_wanted, arguments))
    if origin in (tuple, list):
        return f"a list, in which each item is {_wanted(arguments[0])}"
    if origin is dict:
        return "names with their values, as in {NAME: VALUE}"
    return " or ".join(arguments) if origin is Literal else _KINDS[kind]


def _from_braces(value: Any) -> Any:
    import yaml

    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(yaml.YAMLError):
            return yaml.safe_load(value)
    return value


def _text_mapping(value: Any) -> Any:
    """Parse a mapping from `OLD=NEW,OLD=NEW`, or from a list of such pairs."""
    if isinstance(value, str):
        value = re.split(r",(?=[^,]*=)", value) if value else []
    if isinstance(value, list) and all(isinstance(pair, str) and "=" in pair for pair in value):
        value = dict(pair.split("=", 1) for pair in value)
    if isinstance(value, dict):
        return {str(old).strip(): str(new or "").strip() for old, new in value.items()}
    return {} if value is None else value


def _text_keys(value: Any) -> Any:
    """Convert a mapping's keys to text, since YAML reads a key such as 5 as a number."""
    if isinstance(value, dict):
        return {str(key): _text_keys(item) for key, item in value.items()}
    return value


def _is_lone_path(value: Any) -> bool:
    """Tell whether a value is one file, whose name may hold `=`, or several named files."""
    if not isinstance(value, str):
        return not isinstance(value, dict | list)
    return not re.match(r"\s*\{|[\w-]+=", value) or Path(value).exists()


def _coerced(value: Any, kind: Any) -> Any:
    """Read a value as people type it: as text on a command line, or as a lone item for a list."""
    kinds = {get_origin(member) or member: get_args(member) for member in _members(kind)}
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, str) and NoneType in kinds and value.lower() in ("", "null", "none"):
        return None
    if dict in kinds and not (str in kinds and _is_lone_path(value)):
        value = _from_braces(value)
        if kinds[dict][1] is str:
            return _text_mapping(value)
        return {} if value is None else _text_keys(value)
    if items := kinds.get(tuple) or kinds.get(list):
        if isinstance(value, str):
            value = [item.strip(" '\"") for item in value.strip("[] ").split(",") if item.strip()]
        elif not isinstance(value, list | tuple | range):
            value = [] if value is None else [value]
        return [_coerced(item, items[0]) for item in value]
    if value is False and "no" in kinds.get(Literal, ()):  # As YAML reads the word.
        return "no"
    if isinstance(value, bool) or not isinstance(value, str | Real | Path):
        return value
    if bool in kinds:
        return _WORDS.get(str(value).lower(), value)
    if int in kinds or float in kinds:
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(str(value))):
                return int(number) if int in kinds and number.is_integer() else number
    return str(value)


def checked(values: Mapping[str, Any], declared: Mapping[str, Declaration]) -> dict[str, Any]:
    """Return the values in their proper types, or raise one error that names all the bad ones."""
    good, problems = {}, []
    for name, value in values.items():
        if name not in declared:
            advice = did_you_mean(str(name), declared) or " config.yaml lists them all."
            problems.append(f"Unknown setting {name!r}.{advice}")
            continue
        declaration = declared[name]
        good[name] = _coerced(value, declaration.type)
        try:
            msgspec.convert(good[name], declaration.limited)
        except msgspec.ValidationError:
            limits = declaration.setting.limits.items()
            wanted = [_wanted(declaration.type), *(f"{_LIMITS[key]} {at}" for key, at in limits)]
            advice = f"give {', '.join(wanted)}. {declaration.setting.meaning}".rstrip()
            problems.append(f"Bad setting {name}={value}: {advice}")
    if problems:
        raise SmlentfError("\n".join(problems))
    return good
