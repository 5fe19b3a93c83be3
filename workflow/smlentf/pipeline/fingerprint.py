"""A hash of the code behind a job. Snakemake does not notice when an imported module changes."""

import ast
import inspect
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from smlentf.io.files import digest, file_digest, stamp
from smlentf.systems.configure import part_reads, portable
from smlentf.systems.parts import FeatureSet, Part
from smlentf.systems.plugin_source import plugin_digest

_PACKAGE = Path(__file__).parents[1]
# These name every stage. A job depends only on the classes of the parts that it runs.
_BUILT_IN = "systems.builtin"


def _file(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _tree(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes())


def imported_modules(tree: ast.AST) -> set[str]:
    """The package's own modules that some code imports anywhere, named without `smlentf.`."""
    names = set()
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module or "", *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            waiting += node.orelse
        else:
            children = ast.iter_child_nodes(node)
            waiting += [child for child in children if not isinstance(child, ast.expr)]
    own = (name.removeprefix("smlentf.") for name in names if name.startswith("smlentf."))
    return {name for name in own if _file(name).is_file()}


def dependencies(modules: Iterable[str]) -> set[str]:
    """These modules, and all that they import from the package."""
    found, waiting = set(), set(modules)
    while waiting:
        module = waiting.pop()
        if not module.startswith(_BUILT_IN):
            found.add(module)
            waiting |= imported_modules(_tree(_file(module))) - found
    return found


@cache
def code_digest(*modules: str) -> str:
    return digest([file_digest(_file(module)) for module in sorted(dependencies(modules))])


@cache
def _class_digest(part: type[Part]) -> str:
    """Hash the built-in classes that a part is or derives from, and the stages that they import."""
    classes = [
        node
        for base in reversed(part.__mro__)
        if base.__module__.startswith(f"smlentf.{_BUILT_IN}")
        for node in _tree(Path(inspect.getfile(base))).body
        if isinstance(node, ast.ClassDef) and node.name == base.__name__
    ]
    modules = sorted(module for node in classes for module in imported_modules(node))
    return digest([ast.unparse(node) for node in classes], code_digest(*modules))


def part_digest(part: Part) -> str:
    """Hash a part's code, settings and files.

    A built-in feature set goes by its version and not by its code, as it does in the store.
    A file goes by its size and time and not by its path, so that a project can be moved.
    """
    kind, files = type(part), list(map(stamp, part_reads(part)))
    code = "" if isinstance(part, FeatureSet) else _class_digest(kind)
    return digest(
        part.name, part.version, portable(part.values()), files, code + plugin_digest(kind)
    )


def templates_digest() -> str:
    return digest([file_digest(path) for path in sorted(_PACKAGE.glob("report/templates/*"))])
