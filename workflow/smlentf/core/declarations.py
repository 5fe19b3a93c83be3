"""Derive the schema of the settings from their annotations, and check values against it."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.settings import ELSEWHERE, Setting

Schema = dict[str, Any]
_KINDS = {bool: "boolean", int: "integer", float: "number", str: "string", NoneType: "null"}
_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class Declaration(NamedTuple):
    type: Any
    default: Any
    setting: Setting

    @property
    def schema(self) -> Schema:
        return _schema(self.type, self.setting.limits)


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


def _schema(kind: Any, limits: Mapping[str, float | str]) -> Schema:
    """Return a type's JSON Schema. A list's or mapping's limits bind its items, except counts."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (tuple, list):
        counts = {name: limit for name, limit in limits.items() if name.endswith("Items")}
        rest = {name: limit for name, limit in limits.items() if name not in counts}
        return {"type": "array", **counts, "items": _schema(arguments[0], rest)}
    if kind is Any:
        return {}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1], limits)}
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin in (Union, UnionType):
        members = [_schema(member, limits) for member in arguments]
        merged = {key: value for member in members for key, value in member.items()}
        if words := merged.pop("enum", None):  # It would also be asked of the other members.
            merged["pattern"] = f"^({'|'.join(map(re.escape, words))})$"
        return merged | {"type": [member["type"] for member in members]}
    if kind not in _KINDS:
        raise TypeError(f"a setting cannot have the type {kind}")
    return {"type": _KINDS[kind], **limits}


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


def _coerced(value: Any, schema: Schema) -> Any:
    """Convert to the schema's type: command lines give text, and a lone value for a list."""
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, str) and "null" in kinds and value.lower() in ("", "null", "none"):
        return None
    if "object" in kinds and not ("string" in kinds and _is_lone_path(value)):
        value = _from_braces(value)
        if schema["additionalProperties"]["type"] == "string":
            return _text_mapping(value)
        return {} if value is None else _text_keys(value)
    if "array" in kinds:
        if isinstance(value, str):
            value = [item.strip(" '\"") for item in value.strip("[] ").split(",") if item.strip()]
        elif not isinstance(value, list | tuple | range):
            value = [] if value is None else [value]
        return [_coerced(item, schema["items"]) for item in value]
    if value is False and "no" in schema.get("enum", ()):  # As YAML reads the word.
        return "no"
    if isinstance(value, bool) or not isinstance(value, str | Real | Path):
        return value
    if "boolean" in kinds:
        return _WORDS.get(str(value).lower(), value)
    if "integer" in kinds or "number" in kinds:
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(str(value))):
                return int(number) if "integer" in kinds and number.is_integer() else number
    return str(value)


def checked(values: Mapping[str, Any], declared: Mapping[str, Declaration]) -> dict[str, Any]:
    """Return the values in their proper types, or raise one error that names all the bad ones."""
    from jsonschema import Draft202012Validator

    good, problems = {}, []
    for name, value in values.items():
        if name not in declared:
            advice = did_you_mean(str(name), declared) or " config.yaml lists them all."
            problems.append(f"Unknown setting {name!r}.{advice}")
            continue
        schema = declared[name].schema
        good[name] = _coerced(value, schema)
        problems += [
            f"Bad setting {name}: {error.message}. {declared[name].setting.meaning}".rstrip()
            for error in Draft202012Validator(schema).iter_errors(good[name])
        ]
    if problems:
        raise SmlentfError("\n".join(problems))
    return good
