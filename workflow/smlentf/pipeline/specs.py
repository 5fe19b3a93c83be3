"""Each rule's job: its module, its arguments, and a hash of all that its result depends on."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from smlentf.core.tracks import Track
from smlentf.io.files import digest, stamp
from smlentf.io.index import portable_stamps
from smlentf.library.answers import load_answers, with_answers_of
from smlentf.library.sources import SOURCE_SETTINGS, source_paths
from smlentf.model.retraining import training_settings
from smlentf.pipeline.embedding_jobs import dimensions_in
from smlentf.pipeline.fingerprint import code_digest, part_digest, templates_digest
from smlentf.pipeline.plan import Plan
from smlentf.pipeline.untagged import Untagged
from smlentf.systems.configure import input_files, part_files, part_reads, portable
from smlentf.systems.parts import FeatureSet, Part
from smlentf.systems.system import GRAPH_SETTINGS, System, table_names
from smlentf.systems.variants import label_of

_MODEL_SETTINGS = ("folds", "tags_per_track", "variants", "lambda_sweep", "scores")
_PRESENTATION = ("collection_name", "figure_precision", "table_columns")


class Spec(NamedTuple):
    """Describes a job, and declares all that it reads beside its rule's inputs and its parts."""

    module: str  # It is in pipeline/jobs.
    arguments: dict[str, Any]
    digest: str  # The job runs again when this changes.
    settings: Collection[str] = ()
    files: Collection[str] = ()

    def plus(self, **arguments: Any) -> "Spec":
        """Add arguments that stay out of the digest: the settings, and where files are."""
        return self._replace(arguments=self.arguments | arguments)


