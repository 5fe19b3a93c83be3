"""A stage of a system: the module that does it, and the settings that it gets."""

from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple


class Step(NamedTuple):
    name: str
    module: str
    settings: dict[str, Any]

    def load(self) -> ModuleType:
        return import_module(f"smlentf.{self.module}")
