"""Look up every part and system by name: the built-in ones, and those of installed plug-ins.

A plug-in is an entry point in the group `smlentf.plugins` that names a list like `builtin.PARTS`.
Plug-ins are loaded only when a name could be theirs, so they cost the other jobs nothing.
"""

import logging
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from smlentf.core.declarations import declarations
from smlentf.systems import builtin
from smlentf.systems.parts import Part, Recipe

log = logging.getLogger(__name__)
NAME = r"[a-z][a-z0-9_-]*"  # It is used in file names.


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
        if (kind, name) in known and (known[kind, name].package or name not in builtin.YIELDING):
            raise ValueError(f"the {kind} name {name!r} is taken")
        if not isinstance(item.label, str):
            raise TypeError(f"the label of {name!r} must be text")
        if kind != "system":
            for declaration in declarations(item).values():
                _ = declaration.schema  # Raises for a type that a setting cannot have.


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
    own = None if name in builtin.YIELDING else _all(False).get((kind, name))
    return own or _all(True).get((kind, name))


def taken(*kinds: str) -> list[str]:
    """Return the names that a user may not give to a variant or a table."""
    return [
        name
        for (kind, name), entry in _all(True).items()
        if kind in kinds and (entry.package or name not in builtin.YIELDING)
    ]


def names(kind: str, with_plugins: bool = True) -> list[str]:
    return [name for each, name in _all(with_plugins) if each == kind]


def part_classes(with_plugins: bool) -> list[type[Part]]:
    return [entry.item for (kind, _), entry in _all(with_plugins).items() if kind != "system"]
