"""Print envs/smlentf.yaml: the packages that the jobs need, at the pins of requirements.txt.

With the argument `encoders`, print envs/encoders.yaml, which adds those of encoders.txt.
"""

import re
import sys
import tomllib
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ENVS = Path(__file__).parent
NOT_IN_JOBS = {"flask", "pip", "snakemake", "typer"}
HEAD = """\
# The jobs' environment under --software-deployment-method conda. Snakemake itself runs outside it.
# `make envs` writes this file. Packages come from pip, since conda-forge often trails the pins.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
"""


def _names(requirements: list[str]) -> set[str]:
    parsed = map(Requirement, requirements)
    wanted = (each for each in parsed if not each.marker or each.marker.evaluate({"extra": ""}))
    return {canonicalize_name(each.name) for each in wanted}


def _pins(file: str) -> list[tuple[str, str]]:
    return re.findall(r"^([\w.-]+)(==.*)", (ENVS / file).read_text("utf-8"), re.M)


def environment(for_encoders: bool) -> str:
    project = tomllib.loads((ENVS.parent / "pyproject.toml").read_text("utf-8"))["project"]
    needed: set[str] = set()
    waiting = _names(project["dependencies"]) - NOT_IN_JOBS
    while waiting:
        needed.add(name := waiting.pop())
        waiting |= _names(requires(name) or []) - needed
    pins = [pin for pin in _pins("requirements.txt") if canonicalize_name(pin[0]) in needed]
    if for_encoders:
        pins += _pins("encoders.txt")
    return HEAD + "".join(f"      - {name}{version}\n" for name, version in pins)


if __name__ == "__main__":
    print(environment(sys.argv[1:] == ["encoders"]), end="")
