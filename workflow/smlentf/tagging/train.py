"""Fit a system to a whole collection, and measure it on held-out folds."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from smlentf import __version__
from smlentf.core.arrays import Labels, Views, stack
from smlentf.core.errors import bad_tracks_error
from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.core.tracks import Collection
from smlentf.datasets.prepare import prepared
from smlentf.datasets.sources import load_collection
from smlentf.experiment.crossvalidation import cross_validate
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds
from smlentf.experiment.metrics import tag_metrics
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import Suggestion, suggest
from smlentf.io.guard import Output, guard, starts_with
from smlentf.io.tables.escaping import write_csv
from smlentf.library.features import features_of
from smlentf.systems.configure import input_files, portable
from smlentf.systems.fitting import fit_basis, fit_system
from smlentf.systems.selection import choose_trainable, model_dimension
from smlentf.systems.system import System, packages, table_names
from smlentf.tagging.header import QUALITY_METRICS, Header, Provenance, TagQuality
from smlentf.tagging.model import Model, recording
from smlentf.tagging.modelfile import is_model
from smlentf.tagging.trust import rated

log = logging.getLogger(__name__)
_QUALITY_COLUMNS = (*TagQuality.__struct_fields__, "trust")


class Training(NamedTuple):
    model: Model
    suggestions: list[Suggestion]


class TrainingFiles(NamedTuple):
    """Where to write each result, if anywhere."""

    model: Path | None = None
    quality: Path | None = None
    suggestions: Path | None = None

    def outputs(self) -> list[Output]:
        def headed(columns: Sequence[str]) -> Callable[[Path], bool]:
            return starts_with(",".join(columns) + "\n")

        return [
            Output(self.model, "a model", is_model),
            Output(self.quality, "a table of quality", headed(_QUALITY_COLUMNS)),
            Output(self.suggestions, "a table of suggestions", headed(Suggestion._fields)),
        ]

    def write(self, training: Training) -> None:
        if self.model:
            training.model.save(self.model)
        if self.quality:
            ratings = rated(training.model.header.quality)
            rows = [(*msgspec.structs.astuple(quality), rating) for quality, rating in ratings]
            write_csv(self.quality, [_QUALITY_COLUMNS, *rows])
        if self.suggestions:
            write_csv(self.suggestions, [Suggestion._fields, *training.suggestions])


def _quality(held_out: list[FoldScores], k: int, usual_tags: int) -> list[TagQuality]:
    metrics = tag_metrics(held_out, k, "likely", usual_tags)

    def rounded(name: str, tag: int) -> float | None:
        return None if np.isnan(value := metrics[name][tag]) else round(float(value), 4)

    return [
        TagQuality(
            tag, int(metrics["tracks"][at]), *(rounded(name, at) for name in QUALITY_METRICS)
        )
        for at, tag in enumerate(metrics["tag"])
    ]


def _usual_tags(labels: Labels, settings: Settings) -> int:
    """As many as the user's own tracks have, unless the user has said otherwise."""
    if "tags_per_track" in settings.given:
        return settings.tags_per_track
    typical = max(1, round(float(labels.matrix.sum(axis=1).mean())))
    return min(settings.tags_per_track, typical)


def fit_model(system: System, collection: Collection, views: Views, settings: Settings) -> Training:
    """`views` has a row for each track."""
    folds = make_folds(collection, settings)
    for note in folds.notes:
        log.warning("%s", note)
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    k = model_dimension(system, folds.fewest_training)
    usual_tags = _usual_tags(data.labels, system.settings)
    with threadpool_limits(1):  # As in the workflow, so that the numbers are the same.
        held_out = cross_validate(system, views, data, k)
        state = fit_system(system, views, data.labels, fit_basis(system, views, data.labels, k))
    is_variant = system.name != system.recipe
    heard = collection.tracks if system.needs_audio else []
    header = Header(
        system=system.name,
        k=k,
        settings=portable(system.values() | settings.pick(*TAG_SETTINGS)),
        vocabulary=data.vocabulary,
        views={name: list(view.shape[1:]) for name, view in views.items()},
        tracks=[(track.id, track.artist, track.title) for track in collection.tracks],
        probabilities=held_out[0].by_k[k].probability is not None,
        usual_tags=usual_tags,
        quality=_quality(held_out, k, usual_tags),
        provenance=Provenance(
            __version__, np.__version__, Path(collection.source).name, folds.count, settings.seed
        ),
        plugins=packages(system),
        part_versions={f"{p.kind}/{p.name}": p.version for p in system.parts if p.version != 1},
        recipe=system.recipe if is_variant else "",
        features=system.feature_names if is_variant else [],
        tables=[name for name in table_names(system.settings) if name in system.feature_names],
        recordings=sorted({recording(track.path) for track in heard} - {""}),
    )
    return Training(Model(system, state, data.labels.matrix, header), suggest(held_out, k))


def _training_features(
    system: System, collection: Collection, settings: Settings, cores: int
) -> tuple[Collection, Views]:
    """The collection without its bad tracks, if they may be skipped, and its features."""
    found = list(features_of(system.features, collection.tracks, collection.folder, cores))
    bad = [
        (track, cause) for track, cause in zip(collection.tracks, found) if isinstance(cause, str)
    ]
    lines = [f"{track.path or track.id}: {cause}" for track, cause in bad]
    if bad and not settings.skip_bad_tracks:
        raise bad_tracks_error(lines)
    for line in lines:
        log.warning("Skipped %s.", line)
    usable = collection.without({track.id: cause for track, cause in bad})
    return usable, stack([views for views in found if not isinstance(views, str)])


def train(
    settings: Settings,
    system_name: str,
    cores: int,
    files: TrainingFiles,
    *,
    protected_paths: Sequence[Path] = (),
    force: bool = False,
) -> Training:
    """Train on the collection that the settings name. No file replaces `protected_paths`."""
    collection = load_collection(prepared(settings))
    guard(files.outputs(), (*protected_paths, *input_files(settings), *collection.files()), force)
    system = choose_trainable(system_name, collection, settings)
    for note in collection.notes:
        log.warning("%s", note)
    training = fit_model(system, *_training_features(system, collection, settings, cores), settings)
    files.write(training)
    return training
