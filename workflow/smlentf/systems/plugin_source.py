"""Hash a plug-in's source, so that an edit to it makes what was computed with it stale."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from smlentf.io.files import digest, file_digest
from smlentf.systems.parts import Part

_INSTALLED = ("site-packages", "dist-packages")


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
