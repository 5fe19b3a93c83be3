"""Look up every part and system by name: the built-in ones, and those of installed plug-ins.

A plug-in is an entry point in the group `smlentf.plugins` that names a list like `builtin.PARTS`.
Plug-ins are loaded only when a name could be theirs, so they cost the other jobs nothing.
"""

import ast
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from smlentf.core.declarations import Declaration, declarations
from smlentf.core.files import digest, file_digest
from smlentf.core.settings import Settings
from smlentf.method.parts import Part, Recipe
from smlentf.systems import builtin

log = logging.getLogger(__name__)
NAME = r"[a-z][a-z0-9_-]*"  # It is used in file names.
_INSTALLED = ("site-packages", "dist-packages")


class Registration(NamedTuple):
    item: Any  # A Recipe, or a class of Part.
    package: str  # Empty if it is built in.


Entries = dict[tuple[str, str], Registration]
"""Holds registrations by kind and name."""


def _entries(items: Iterable[Recipe | type[Part]], package: str) -> Entries:
    return {
        ("system" if isinstance(item, Recipe) else item.kind, item.name): Registration(
            item, package
        )
        for item in items
    }


def _check(new: Entries, known: Entries) -> None:
    for (kind, name), (item, _) in new.items():
        if not re.fullmatch(NAME, name) or name == "all":
            raise ValueError(f"the name {name!r} must be of lower-case letters, digits, - and _")
        if (kind, name) in known:
            raise ValueError(f"the {kind} name {name!r} is taken")
        if not isinstance(item.label, str):
            raise TypeError(f"the label of {name!r} must be text")
        if kind != "system":
            for setting, declaration in declarations(item).items():
                _ = declaration.limited  # Raises for a type that a setting cannot have.
                if settings(with_plugins=False).get(setting, declaration) != declaration:
                    raise ValueError(f"the setting name {setting!r} is taken")


@cache
def _all(with_plugins: bool) -> Entries:
    known = _entries(builtin.PARTS, "")
    if with_plugins:
        from importlib.metadata import entry_points

        for point in sorted(entry_points(group="smlentf.plugins"), key=lambda each: each.name):
            package = point.dist.name if point.dist else point.name
            try:
                _check(new := _entries(point.load(), package), known)
                known |= new
            except Exception as error:  # One broken plug-in must not stop the others.
                log.warning(
                    "The plug-in %s is left out: %r. Repair or uninstall it.", package, error
                )
    return known


def find(kind: str, name: str) -> Registration | None:
    """Look up a name's registration. `kind` is system, features, embedding or annotator."""
    return _all(False).get((kind, name)) or _all(True).get((kind, name))


def names(kind: str, with_plugins: bool = True) -> list[str]:
    return [name for each, name in _all(with_plugins) if each == kind]


def part_classes(with_plugins: bool) -> list[type[Part]]:
    return [entry.item for (kind, _), entry in _all(with_plugins).items() if kind != "system"]


@cache
def settings(with_plugins: bool) -> dict[str, Declaration]:
    """Return the declaration of every setting, by its name."""
    found: dict[str, Declaration] = {}
    for owner in (Settings, *part_classes(with_plugins)):
        for name, declaration in declarations(owner).items():
            found.setdefault(name, declaration)
    return found


def _imported_names(file: Path) -> Iterator[str]:
    """Yield the top-level name of each module that a file imports anywhere."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Such a file cannot be one that the plug-in imports.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


@cache
def _files(module: str) -> frozenset[Path]:
    """Return the files of a module's whole package, and of the neighbours that they import.

    Among installed libraries, only lone modules count as neighbours, so NumPy is not hashed.
    """
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if file.suffix != ".py":
        return frozenset([file] if file.is_file() else [])
    folder, own = file.parents[module.count(".") + (file.stem == "__init__")], module.split(".")[0]
    files, names, waiting = set(), {"smlentf"}, {own}
    while waiting:
        names.add(name := waiting.pop())
        found = set(folder.glob(f"{name}.py"))
        if name == own or folder.name not in _INSTALLED:
            found |= set((folder / name).rglob("*.py"))
        files |= (found := set(filter(Path.is_file, found)))
        waiting |= {each for path in found for each in _imported_names(path)} - names
    return frozenset(files)


@cache
def plugin_digest(part: type[Part]) -> str:
    """Return a hash of the code behind a plug-in's part, or "" for a built-in part."""
    modules = {base.__module__ for base in part.__mro__ if issubclass(base, Part)}
    files = {file for name in modules if not name.startswith("smlentf.") for file in _files(name)}
    return digest(sorted(map(file_digest, files))) if files else ""
