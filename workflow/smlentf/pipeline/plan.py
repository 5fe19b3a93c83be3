"""What a run will do, worked out from the settings and the table before any job starts."""

import hashlib
import json
import math
import os
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from smlentf.core.errors import SmlentfError, some
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.datasets.sources import SOURCE_SETTINGS, load_collection
from smlentf.io.files import digest, stamp
from smlentf.pipeline.fingerprint import code_digest, part_digest
from smlentf.systems.configure import part_files
from smlentf.systems.parts import FeatureSet, Part
from smlentf.systems.selection import choose_dimensions, choose_systems, choose_trainable
from smlentf.systems.system import System, features_named

if TYPE_CHECKING:
    from smlentf.experiment.folds import Folds

_BATCH = 100
_ONE_JOB_A_TRACK_UP_TO = 2000


def spec(job: str, *parts: Part, depends_on: object = None, **arguments: object) -> str:
    """A job's arguments, with a hash of its code, its parts and whatever else it depends on.

    Snakemake reruns a job when this text changes, so `depends_on` must hold each setting that the
    job reads for itself. Paths of audio go in here and not among a rule's inputs, where braces and
    dollar signs would be taken for Snakemake's or the shell's.
    """
    hashed = digest(code_digest(f"pipeline.jobs.{job}"), list(map(part_digest, parts)), depends_on)
    return json.dumps({**arguments, "depends_on": hashed}, sort_keys=True)


class Plan:
    def __init__(self, settings: Settings) -> None:
        self.is_demo = settings.preset == "demo"
        if self.is_demo:
            settings = msgspec.structs.replace(settings, data_dir=f"{settings.results_folder}/demo")
        self.settings = settings
        self.collection: Collection = load_collection(settings)
        self.notes = list(self.collection.notes)
        self.systems = {
            each.name: each for each in choose_systems(self.collection, settings, self.notes.append)
        }
        self.embeddings = {
            each.embedding_name: each for each in self.systems.values() if each.embedding
        }
        self.feature_sets = sorted(
            {part.name for each in self.systems.values() for part in each.features}
        )
        self._batches: dict[int, dict[str, list[Track]]] = {}

    def review(self) -> list[str]:
        """Check all that a job need not check again, and return the warnings."""
        if self.settings.model_system:
            self.model_system()
        used = {name for each in self.systems.values() for name in each.values()}
        for name, file in part_files(self.settings).items():
            if file and name in used and not stamp(file):
                raise SmlentfError(f"{file}: no such file; correct the setting `{name}`.")
        if not self.is_demo and any(each.needs_audio for each in self.systems.values()):
            missing = [
                track.path or track.id for track in self.collection.tracks if not stamp(track.path)
            ]
            if len(missing) == len(self.collection.tracks):
                raise SmlentfError(
                    f"{self.collection.source}: none of its files exists, such as {missing[0]}; "
                    "paths are relative to the table's folder, and path_prefixes maps another "
                    "machine's."
                )
            if missing:
                self.notes.append(f"{len(missing)} file(s) are missing: {some(missing, 3)}.")
        for name in self.systems:
            self.dimensions(name, self.notes.append)
        return list(dict.fromkeys(self.notes + self._folds.notes))

    @cached_property
    def _folds(self) -> "Folds":
        from smlentf.experiment.folds import planned_folds  # Most cluster jobs never need it.

        return planned_folds(self.collection, self.settings)

    @property
    def folds(self) -> range:
        return range(self._folds.count)

    def dimensions(self, name: str, warn: Callable[[str], None] = lambda _: None) -> list[int]:
        return choose_dimensions(
            self.systems[name], self._folds.fewest_training, self.settings, warn
        )

    @property
    def audio_systems(self) -> list[str]:
        """All but the controls."""
        return [each.name for each in self.systems.values() if each.features]

    def model_system(self) -> System:
        names = self.audio_systems
        default = names[0] if names and "cortical" not in names else "cortical"
        return choose_trainable(
            self.settings.model_system or default, self.collection, self.settings
        )

    @property
    def factorized(self) -> str:
        """The system whose factors the report shows, if there is one."""
        for each in self.systems.values():
            names = [part.name for part in each.parts]
            if names[:2] in (["modulations", "smlentf"], ["modulations", "ntf"]):
                return each.name
        return ""

    @property
    def result_settings(self) -> dict[str, object]:
        """All that can change a result."""
        values = self.settings.values()
        return {name: values[name] for name in values if name not in ("results", "tracks_per_job")}

    @cached_property
    def content(self) -> str:
        """A hash of what the table says and how it is read, whatever the order of its rows."""
        tracks = [
            (t.id, t.path, sorted(t.tags), t.weights, t.artist, t.title, t.fold)
            for t in self.collection.tracks
        ]
        left_out = sorted((track.id, cause) for track, cause in self.collection.left_out)
        return digest(tracks, left_out, self.settings.pick(*SOURCE_SETTINGS))

    def _batches_by_prefix(self, bits: int) -> dict[str, list[Track]]:
        if bits not in self._batches:
            batches = self._batches[bits] = defaultdict(list)
            for track in self.collection.tracks:
                number = int.from_bytes(hashlib.sha256(os.fsencode(track.id)).digest()[:8])
                batches[f"{bits}-{number >> (64 - bits):x}"].append(track)
        return self._batches[bits]

    def batches(self, feature_set: str, on_cluster: bool) -> list[str]:
        """Tracks share a batch if their hashes start alike, so a new track moves no other."""
        part, size = features_named(feature_set, self.settings), self.settings.tracks_per_job
        tracks = len(self.collection.tracks)
        if not isinstance(part, FeatureSet):
            size = tracks  # A table is read once.
        elif size == "auto":
            many = on_cluster or tracks > _ONE_JOB_A_TRACK_UP_TO or part.slow_to_start
            size = _BATCH if many else 1
        bits = 64 if size == 1 else max(0, math.ceil(math.log2(tracks / size)))
        return sorted(self._batches_by_prefix(bits))

    def batch(self, name: str) -> list[Track]:
        return self._batches_by_prefix(int(name.partition("-")[0]))[name]

    def extraction(self, feature_set: str, batch: str) -> str:
        """The spec of one feature job."""
        part, tracks = features_named(feature_set, self.settings), self.batch(batch)
        if isinstance(part, FeatureSet):
            paths = {track.id: track.path for track in tracks}
            return spec(
                "extract", part, name=part.name, paths=paths, depends_on=self.stamps(tracks)
            )
        files = [stamp(file or "") for file in part_files(self.settings).values()]
        return spec("extract", part, name=part.name, depends_on=[self.content, files])

    def stamps(self, tracks: list[Track]) -> list[tuple[int, int] | None]:
        """The demo's files are a rule's output, and Snakemake follows those itself."""
        return [] if self.is_demo else [stamp(track.path) for track in tracks if track.path]

    def audio_megabytes(self, feature_set: str, batch: str) -> float:
        """What one feature job may have to decode."""
        if not isinstance(features_named(feature_set, self.settings), FeatureSet):
            return 0
        return sum(each[0] for each in self.stamps(self.batch(batch)) if each) / 2**20
