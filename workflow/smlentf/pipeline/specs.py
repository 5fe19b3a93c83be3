"""Each rule's job: its module, its arguments, and a hash of all that its result depends on."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.datasets.sources import SOURCE_SETTINGS
from smlentf.io.files import digest, stamp
from smlentf.pipeline.embedding_jobs import dimensions_in
from smlentf.pipeline.fingerprint import code_digest, part_digest, templates_digest
from smlentf.pipeline.plan import Plan
from smlentf.pipeline.untagged import Untagged
from smlentf.systems.configure import part_files, portable
from smlentf.systems.parts import FeatureSet, Part
from smlentf.systems.system import GRAPH_SETTINGS, System
from smlentf.systems.variants import label_of

_PRESENTATION = ("collection_name", "figure_precision")


class Spec(NamedTuple):
    module: str  # In pipeline/jobs.
    arguments: dict[str, Any]
    digest: str  # The job runs again when this changes.

    def plus(self, **arguments: Any) -> "Spec":
        """With arguments that stay out of the digest: the settings, and where files are."""
        return self._replace(arguments=self.arguments | arguments)


def _spec(module: str, *parts: Part, depends_on: object = None, **arguments: Any) -> Spec:
    """`depends_on` must hold each setting that the job reads and that is not one of a part's."""
    code, arguments = code_digest(f"pipeline.jobs.{module}"), msgspec.to_builtins(arguments)
    return Spec(
        module, arguments, digest(code, list(map(part_digest, parts)), arguments, depends_on)
    )


