"""What a run will do, worked out from the settings and the table before any job starts."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from smlentf.core.errors import SmlentfError, some
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.experiment.about import Sweep
from smlentf.io.files import digest, stamp
from smlentf.library.library import load_collection
from smlentf.pipeline.batches import BATCH_SIZE, WHOLE, Batches
from smlentf.systems.parts import Features, FeatureSet
from smlentf.systems.selection import (
    choose_dimensions,
    choose_systems,
    choose_trainable,
    files_read,
)
from smlentf.systems.system import GRAPH_SETTINGS, System
from smlentf.systems.variants import LAMBDA_SWEEP, variants_of

if TYPE_CHECKING:
    from smlentf.experiment.folds import Folds


class Plan:
    """Systems share a feature table, a graph or an embedding if it has the same name for both.

    That name is the part's own, with a hash of any settings in which it differs from the run's.
    """

    def __init__(self, settings: Settings) -> None:
        self.is_demo = settings.preset == "demo"
        if self.is_demo:
            settings = settings.changed({"data_dir": f"{settings.results_folder}/demo"})
        self.settings = settings
        self.collection: Collection = load_collection(settings)
        self.notes = list(self.collection.notes)
        self.variants = variants_of(settings)
        self.systems = {
            each.name: each for each in choose_systems(self.collection, settings, self.notes.append)
        }
        self._values = json.loads(json.dumps(settings.values()))
        used = list(self.systems.values())
        if settings.model_system or self.collection.has_audio:
            used.append(self.model_system())
        self.features = {
            self.features_name(part): (part, each) for each in used for part in each.features
        }
        self.embeddings = {self.embedding_name(each): each for each in used if each.embedding}
        self.graphs = {self.graph_name(each): each for each in used if each.uses_graph}

    def _shared_name(self, name: str, values: Mapping[str, Any], *others: str) -> str:
        changes = {
            key: value
            for key, value in json.loads(json.dumps(values)).items()
            if (key, value) not in self._values.items()
        }
        return f"{name}-{digest(changes, others)[:8]}" if changes or others else name

    def features_name(self, part: Features) -> str:
        return self._shared_name(part.name, part.values())

    def graph_name(self, system: System) -> str:
        return self._shared_name("labels", system.settings.pick(*GRAPH_SETTINGS))

    def embedding_name(self, system: System) -> str:
        assert system.embedding is not None
        values, features = system.embedding.values(), list(map(self.features_name, system.features))
        if system.uses_graph:
            values |= system.settings.pick(*GRAPH_SETTINGS)
        others = [] if features == ["modulations"] else features
        return self._shared_name(system.embedding.name, values, *others)

    def review(self) -> list[str]:
        """Check all that a job need not check again, and return the warnings."""
        for each in self.systems.values():
            for file in files_read(each):
                if not stamp(file):
                    raise SmlentfError(
                        f"{file}: no such file, and {each.name} reads it; correct the setting."
                    )
        for file in self.settings.outside_scores.values():
            if not stamp(file):
                raise SmlentfError(f"{file}: no such file; correct the setting `scores`.")
        if not self.is_demo and any(each.needs_audio for each in self.systems.values()):
            missing = [
                track.path or track.id for track in self.collection.tracks if not stamp(track.path)
            ]
            if len(missing) == len(self.collection.tracks):
                raise SmlentfError(
                    f"{self.collection.source}: none of its files exists, such as {missing[0]}; "
                    "paths are relative to the table's folder, and the setting path_prefixes "
                    "translates paths from another machine."
                )
            if missing:
                self.notes.append(f"{len(missing)} file(s) are missing: {some(missing, 3)}.")
        for name in self.systems:
            self.dimensions(name, self.notes.append)
        if self.settings.repeats > 1 and self.collection.has_folds:
            self.notes.append("The table gives the folds, so repeats change only random starts.")
        return list(dict.fromkeys(self.notes + self._folds.notes))

    @cached_property
    def _folds(self) -> "Folds":
        from smlentf.experiment.folds import planned_folds  # Most cluster jobs never need it.

        return planned_folds(self.collection, self.settings)

    @property
    def folds_per_repeat(self) -> int:
        return self._folds.count

    @property
    def folds(self) -> range:
        """Numbered on from one repeat to the next."""
        return range(self.folds_per_repeat * self.settings.repeats)

    def dimensions(self, name: str, warn: Callable[[str], None] = lambda _: None) -> list[int]:
        return choose_dimensions(self.systems[name], self._folds.fewest_training, warn)

    @property
    def feature_tables(self) -> list[str]:
        """Those that the compared systems read."""
        parts = (part for each in self.systems.values() for part in each.features)
        return sorted(set(map(self.features_name, parts)))

    @property
    def audio_systems(self) -> list[str]:
        """All but the controls."""
        return [each.name for each in self.systems.values() if each.features]

    @property
    def taggers(self) -> list[str]:
        """Return the names of the systems that listen, and of the outside predictions."""
        return [*self.audio_systems, *self.settings.outside_scores]

    @property
    def compared(self) -> list[str]:
        """Return every name in the tables, with the controls after the outside predictions."""
        names = list(self.systems)
        at = max(map(names.index, self.audio_systems), default=-1) + 1
        return [*names[:at], *self.settings.outside_scores, *names[at:]]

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
    def bases(self) -> dict[str, str]:
        """For each variant that is run, the system that it changes."""
        split = {name: name.partition("+") for name in self.systems}
        return {
            name: base if plus else self.variants[base].base
            for name, (base, plus, _) in split.items()
            if base in self.variants
        }

    @property
    def sweeps(self) -> list[Sweep]:
        found: dict[str, Sweep] = {}
        for name in self.systems:
            base, plus, annotator = name.partition("+")
            if base in self.variants and (variant := self.variants[base]).sweep:
                file = f"sweeps/{variant.sweep}{plus}{annotator}"
                if variant.sweep == LAMBDA_SWEEP and not plus:
                    file = "lambda_sweep"
                empty = Sweep(file, variant.sweep_label + plus + annotator, list(variant.point), {})
                found.setdefault(file, empty).points[name] = list(variant.point.values())
        if "lambda_sweep" in found:
            found["lambda_sweep"].points["smlentf"] = [f"{self._values['lambda']:.12g}"]
        return list(found.values())

    @property
    def figures(self) -> list[str]:
        """Those that the run draws, without their suffixes."""
        likely = any(each.annotator.may_give_probabilities for each in self.systems.values())
        optional = ["reliability"] if likely else []
        return [
            "figure1",
            "systems",
            "rare_tags",
            *optional,
            *(sweep.file for sweep in self.sweeps),
        ]

    @property
    def tables(self) -> list[str]:
        return ["table1", "table2", *(["variants"] if self.bases else [])]

    @cached_property
    def batched(self) -> Batches:
        return Batches(self.collection.tracks)

    def batches(self, features: str, on_cluster: bool) -> list[str]:
        (part, _), size = self.features[features], self.settings.tracks_per_job
        if not isinstance(part, FeatureSet):
            return [WHOLE]  # A table is read once.
        if size == "auto" and not on_cluster and not part.slow_to_start:
            return list(self.batched.single_while_few())
        return list(self.batched.of_size(BATCH_SIZE if size == "auto" else size))

    def audio_megabytes(self, features: str, batch: str) -> float:
        """What one feature job may have to decode."""
        if not isinstance(self.features[features][0], FeatureSet):
            return 0
        stamps = (stamp(track.path) for track in self.batched.tracks(batch))
        return sum(each[0] for each in stamps if each) / 2**20
