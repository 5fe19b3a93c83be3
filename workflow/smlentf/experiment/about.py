"""What figures, tables and the report need to know of a run beside its metrics."""

import json
from pathlib import Path
from typing import Self

import msgspec

from smlentf.core.errors import DamagedError
from smlentf.core.files import write_text
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection


def _short_name(source: str) -> str:
    return "/".join(Path(source).parts[-2:])


class AboutCollection(msgspec.Struct, frozen=True):
    name: str
    tracks: int
    tags: int
    artists: int
    folds: int
    notes: list[str]
    left_out: list[tuple[str, str]]  # A track, and the cause.

    @classmethod
    def of(cls, collection: Collection, settings: Settings, folds: int, notes: list[str]) -> Self:
        name = _short_name(collection.source) + settings.preset_part
        if settings.test_collection:
            name += f", tested on {_short_name(settings.test_collection)}"
        return cls(
            name=name,
            tracks=len(collection.tracks),
            tags=len(collection.vocabulary),
            artists=len(collection.artists()),
            folds=folds,
            notes=collection.notes + notes,
            left_out=sorted((track.id, cause) for track, cause in collection.left_out),
        )

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(msgspec.to_builtins(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        except (ValueError, msgspec.ValidationError):
            raise DamagedError(path) from None


class Sweep(msgspec.Struct, frozen=True):
    file: str  # Of its figure, without the suffix.
    label: str
    settings: list[str]  # Those that it sweeps.
    points: dict[str, list[str]]  # Each system's values of them, as text.


class About(AboutCollection, frozen=True):
    preset: str
    ranking: str
    tags_per_track: int
    # The key stays as it is, so that the stored metrics of earlier runs can be drawn again.
    audio_systems: list[str] = msgspec.field(name="hearing")  # All but the controls.
    repeats: int = 1
    f1: str = "f1"  # The convention of the F1 under both rankings.
    labels: dict[str, str] = {}  # Of the systems.
    bases: dict[str, str] = {}  # For each variant, the system that it changes.
    sweeps: list[Sweep] = []
    outside: list[str] = []  # The systems whose predictions were made elsewhere.
    caveats: list[str] = []  # Sentences that must go wherever the results are shown.
    own_counts: dict[str, int] = {}  # For the systems with a `tags_per_track` of their own.
    test_artists: int = 0  # Of a split, whose bootstrap resamples them.

    @property
    def units(self) -> int:
        """Return the number of folds or artists whose spread gives the errors."""
        return self.test_artists or self.folds

    @property
    def spread(self) -> str:
        """Say where the errors come from."""
        if self.test_artists:
            return f"by a bootstrap over the {self.test_artists} test artists"
        return "over the folds"

    @property
    def design(self) -> str:
        """Such as "3 repeats of 10 folds"."""
        folds = f"{self.folds} folds" if self.folds > 1 else "one split"
        return f"{self.repeats} repeats of {folds}" if self.repeats > 1 else folds
