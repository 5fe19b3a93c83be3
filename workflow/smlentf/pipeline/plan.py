"""Work out what a run will do, from the settings and the table before any job starts."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec

from smlentf.core.errors import SmlentfError, did_you_mean, some
from smlentf.core.files import digest, stamp
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.experiment.about import Sweep
from smlentf.experiment.folds import planned_folds
from smlentf.experiment.transfer import load_compared
from smlentf.method.parts import Encoder, Features, FeatureSet, Listening
from smlentf.pipeline.batches import BATCH_SIZE, Batches, of_size, single_while_few
from smlentf.systems.selection import (
    choose_dimensions,
    choose_systems,
    choose_trainable,
    files_read,
)
from smlentf.systems.system import GRAPH_SETTINGS, System, table_names
from smlentf.systems.variants import LAMBDA_SWEEP, label_of, variants_of


class Plan:
    """Systems share a feature table, a graph or an embedding if it has the same name for both.

    That name is the part's own, with a hash of any settings in which it differs from the run's.
    """

    def __init__(self, settings: Settings) -> None:
        self.is_demo = settings.preset == "demo"
        if self.is_demo:
            settings = settings.changed({"data_dir": f"{settings.results_folder}/demo"})
        self.settings = settings
        self.collection: Collection = load_compared(settings)
        self.notes = list(self.collection.notes)
        self.variants = variants_of(settings)
        self.systems = {
            each.name: each for each in choose_systems(self.collection, settings, self.notes.append)
        }
        self._folds = planned_folds(self.collection, settings)
        self._values = json.loads(json.dumps(settings.values()))
        used = list(self.systems.values())
        if settings.model_system or self.collection.has_audio:
            used.append(self.model_system())
        parts = [part for each in used for part in each.features] + self._degraded_features
        self.features = {self.features_name(part): part for part in parts}
        self.embeddings = {self.embedding_name(each): each for each in used if each.embedding}
        self.graphs = {self.graph_name(each): each for each in used if each.uses_graph}
        self.encoders = {self.encoder_name(p): p for p in parts if isinstance(p, Encoder)}

    @property
    def _degraded_features(self) -> list[Features]:
        return [part for each in self.systems.values() for part in each.degraded_features]

    def _shared_name(self, name: str, values: Mapping[str, Any], *others: object) -> str:
        changes = {
            key: value
            for key, value in json.loads(json.dumps(values)).items()
            if (key, value) not in self._values.items()
        }
        return f"{name}-{digest(changes, others)[:8]}" if changes or others else name

    def features_name(self, part: Features) -> str:
        return self._shared_name(part.name, msgspec.to_builtins(part))

    def encoder_name(self, part: Encoder) -> str:
        return self._shared_name(part.name, part.hearing)

    def graph_name(self, system: System) -> str:
        return self._shared_name("labels", system.settings.pick(*GRAPH_SETTINGS), *system.sample)

    def embedding_name(self, system: System) -> str:
        assert system.embedding is not None
        values, features = system.embedding.values(), list(map(self.features_name, system.features))
        if system.uses_graph:
            values |= system.settings.pick(*GRAPH_SETTINGS)
        others = [] if features == ["modulations"] else features
        return self._shared_name(system.embedding.name, values, *others, *system.sample)

    def _check_files(self) -> None:
        settings = self.settings
        named = {file: "scores" for file in settings.outside_scores.values()}
        named |= {file: name for name, each in self.systems.items() for file in files_read(each)}
        if settings.figure_style:
            named[settings.figure_style] = "figure_style"
        for file, reader in named.items():
            if not stamp(file):
                raise SmlentfError(f"{file}: no such file for {reader}; correct the setting.")

    def _audio_notes(self) -> list[str]:
        tracks = self.collection.tracks
        missing = [track.path or track.id for track in tracks if not stamp(track.path)]
        if len(missing) == len(tracks):
            raise SmlentfError(
                f"{self.collection.source}: none of its files exists, such as {missing[0]}; "
                "paths are relative to the table's folder, and the setting path_prefixes "
                "translates paths from another machine."
            )
        return [f"{len(missing)} file(s) are missing: {some(missing, 3)}."] if missing else []

    def review(self, tables_exist: bool = True) -> list[str]:
        """Check all that a job need not check again, and return the warnings."""
        if tables_exist:
            self._check_files()
        if not self.is_demo and any(each.needs_audio for each in self.systems.values()):
            self.notes += self._audio_notes()
        for name in self.settings.figure_systems:
            if name not in (*self.compared, "all"):
                advice = did_you_mean(name, self.compared)
                self.notes.append(f"figure_systems names {name!r}, which is not run.{advice}")
        fewest = self._folds.fewest_training
        for name, system in self.systems.items():
            self.dimensions(name, self.notes.append)
            if (wanted := system.settings.training_tracks or 0) > fewest:
                self.notes.append(
                    f"training_tracks is {wanted}, but a fold has only {fewest}, and uses them all."
                )
        if self.settings.test_collection and self.settings.tags_per_track >= len(
            self.collection.vocabulary
        ):
            self.notes.append(
                "Every track is given all the shared tags, so precision, recall and F1 say "
                "nothing; set a lower tags_per_track."
            )
        if self.settings.repeats > 1 and self.collection.has_folds:
            self.notes.append("The table gives the folds, so repeats change only random starts.")
        return list(dict.fromkeys(self.notes + self._folds.notes))

    @property
    def folds_per_repeat(self) -> int:
        return self._folds.count

    @property
    def folds(self) -> range:
        """Numbered on from one repeat to the next."""
        return range(self.folds_per_repeat * self.settings.repeats)

    def dimensions(self, name: str, warn: Callable[[str], None] = lambda _: None) -> list[int]:
        system, tracks = self.systems[name], self._folds.fewest_training
        return choose_dimensions(
            system, min(tracks, system.settings.training_tracks or tracks), warn
        )

    @property
    def feature_tables(self) -> list[str]:
        """Those that the compared systems read."""
        parts = [part for each in self.systems.values() for part in each.features]
        return sorted(set(map(self.features_name, parts + self._degraded_features)))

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
        names = [name for name in self.audio_systems if not self.systems[name].needs_encoder]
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

    @property
    def judging(self) -> dict[str, tuple[str, int, str]]:
        """Return each system's ranking, its number of tags for a track, and its annotator."""
        as_given = self.settings.ranking, self.settings.tags_per_track, ""
        return dict.fromkeys(self.settings.outside_scores, as_given) | {
            name: (each.settings.ranking, each.settings.tags_per_track, each.annotator.name)
            for name, each in self.systems.items()
        }

    @property
    def _caveats(self) -> list[str]:
        """Name the handicaps that hold for a whole run, and so are in no system's label."""
        settings, caveats = self.settings, []
        if settings.training_tracks:
            caveats.append(f"learns from only {settings.training_tracks} training tracks")
        if settings.degradation:
            caveats.append(f"is tested on sound with the degradation {settings.degradation}")
        start = "Unless its variant says otherwise, each system that is trained here"
        return [f"{start} {' and '.join(caveats)}."] if caveats else []

    @property
    def facts(self) -> dict[str, Any]:
        """Return what the stored metrics record of the plan, for `About`."""
        labels = {name: label_of(name, self.variants) for name in self.systems}
        own_names = *self.settings.outside_scores, *table_names(self.settings)
        return {
            "preset": self.settings.preset,
            "folds_per_repeat": self.folds_per_repeat,
            "hearing": self.taggers,
            "labels": labels | {name: name for name in own_names if name in self.compared},
            "bases": self.bases,
            "outside": list(self.settings.outside_scores),
            "caveats": self._caveats,
            "sweeps": msgspec.to_builtins(self.sweeps),
        }

    def _heard_in_batches(self, part: Listening) -> Batches:
        tracks = self.collection.tracks
        if part.degradation and self.collection.has_split:
            tracks = [track for track in tracks if track.fold == "test"]
        size = self.settings.tracks_per_job
        if size == "auto" and isinstance(part, FeatureSet) and not part.slow_to_start:
            return single_while_few(tracks)
        return of_size(tracks, BATCH_SIZE if size == "auto" else size)

    def _batches_of(self, part: Features) -> Batches:
        if isinstance(part, FeatureSet):
            return self._heard_in_batches(part)
        return {"pooled" if isinstance(part, Encoder) else "table": self.collection.tracks}

    @cached_property
    def encoder_batches(self) -> dict[str, Batches]:
        """Return the tracks of each job of each encoder."""
        return {name: self._heard_in_batches(part) for name, part in self.encoders.items()}

    def encoder_jobs(self, part: Features) -> list[str]:
        """Return the jobs that run a feature set's encoder, if it has one, as ENCODER/BATCH."""
        if not isinstance(part, Encoder):
            return []
        name = self.encoder_name(part)
        return [f"{name}/{batch}" for batch in self.encoder_batches[name]]

    @cached_property
    def batches(self) -> dict[str, Batches]:
        """Return the tracks of each job of each feature table."""
        return {name: self._batches_of(part) for name, part in self.features.items()}

    @cached_property
    def every_k(self) -> dict[str, list[int]]:
        """Return the values of k that any system needs of each embedding."""
        needed = defaultdict(set)
        for name, system in self.systems.items():
            if system.embedding:
                needed[self.embedding_name(system)].update(self.dimensions(name))
        return {name: sorted(ks) for name, ks in needed.items()}

    def graph_jobs(self, system: System, fold: int | str) -> list[str]:
        return [f"{self.graph_name(system)}/fold{fold}"] if system.uses_graph else []

    def embedding_jobs(self, name: str, fold: int | str) -> list[str]:
        """Return the jobs that fit a system's embedding on a fold, as EMBEDDING/foldN-kK."""
        system = self.systems[name]
        if not system.embedding:
            return []
        ks = ["all"] if system.embedding.shares_work else map(str, self.dimensions(name))
        embedding = self.embedding_name(system)
        return [f"{embedding}/fold{fold}-k{k}" for k in ks]

    def stages(self, name: str) -> dict[str, list[str]]:
        """Return patterns that match the jobs of each stage of a system."""
        system = self.systems[name]
        parts = [*system.features, *system.degraded_features]
        features = [f"extract/{self.features_name(part)}/*" for part in parts]
        features += [f"encode/{self.encoder_name(p)}/*" for p in parts if isinstance(p, Encoder)]
        return {
            "features": features,
            "graph": [f"graph/{job}" for job in self.graph_jobs(system, "*")],
            "embedding": [f"embed/{job}" for job in self.embedding_jobs(name, "*")],
            "annotation": [f"annotate/{name}/fold*"],
        }

    def timed_jobs(self) -> list[str]:
        """Return every job that those patterns stand for."""
        jobs = [
            f"extract/{name}/{job}" for name in self.feature_tables for job in self.batches[name]
        ]
        jobs += [f"encode/{job}" for p in self.encoders.values() for job in self.encoder_jobs(p)]
        for name in self.systems:
            patterns = chain.from_iterable(self.stages(name).values())
            for pattern in (each for each in patterns if "/fold*" in each):
                jobs += [pattern.replace("*", str(fold)) for fold in self.folds]
        return list(dict.fromkeys(jobs))