class Specs:
    """A method for each rule, which takes its wildcards."""

    def __init__(self, plan: Plan, untagged: Untagged) -> None:
        self._plan, self._settings, self._untagged = plan, plan.settings, untagged

    @cached_property
    def _music_folder(self) -> str:
        return f"{self._settings.data_dir or Path(self._settings.collection).parent}/"

    def _as_written(self, track: Track) -> str:
        """Its path without the table's folder, so that a project can be moved as a whole."""
        return track.path.removeprefix(self._music_folder)

    def _files(self, tracks: Sequence[Track]) -> list[object]:
        """The demo's files are a rule's output, and Snakemake follows those itself."""
        return [
            (track.id, self._as_written(track), None if self._plan.is_demo else stamp(track.path))
            for track in tracks
        ]

    @cached_property
    def _content(self) -> str:
        """A hash of what the table says and how it is read, whatever the order of its rows."""
        collection = self._plan.collection
        tracks = [
            (
                *(t.id, self._as_written(t), t.artist, t.album, t.title, t.fold, t.weights),
                *map(sorted, (t.tags, t.blank, t.unknown, t.no)),
            )
            for t in collection.tracks
        ]
        left_out = sorted((track.id, cause) for track, cause in collection.left_out)
        return digest(
            tracks, left_out, collection.fields, portable(self._settings.pick(*SOURCE_SETTINGS))
        )

    def _in_fold(self, spec: Spec, system: System, fold: str) -> Spec:
        """Each repeat has the next seed."""
        repeat, number = divmod(int(fold), self._plan.folds_per_repeat)
        seed = (system.settings.seed + repeat) % 2**32
        return spec.plus(fold=number, settings=system.settings.changed({"seed": seed}))

    def render_demo(self) -> Spec:
        return _spec("render", seed=self._settings.seed, count=self._settings.demo_tracks)

    def dataset(self) -> Spec:
        collection, settings = self._plan.collection, self._settings
        state = [self._content, settings.folds, self._files(collection.tracks), collection.answers]
        return _spec("dataset", depends_on=state).plus(settings=settings)

    def repeat(self, repeat: str) -> Spec:
        seed = (self._settings.seed + int(repeat)) % 2**32
        return _spec("repeat", seed=seed, keep_folds=self._plan.collection.has_folds)

    def extract(self, features: str, batch: str) -> Spec:
        part, system = self._plan.features[features]
        if not isinstance(part, FeatureSet):
            state = [self._content, list(self._settings.path_prefixes)]
            spec = _spec("extract", part, name=part.name, depends_on=state)
            return spec.plus(settings=system.settings)
        # Paths are not among the rule's inputs, where braces and dollar signs would be taken for
        # Snakemake's or the shell's.
        tracks = self._plan.batched.tracks(batch)
        spec = _spec("extract", part, name=part.name, depends_on=self._files(tracks))
        return spec.plus(settings=system.settings, paths={each.id: each.path for each in tracks})

    def gather(self, features: str) -> Spec:
        return _spec("gather")

    def screen(self, features: str) -> Spec:
        return _spec("screen", skip=self._settings.skip_bad_tracks)

    def graph(self, graph: str, fold: str) -> Spec:
        values = self._plan.graphs[graph].settings.pick(*GRAPH_SETTINGS)
        return _spec("graph", fold=int(fold) % self._plan.folds_per_repeat, **values)

    def embed(self, embedding: str, fold: str, k: str) -> Spec:
        system = self._plan.embeddings[embedding]
        assert system.embedding is not None
        spec = _spec(
            "embed",
            system.embedding,
            dimensions=dimensions_in(f"-k{k}"),
            feature_sets=system.feature_names,
        )
        return self._in_fold(spec.plus(recipe=system.recipe), system, fold)

    def annotate(self, system: str, fold: str) -> Spec:
        chosen = self._plan.systems[system]
        spec = _spec(
            "annotate",
            chosen.annotator,
            feature_sets=chosen.feature_names,
            dimensions=self._plan.dimensions(system),
            depends_on=[
                chosen.settings.projection if chosen.embedding else None,
                chosen.annotator.uses_context and bool(chosen.settings.context),
            ],
        )
        return self._in_fold(spec.plus(recipe=chosen.recipe), chosen, fold)

    def evaluate(self) -> Spec:
        plan, settings = self._plan, self._settings
        return _spec(
            "evaluate",
            judging={
                name: (each.settings.ranking, each.settings.tags_per_track)
                for name, each in plan.systems.items()
            },
            folds_per_repeat=plan.folds_per_repeat,
            facts={
                **settings.pick("ranking", "tags_per_track", "repeats"),
                "preset": settings.preset,
                "hearing": plan.audio_systems,
                "labels": self._labels,
                "bases": plan.bases,
                "sweeps": plan.sweeps,
            },
            depends_on=list(plan.systems),
        ).plus(folder=str(settings.results_folder))

    @property
    def _labels(self) -> dict[str, str]:
        return {name: label_of(name, self._plan.variants) for name in self._plan.systems}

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
        spec = _spec("costs", stages=stages, depends_on=[self._shown, self._labels])
        return spec.plus(settings=self._settings)

    @property
    def _shown(self) -> dict[str, Any]:
        return self._settings.pick(*_PRESENTATION)

    def draw(self) -> Spec:
        names = [*self._plan.figures, *self._plan.tables]
        return _spec("draw", names=names, depends_on=self._shown).plus(settings=self._settings)

    def figures(self) -> Spec:
        return _spec("draw").plus(settings=self._settings)

    def report(self) -> Spec:
        plan = self._plan
        name = plan.factorized
        values = _result_settings(self._settings)
        spec = _spec(
            "report",
            factorized=name,
            dimensions=plan.dimensions(name) if name else [],
            depends_on=[templates_digest(), values],
        )
        shown = plan.systems[name].settings if name else self._settings
        return spec.plus(settings=self._settings, factorized_with=shown)

    def model(self) -> Spec:
        system = self._plan.model_system()
        values = _result_settings(system.settings)
        for name in (*_PRESENTATION, "systems", "variants", "repeats"):
            del values[name]
        given = [name in system.settings.given for name in ("tags_per_track", "folds")]
        state = [self._content, values, given, system.recipe]
        spec = _spec("model", *system.parts, name=system.name, depends_on=state)
        return spec.plus(settings=self._settings)

    @cached_property
    def _tagging(self) -> Spec:
        settings = self._settings
        files = [
            settings.model or "",
            settings.decisions or "",
            *chain.from_iterable(part_files(settings).values()),
        ]
        chosen = settings.pick(*{"context", "ranking", "listen_seconds"} & {*settings.given})
        return _spec("tag", depends_on=[list(map(stamp, files)), chosen]).plus(settings=settings)

    def tag(self, batch: str) -> Spec:
        made_from = digest(self._tagging.digest, self._untagged.batches[batch][0])
        return self._tagging._replace(digest=made_from).plus(**self._untagged.arguments(batch))

    def tagged(self) -> Spec:
        spec = _spec("tagged", depends_on=list(self._untagged.batches))
        return spec.plus(**self._untagged.arguments())


def _result_settings(settings: Settings) -> dict[str, Any]:
    """All that can change a result."""
    values = portable(settings.values())
    del values["tracks_per_job"]
    return values
