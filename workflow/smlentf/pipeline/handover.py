"""The file of resolved settings, by which the launcher, Snakemake and the jobs agree."""

import json
import os
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from smlentf.core.settings import Settings
from smlentf.io.files import digest, write_text

VARIABLE = "SMLENTF_SETTINGS"
"""Holds the file's path, percent-encoded, since a scheduler's shell would expand a dollar sign."""


def publish(settings: Settings) -> None:
    """Write the file, and name it to this process's children.

    It is named by its content, so that a job left over from another run keeps its own settings.
    """
    values = msgspec.to_builtins(settings)
    path = settings.results_folder / f"work/settings/{digest(values)}.json"
    write_text(path, json.dumps(values, indent=1))
    os.environ[VARIABLE] = quote(os.fsencode(path))
    if cache := os.environ.get("SMLENTF_CACHE"):  # The children run in the results folder.
        os.environ["SMLENTF_CACHE"] = str(Path(cache).absolute())


def published() -> Settings | None:
    if VARIABLE not in os.environ:
        return None
    path = Path(unquote(os.environ[VARIABLE], errors="surrogateescape"))
    return msgspec.convert(json.loads(path.read_bytes()), Settings)
