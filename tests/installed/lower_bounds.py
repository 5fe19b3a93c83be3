"""Print pip constraints that hold each dependency at its declared lower bound."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    print("{}=={}".format(*re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()))
