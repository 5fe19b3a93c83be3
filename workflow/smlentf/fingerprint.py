"""A hash of the code behind a stage. Snakemake does not notice when an imported module changes."""

import re
from functools import cache
from pathlib import Path

from smlentf.files import digest, file_digest

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^\s*from smlentf((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


def _file(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for parent, names in _IMPORT.findall(_file(module).read_text("utf-8")):
        found |= {
            parent.lstrip("."),
            *(f"{parent}.{name}".lstrip(".") for name in re.findall(r"\w+", names)),
        }
    return frozenset(name for name in found if name and _file(name).is_file())


def dependencies(*modules: str) -> set[str]:
    """These modules, named without `smlentf.`, and all that they import from the package."""
    found, waiting = set(), set(modules)
    while waiting:
        found.add(module := waiting.pop())
        waiting |= _imports(module) - found
    return found


@cache
def code_digest(*modules: str) -> str:
    return digest([file_digest(_file(module)) for module in sorted(dependencies(*modules))])


def templates_digest() -> str:
    return digest([file_digest(path) for path in sorted(_PACKAGE.glob("report/templates/*"))])
