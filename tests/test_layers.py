"""Imports point down the list of folders, and never back."""

import ast
import graphlib
import re
import sys

import pytest

from running import TOP, command
from smlentf.pipeline.fingerprint import dependencies, imported_modules

PACKAGE = TOP / "workflow/smlentf"
LAYERS = "core audio tagfile method systems library experiment tagging pipeline api review cli __main__".split()
IMPORTS = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): imported_modules(
        path.read_text("utf-8")
    )
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def layer(module):
    return module.partition(".")[0]


def test_a_module_imports_only_from_its_own_layer_and_those_below():
    assert sum(map(len, IMPORTS.values())) > 300
    assert not [
        (module, imported)
        for module, imports in IMPORTS.items()
        for imported in imports
        if LAYERS.index(layer(imported)) > LAYERS.index(layer(module))
    ]


def test_the_quick_search_for_imports_misses_none_that_the_parser_finds():
    for module, found in IMPORTS.items():
        tree = ast.parse(PACKAGE.joinpath(*module.split(".")).with_suffix(".py").read_bytes())
        kept = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
        names = {
            name
            for node in ast.walk(ast.Module(kept, []))
            if isinstance(node, ast.ImportFrom | ast.Import)
            for alias in node.names
            for origin in [getattr(node, "module", "")]
            for name in (origin, f"{origin}.{alias.name}".lstrip("."))
        }
        assert found == {known for known in IMPORTS if f"smlentf.{known}" in names}, module


def test_no_modules_import_each_other():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) == len(IMPORTS)


def test_every_form_of_import_is_found():
    code = """
import smlentf.core.limits as limits
from smlentf.core import (
    files,  # A comment.
)
text = "from smlentf.core.npz import load_arrays"
if TYPE_CHECKING:
    from smlentf.library.scan import Scan

class Part:
    def fit(self):
        try:
            from smlentf.method.graph.l1 import sparse_codes
        finally:
            pass
"""
    assert imported_modules(code) == {"core.limits", "core.files", "method.graph.l1"}


@pytest.mark.parametrize("job", ["extract", "embed", "annotate"])
def test_a_job_reaches_a_stage_only_through_the_part_that_it_runs(job):
    reached = dependencies(imported_modules((TOP / f"workflow/scripts/{job}.py").read_text()))
    stages = ("method.features.", "method.embedding.", "method.annotation.", "experiment.report.")
    assert {name for name in reached if name.startswith(stages)} == {"method.features.precomputed"}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import smlentf.cli.main", {"numpy", "msgspec"}),
        ("import smlentf.systems.configure", {"numba", "av", "sklearn", "pandas", "scipy.special"}),
    ],
)
def test_the_help_and_the_settings_import_no_slow_library(code, unwanted):
    loaded = command(sys.executable, "-c", f"{code}, sys; print(*sys.modules)").stdout
    assert not unwanted.intersection(loaded.split())


def test_only_the_encoders_module_imports_pytorch_and_no_module_imports_that():
    importing = [
        path.name
        for path in (TOP / "workflow").rglob("*.py")
        if re.search(r"(import|from) (torch|transformers)", path.read_text("utf-8"))
    ]
    assert importing == ["encoders.py"]
    assert not any("method.features.encoders" in each for each in IMPORTS.values())


def test_the_developers_page_has_every_layer_in_order_and_every_rule_says_what_it_makes():
    page = (TOP / "docs/development.md").read_text()
    assert re.findall(r"^\| `(\w+)(?:/|\.py)` \|", page, re.MULTILINE) == LAYERS[:-1]
    rules = "".join(path.read_text() for path in TOP.glob("workflow/rules/*.smk"))
    assert re.findall(r'^rule (\w+):\n(?!    """)', rules, re.MULTILINE) == []
    for name in re.findall(r"`((?:\w+/)+\w+\.py)`", page):
        assert (PACKAGE / name).exists() or (TOP / name).exists(), name
