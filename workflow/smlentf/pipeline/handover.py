"""How the launcher and a cluster's jobs get the very settings that the run has resolved."""

import json
import os
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from pathlib import Path

import msgspec

from smlentf.core.settings import Settings

VARIABLE = "SMLENTF_SETTINGS"
"""Holds a Handover, packed so that a scheduler's shell finds nothing in it to expand."""


class Handover(msgspec.Struct, frozen=True):
    settings: Settings
    prefix: str | None  # Of the rules' paths. None if Snakemake must change to the results folder.


def publish(handover: Handover) -> None:
    """To this process's children."""
    packed = zlib.compress(json.dumps(msgspec.to_builtins(handover)).encode())
    os.environ[VARIABLE] = urlsafe_b64encode(packed).decode().rstrip("=")
    if cache := os.environ.get("SMLENTF_CACHE"):  # They may run in another folder.
        os.environ["SMLENTF_CACHE"] = str(Path(cache).absolute())


def published() -> Handover | None:
    if VARIABLE not in os.environ:
        return None
    packed = urlsafe_b64decode(os.environ[VARIABLE] + "==")
    return msgspec.convert(json.loads(zlib.decompress(packed)), Handover)