class Specs:
    """Has a method for each rule, which takes the rule's wildcards."""

    def __init__(self, plan: Plan, untagged: Untagged) -> None:
        self._plan, self._settings, self._untagged = plan, plan.settings, untagged

    def _spec(
        self,
        module: str,
        *parts: Part,
        uses: Mapping[str, Any] = {},
        files: Mapping[str, object] = {},
        reads_sources: bool = False,
        state: object = None,
        **arguments: Any,
    ) -> Spec:
        """Return a job whose digest covers all that it declares.

        It `uses` some settings, and reads some `files`, each given with what shows a change in it.
        If it `reads_sources`, it runs again when what they say has changed.
        """
        code, arguments = code_digest(f"pipeline.jobs.{module}"), msgspec.to_builtins(arguments)
        content = self._content if reads_sources else None
        state = portable(uses), list(files.values()), content, state
        hashed = digest(code, list(map(part_digest, parts)), arguments, state)
        settings, paths = [*uses], [*files, *chain.from_iterable(map(part_reads, parts))]
        if reads_sources:
            settings += SOURCE_SETTINGS
            paths += [*input_files(self._settings), *self._plan.collection.files()]
        return Spec(module, arguments, hashed, settings, paths)

    @cached_property
    def _music_folder(self) -> str:
        return f"{self._settings.data_dir or Path(self._settings.collection).parent}/"

    def _as_written(self, track: Track) -> str:
        """Return a path without the table's folder, so that a project can be moved as a whole."""
        return track.path.removeprefix(self._music_folder)

    @cached_property
    def _stamps(self) -> dict[str, Any]:
        """Return what shows a change in each file. Snakemake follows the demo's files itself."""
        paths = [track.path for track in self._plan.collection.tracks]
        return dict.fromkeys(paths) if self._plan.is_demo else portable_stamps(paths)

    def _files(self, tracks: Sequence[Track]) -> dict[str, object]:
        # Paths are not among a rule's inputs, where braces and dollar signs would be taken for
        # Snakemake's or the shell's.
        return {t.path: (self._as_written(t), self._stamps[t.path]) for t in tracks}

    @cached_property
    def _content(self) -> str:
        """Return a hash of what the sources say and how they are read, in any order of rows."""
        collection = self._plan.collection
        tracks = [replace(t, path=self._as_written(t), row=0) for t in collection.tracks]
        left_out = sorted((track.id, cause) for track, cause in collection.left_out)
        return digest(
            msgspec.to_builtins(tracks, order="deterministic"),
            *(left_out, collection.fields, collection.listeners, collection.answers_digest),
            portable(self._settings.pick(*SOURCE_SETTINGS)),
        )

    def _in_fold(self, spec: Spec, system: System, fold: str) -> Spec:
        """Each repeat has the next seed."""
        repeat, number = divmod(int(fold), self._plan.folds_per_repeat)
        seed = (system.settings.seed + repeat) % 2**32
        return spec.plus(fold=number, settings=system.settings.changed({"seed": seed}))

    def render_demo(self) -> Spec:
        return self._spec("render", seed=self._settings.seed, count=self._settings.demo_tracks)

    def dataset(self) -> Spec:
        files, uses = self._files(self._plan.collection.tracks), self._settings.pick("folds")
        spec = self._spec("dataset", uses=uses, files=files, reads_sources=True)
        return spec.plus(settings=self._settings)

    def repeat(self, repeat: str) -> Spec:
        seed = (self._settings.seed + int(repeat)) % 2**32
        return self._spec("repeat", seed=seed, keep_folds=self._plan.collection.has_folds)

    def folds(self) -> Spec:
        uses = self._settings.pick("repeats")
        return self._spec("folds", uses=uses, folds_per_repeat=self._plan.folds_per_repeat)

    def weights(self) -> Spec:
        return self._spec("weights").plus(folder=self._settings.weights)

    def extract(self, features: str, batch: str) -> Spec:
        part, system = self._plan.features[features]
        if not isinstance(part, FeatureSet):
            state = list(self._settings.path_prefixes)
            spec = self._spec("extract", part, name=part.name, reads_sources=True, state=state)
            return spec.plus(settings=system.settings)
        tracks = self._plan.batched.tracks(batch)
        paths = {each.id: each.path for each in tracks}
        spec = self._spec(
            "extract", part, name=part.name, files=self._files(tracks), state=[*paths]
        )
        return spec.plus(settings=system.settings, paths=paths)

    def gather(self, features: str) -> Spec:
        return self._spec("gather")

    def screen(self, features: str) -> Spec:
        return self._spec("screen", skip=self._settings.skip_bad_tracks)

    def graph(self, graph: str, fold: str) -> Spec:
        values = self._plan.graphs[graph].settings.pick(*GRAPH_SETTINGS)
        return self._spec("graph", fold=int(fold) % self._plan.folds_per_repeat, **values)

    def embed(self, embedding: str, fold: str, k: str) -> Spec:
        system = self._plan.embeddings[embedding]
        assert system.embedding is not None
        spec = self._spec(
            "embed",
            system.embedding,
            dimensions=dimensions_in(f"-k{k}"),
            feature_sets=system.feature_names,
        )
        return self._in_fold(spec.plus(recipe=system.recipe), system, fold)

    def annotate(self, system: str, fold: str) -> Spec:
        chosen = self._plan.systems[system]
        spec = self._spec(
            "annotate",
            chosen.annotator,
            feature_sets=chosen.feature_names,
            dimensions=self._plan.dimensions(system),
            uses=chosen.settings.pick("context", "seed", *["projection"] * bool(chosen.embedding)),
            state=chosen.embedding and self._plan.embedding_name(chosen),
        )
        return self._in_fold(spec.plus(recipe=chosen.recipe), chosen, fold)

    def import_scores(self, outside: str) -> Spec:
        file = self._settings.outside_scores[outside]
        spec = self._spec(
            "import_scores",
            name=outside,
            uses=self._settings.pick("scores", "repeats"),
            files={file: stamp(file)},
            reads_sources=True,
            state=list(self._settings.path_prefixes),
        )
        return spec.plus(settings=self._settings)

    def evaluate(self) -> Spec:
        plan, settings = self._plan, self._settings
        as_given = settings.ranking, settings.tags_per_track, ""
        return self._spec(
            "evaluate",
            judging=dict.fromkeys(settings.outside_scores, as_given)
            | {
                name: (each.settings.ranking, each.settings.tags_per_track, each.annotator.name)
                for name, each in plan.systems.items()
            },
            folds_per_repeat=plan.folds_per_repeat,
            facts={
                **settings.pick("ranking", "tags_per_track", "repeats"),
                "preset": settings.preset,
                "hearing": plan.taggers,
                "labels": self._labels,
                "bases": plan.bases,
                "outside": list(settings.outside_scores),
                "sweeps": plan.sweeps,
            },
            state=(plan.compared, [part_digest(each.annotator) for each in plan.systems.values()]),
        ).plus(folder=str(settings.results_folder))

    @property
    def _labels(self) -> dict[str, str]:
        labels = {name: label_of(name, self._plan.variants) for name in self._plan.systems}
        own_names = *self._settings.outside_scores, *table_names(self._settings)
        return labels | {name: name for name in own_names if name in self._plan.compared}

    def _stages(self, system: System) -> dict[str, list[str]]:
        """Patterns that match the benchmark files of the jobs that a system needs."""
        plan, ks = self._plan, self._plan.dimensions(system.name)
        return {
            "features": [f"extract/{plan.features_name(part)}/*" for part in system.features],
            "graph": [f"graph/{plan.graph_name(system)}/*"] if system.uses_graph else [],
            "embedding": [f"embed/{plan.embedding_name(system)}/*-k{k}[-.]*" for k in ks],
            "annotation": [f"annotate/{system.name}/*"],
        }

    def costs(self) -> Spec:
        stages = {name: self._stages(each) for name, each in self._plan.systems.items()}
        spec = self._spec("costs", stages=stages, uses=self._shown, state=self._labels)
        return spec.plus(settings=self._settings)

    @property
    def _shown(self) -> dict[str, Any]:
        return self._settings.pick(*_PRESENTATION)

    def draw(self) -> Spec:
        names = [*self._plan.figures, *self._plan.tables]
        return self._spec("draw", names=names, uses=self._shown).plus(settings=self._settings)

    def figures(self) -> Spec:
        return self._spec("draw", uses=self._shown).plus(settings=self._settings)

    def report(self) -> Spec:
        plan, name = self._plan, self._plan.factorized
        uses = self._settings.values()
        del uses["tracks_per_job"], uses["weights"]
        spec = self._spec(
            "report",
            uses=uses,
            reads_sources=True,
            state=templates_digest(),
            factorized=name,
            dimensions=plan.dimensions(name) if name else [],
        )
        shown = plan.systems[name].settings if name else self._settings
        return spec.plus(settings=self._settings, factorized_with=shown)

    def model(self) -> Spec:
        system = self._plan.model_system()
        recorded = training_settings(system)
        uses = recorded | system.values() | system.settings.pick(*_MODEL_SETTINGS)
        state = recorded, system.recipe, [path.name for path in source_paths(self._settings)]
        spec = self._spec(
            "model", *system.parts, name=system.name, uses=uses, reads_sources=True, state=state
        )
        return spec.plus(settings=self._settings)

    @cached_property
    def _tagging(self) -> Spec:
        settings, untagged = self._settings, self._untagged
        applied = with_answers_of(untagged.model_file, settings)
        answers = load_answers(applied)
        named = [
            settings.model,
            applied.decisions,
            *chain.from_iterable(part_files(settings).values()),
        ]
        files = {path: stamp(path) for path in named if path} | {a.path: a.audio for a in answers}
        spec = self._spec("tag", uses=untagged.given, files=files)
        return spec.plus(given=untagged.given, model_file=str(untagged.model_file))

    def tag(self, batch: str) -> Spec:
        made_from = digest(self._tagging.digest, self._untagged.batches[batch][0])
        return self._tagging._replace(digest=made_from).plus(**self._untagged.arguments(batch))

    def tagged(self) -> Spec:
        spec = self._spec("tagged", state=list(self._untagged.batches))
        return spec.plus(**self._untagged.arguments())
