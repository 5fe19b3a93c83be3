"""What a run will do, worked out from the settings and the table before any job starts."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from smlentf.collection.sources import SOURCE_SETTINGS, load_collection
from smlentf.collection.tracks import Collection, Track
from smlentf.errors import SmlentfError, some
from smlentf.files import digest, stamp
from smlentf.fingerprint import code_digest
from smlentf.selection import choose_dimensions, choose_systems, choose_trainable
from smlentf.settings import PRESETS, TAGS_PER_TRACK, Settings
from smlentf.steps import Step
from smlentf.systems import SLOW_TO_START, System, feature_step

_BATCH = 100
_ONE_JOB_A_TRACK_UP_TO = 2000


def spec(job: str, *steps: Step, depends_on: Any = None, **arguments: Any) -> str:
    """A job's arguments, with a hash of its code and of what else it depends on.

    Snakemake reruns a job when this text changes. Paths go in here and not among a rule's
    inputs, where braces and dollar signs would be taken for Snakemake's or the shell's.
    """
    code = code_digest(f"jobs.{job}", *(step.module for step in steps))
    return json.dumps({**arguments, "depends_on": digest(code, depends_on)}, sort_keys=True)


class Plan:
    def __init__(self, settings: Settings) -> None:
        self.is_demo = settings["collection"] == "demo"
        if self.is_demo:
            settings = {**settings, "data_dir": str(Path(settings["results"], "demo"))}
        self.settings = settings
        self.tags_per_track = settings["tags_per_track"] or TAGS_PER_TRACK
        self.source = {key: settings[key] for key in SOURCE_SETTINGS}
        self.collection: Collection = load_collection(settings)
        self.notes = list(self.collection.notes)
        self.systems = {
            each.name: each for each in choose_systems(self.collection, settings, self.notes.append)
        }
        self.embeddings = {
            each.embedding.name: each for each in self.systems.values() if each.embedding
        }
        self.feature_sets = sorted(
            {each.features.name for each in self.systems.values() if each.features}
        )
        self._batches: dict[int, dict[str, list[Track]]] = {}

    def review(self) -> list[str]:
        """Check all that a job need not check again, and return the warnings."""
        if self.settings["model_system"]:
            self.model_system()
        table = self.settings["precomputed"]
        if "precomputed" in self.feature_sets and not Path(table).is_file():
            raise SmlentfError(f"{table}: no such file; correct the setting `precomputed`.")
        if not self.is_demo and any(each.needs_audio for each in self.systems.values()):
            missing = [
                track.path or track.id for track in self.collection.tracks if not stamp(track.path)
            ]
            if len(missing) == len(self.collection.tracks):
                raise SmlentfError(
                    f"{self.collection.source}: none of its files exists, such as {missing[0]}; "
                    "paths are relative to the table's folder."
                )
            if missing:
                self.notes.append(f"{len(missing)} file(s) are missing: {some(missing, 3)}.")
        for name in self.systems:
            self.dimensions(name, self.notes.append)
        return list(dict.fromkeys(self.notes + self._folds.notes))

    @cached_property
    def _folds(self) -> Any:
        """As they will be if no track is bad or a copy; the job that makes them checks that."""
        from smlentf.collection.folds import make_folds  # Most cluster jobs never need it.

        return make_folds(self.collection, self.settings["folds"], self.settings["seed"], [])

    @property
    def folds(self) -> range:
        return range(self._folds.count)

    def dimensions(self, name: str, warn: Callable[[str], None] = lambda _: None) -> list[int]:
        return choose_dimensions(
            self.systems[name], self._folds.fewest_training, self.settings, warn
        )

    def model_system(self) -> System:
        hearing = self.context["hearing"]
        default = hearing[0] if hearing and "cortical" not in hearing else "cortical"
        return choose_trainable(
            self.settings["model_system"] or default, self.collection, self.settings
        )

    @property
    def factorized(self) -> str:
        """The system whose factors the report shows, if there is one."""
        found = (
            name
            for name, each in self.systems.items()
            if each.embedding and each.embedding.module == "embedding.smlentf"
        )
        return next(found, "")

    @property
    def context(self) -> dict[str, Any]:
        """What figures and tables need to know of the run."""
        name = self.settings["collection"]
        hearing = [each.name for each in self.systems.values() if each.features]
        return {
            "preset": name if name in PRESETS else "",
            "hearing": hearing,
            "lambda": self.settings["lambda"],
        }

    @property
    def reported_settings(self) -> Settings:
        """Without those that cannot change a result."""
        return {
            key: value
            for key, value in self.settings.items()
            if key not in ("results", "tracks_per_job")
        }

    def features(self, name: str) -> Step:
        return feature_step(name, self.settings)

    def _batches_by_prefix(self, bits: int) -> dict[str, list[Track]]:
        if bits not in self._batches:
            batches = self._batches[bits] = defaultdict(list)
            for track in self.collection.tracks:
                number = int.from_bytes(hashlib.sha256(track.id.encode()).digest()[:8])
                batches[f"{bits}-{number >> (64 - bits):x}"].append(track)
        return self._batches[bits]

    def batches(self, feature_set: str, on_cluster: bool) -> list[str]:
        """Tracks share a batch if their hashes start alike, so a new track moves no other."""
        size, tracks = self.settings["tracks_per_job"], len(self.collection.tracks)
        if size == "auto":
            size = (
                _BATCH
                if on_cluster or tracks > _ONE_JOB_A_TRACK_UP_TO or feature_set in SLOW_TO_START
                else 1
            )
        return sorted(
            self._batches_by_prefix(
                64 if size == 1 else max(0, math.ceil(math.log2(tracks / size)))
            )
        )

    def batch(self, name: str) -> list[Track]:
        return self._batches_by_prefix(int(name.partition("-")[0]))[name]

    def stamps(self, tracks: list[Track]) -> list[Any]:
        """The demo's files are a rule's output, and Snakemake follows those itself."""
        return [] if self.is_demo else [stamp(track.path) for track in tracks if track.path]

    def megabytes(self, tracks: list[Track]) -> float:
        return sum(each[0] for each in self.stamps(tracks) if each) / 2**20

    @cached_property
    def content(self) -> str:
        """A hash of what the table says, whatever the order of its rows."""
        tracks = [
            (t.id, t.path, sorted(t.tags), t.weights, t.artist, t.title, t.fold)
            for t in self.collection.tracks
        ]
        return digest(
            tracks, sorted((track.id, cause) for track, cause in self.collection.left_out)
        )
