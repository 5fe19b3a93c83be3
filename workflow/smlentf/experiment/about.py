"""What figures, tables and the report need to know of a run beside its metrics."""

import json
from pathlib import Path
from typing import Self

import msgspec

from smlentf.core.errors import DamagedError
from smlentf.io.files import write_text


class AboutCollection(msgspec.Struct, frozen=True):
    name: str
    tracks: int
    tags: int
    artists: int
    folds: int
    notes: list[str]
    left_out: list[tuple[str, str]]  # A track, and the cause.

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(msgspec.to_builtins(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        except (ValueError, msgspec.ValidationError):
            raise DamagedError(path) from None


class About(AboutCollection, frozen=True):
    preset: str
    ranking: str
    tags_per_track: int
    # The keys stay as they are, so that the stored metrics of earlier runs can be drawn again.
    audio_systems: list[str] = msgspec.field(name="hearing")  # All but the controls.
    label_weight: float = msgspec.field(name="lambda")
