"""Hash the code behind a job. Snakemake does not notice when an imported module changes."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from smlentf.core.files import digest, file_digest, stamp
from smlentf.method.parts import FeatureSet, FeatureTable, Part
from smlentf.systems.configure import ROOT, part_reads
from smlentf.systems.registry import plugin_digest

_PACKAGE = Path(__file__).parents[1]
# This imports every part. A job depends only on those that it runs.
_BUILT_IN = "systems.builtin"
# Parsing the package would take a fifth of a run that has nothing to do.
_IMPORT = re.compile(
    r"^ *(?:import smlentf([\w.]*)|from smlentf([\w.]*) import (\([^)]*|.*))", re.M
)
_ONLY_FOR_TYPES = re.compile(r"^if TYPE_CHECKING:\n(?: .*\n|\n)*", re.M)


def _file(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")


def imported_modules(source: str) -> set[str]:
    """Return the package's modules that some code imports as it runs, without `smlentf.`."""
    names = set()
    for plain, origin, items in _IMPORT.findall(_ONLY_FOR_TYPES.sub("", source)):
        names |= {plain, origin, *(f"{origin}.{item}" for item in re.findall(r"\w+", items))}
    return {name.lstrip(".") for name in names} & _modules()


@cache
def _modules() -> set[str]:
    paths = (path.relative_to(_PACKAGE).with_suffix("") for path in _PACKAGE.rglob("*.py"))
    return {".".join(path.parts) for path in paths}


@cache
def _imported_by(path: Path) -> set[str]:
    return imported_modules(path.read_text("utf-8"))


def dependencies(modules: Iterable[str]) -> set[str]:
    """These modules, and all that they import from the package."""
    found, waiting = set(), set(modules)
    while waiting:
        module = waiting.pop()
        if module != _BUILT_IN:
            found.add(module)
            waiting |= _imported_by(_file(module)) - found
    return found


@cache
def code_digest(*modules: str) -> str:
    return digest([file_digest(_file(module)) for module in sorted(dependencies(modules))])


@cache
def _script_digest(name: str) -> str:
    files = [ROOT / f"workflow/scripts/{script}.py" for script in (name, "job")]
    modules = sorted(module for file in files for module in _imported_by(file))
    if name == "report":
        files += sorted(_PACKAGE.glob("report/templates/*"))
    return digest(list(map(file_digest, files)), code_digest(*modules))


def code(script: str, *parts: Part) -> str:
    """Hash the code of a script and of the parts that it runs, for a rule's params.

    A built-in feature set goes by its version and not by its code, as it does in the store.
    """
    hashes = {_script_digest(script)}
    for part in parts:
        kind = type(part)
        module = kind.__module__.removeprefix("smlentf.")
        own = (
            code_digest(module) if module in _modules() and not isinstance(part, FeatureSet) else ""
        )
        # A table of features is an input, but any other file that a plug-in reads is not.
        files = [] if isinstance(part, FeatureTable) else list(map(stamp, part_reads(part)))
        hashes.add(digest(part.name, part.version, own, plugin_digest(kind), files))
    return f"code {digest(sorted(hashes))}"
