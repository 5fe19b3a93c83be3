"""Define the built-in feature sets. tests/test_frozen_features.py holds each to its version."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from smlentf.core.arrays import Segment, Views
from smlentf.core.errors import Failure
from smlentf.core.settings import ELSEWHERE, Setting
from smlentf.core.tracks import Track
from smlentf.systems.parts import FeatureSet, FeatureTable

if TYPE_CHECKING:
    from smlentf.features.cochlea import Cochlea
    from smlentf.io.audio.sound import Audio


class Modulations(FeatureSet, frozen=True):
    name, label = "modulations", "temporal modulations"

    cochlea_low: Annotated[
        float, Setting("The frequency of the cochlea's lowest filter, in Hz.", minimum=30)
    ] = 200.0
    cochlea_high: Annotated[
        float, Setting("The frequency of the cochlea's highest filter, in Hz.", maximum=7000)
    ] = 3200.0
    filters_per_octave: Annotated[
        int, Setting("The number of the cochlea's filters in each octave.", minimum=2, maximum=48)
    ] = 24
    hair_cell: Annotated[
        bool, Setting("Whether to model the hair cells. If this is false, the cochlea is linear.")
    ] = True
    integration_ms: Annotated[
        float,
        Setting(
            "The time constant with which each channel is smoothed, in milliseconds.",
            minimum=1,
            maximum=64,
        ),
    ] = 2.0
    anti_alias: Annotated[
        bool,
        Setting(
            "Whether each channel is low-passed before its frames are taken. If this is false, a "
            "tone near a multiple of 1 kHz looks like a slow modulation."
        ),
    ] = True
    rates: Annotated[
        tuple[float, ...],
        Setting(
            "The rates of modulation that are measured, in Hz.",
            minItems=1,
            maxItems=64,
            minimum=0.1,
            maximum=256,
        ),
    ] = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0)
    exponent: Annotated[
        float,
        Setting(
            "The power to which the modulation energies are raised.", exclusiveMinimum=0, maximum=2
        ),
    ] = 0.5

    @property
    def cochlea(self) -> "Cochlea":
        return {
            "low": self.cochlea_low,
            "high": self.cochlea_high,
            "per_octave": self.filters_per_octave,
            "hair_cell": self.hair_cell,
            "integration_ms": self.integration_ms,
            "anti_alias": self.anti_alias,
        }

    def stored_under(self) -> dict[str, Any]:
        """Omit an absent filter, so that the features of stored models and tables are found."""
        values = self.values()
        if not self.anti_alias:
            del values["anti_alias"]
        return values

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        from smlentf.features import modulations

        return modulations.segments(audio, self.cochlea, self.rates)

    def pool(self, segments: Sequence[Segment]) -> Views:
        from smlentf.features import modulations

        return modulations.pool(segments, self.exponent)

    def size(self) -> int:
        octaves = math.log2(self.cochlea_high / self.cochlea_low)
        return round(octaves * self.filters_per_octave) * len(self.rates)


class Cortical(FeatureSet, frozen=True):
    name, label = "cortical", "cortical views"

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        from smlentf.features import cortical

        return cortical.segments(audio)


class Pretrained(FeatureSet, frozen=True):
    name, label = "pretrained", "pretrained networks"
    slow_to_start = needs_weights = True

    weights: Annotated[str | None, ELSEWHERE] = None
    network_level: Annotated[
        float | None,
        Setting(
            "The level at which the pretrained networks hear every track, as a deviation with full "
            "scale at 1. If it is null, they hear at most eight patches, at the track's own level.",
            exclusiveMinimum=0,
            maximum=1,
        ),
    ] = 0.12

    def values(self) -> dict[str, Any]:
        """Omit `weights`, since the features are the same wherever the weights come from."""
        return {name: value for name, value in super().values().items() if name != "weights"}

    def stored_under(self) -> dict[str, Any]:
        """Omit an unset level, so that the features of stored models and tables are still found."""
        values = self.values()
        if self.network_level is None:
            del values["network_level"]
        return values

    def prepare(self) -> None:
        from smlentf.features.weights import weights_file

        weights_file(self.weights)

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        from smlentf.features import pretrained
        from smlentf.features.weights import weights_file

        is_sparse = self.listen_seconds is not None
        return pretrained.segments(audio, weights_file(self.weights), self.network_level, is_sparse)


class Mfcc(FeatureSet, frozen=True):
    name, label = "mfcc", "MFCC statistics"
    slow_to_start = True  # Importing librosa costs as much as twenty clips.

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        from smlentf.features import mfcc

        return mfcc.segments(audio)

    def pool(self, segments: Sequence[Segment]) -> Views:
        from smlentf.features import mfcc

        return mfcc.pool(segments)


class Frames(FeatureSet, frozen=True):
    name, label = "frames", "delta-MFCC frames"
    slow_to_start = True

    def segments(self, audio: "Audio") -> Iterable[Segment]:
        from smlentf.features import frames

        return frames.segments(audio)

    def pool(self, segments: Sequence[Segment]) -> Views:
        from smlentf.features import frames

        return frames.pool(segments)


class Precomputed(FeatureTable, frozen=True):
    name, label = "precomputed", "precomputed embeddings"

    path_prefixes: dict[str, str]
    precomputed: Annotated[
        str | dict[str, str] | None,
        Setting(
            "A table of embeddings that you computed elsewhere, or several by name: {musicnn: "
            "a.csv, clap: b.csv}.",
            path=True,
        ),
    ] = None

    def file(self) -> str | None:
        return table_files(self.precomputed).get(self.name)

    def lacks(self) -> str | None:
        if self.file():
            return None
        if self.name != Precomputed.name:
            return f"a table of embeddings: set precomputed={self.name}=FILE"
        if named := ", ".join(table_files(self.precomputed)):
            return f"a table with no name; the named ones are systems of their own: {named}"
        return "a table of embeddings: set precomputed=FILE"

    def look_up(self, tracks: Sequence[Track], folder: Path) -> list[Views | Failure]:
        from smlentf.io.tables.embeddings import look_up

        return look_up(Path(self.file() or ""), tracks, folder, self.path_prefixes)


def table_files(precomputed: str | dict[str, str] | None) -> dict[str, str]:
    """Return the setting `precomputed` as a mapping from each table's name to its file."""
    return {Precomputed.name: precomputed} if isinstance(precomputed, str) else precomputed or {}


@cache
def named_table(name: str) -> type[Precomputed]:
    """Return the feature set that reads one of several named tables."""
    return type(name, (Precomputed,), {"name": name, "label": name, "__module__": __name__})
