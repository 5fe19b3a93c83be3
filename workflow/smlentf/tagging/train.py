"""Fit a system to a whole collection, and measure it on held-out folds."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from smlentf import __version__
from smlentf.core.arrays import Labels, Views, lasting, stack
from smlentf.core.errors import bad_tracks_error, some
from smlentf.core.names import name_key
from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.core.tracks import RARE, Collection
from smlentf.datasets.prepare import prepared
from smlentf.datasets.sources import load_collection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds
from smlentf.experiment.suggestions import Suggestion
from smlentf.io.guard import Output, guard, starts_with
from smlentf.io.tables.escaping import write_csv
from smlentf.library.features import features_of
from smlentf.systems.configure import input_files, portable
from smlentf.systems.fitting import fit_basis, fit_system, predict
from smlentf.systems.selection import choose_trainable, model_dimension, reading_notes
from smlentf.systems.system import System, packages, table_names
from smlentf.tagging import heldout
from smlentf.tagging.header import Header, Provenance, TagQuality
from smlentf.tagging.model import Model, recording
from smlentf.tagging.modelfile import is_model
from smlentf.tagging.trust import best_tags_first, measure, of_taught, trust

log = logging.getLogger(__name__)
_FIRST_COLUMNS = ("tag", "tracks", "roc_auc", "average_precision", "precision", "recall", "trust")
_AT_THRESHOLD = ("threshold", "threshold_precision", "threshold_recall")
_KNOWN_ARTIST = ("tracks", "roc_auc", "average_precision", "trust", *_AT_THRESHOLD)


def _quality_rows(header: Header) -> Iterator[list[object]]:
    def cells(quality: TagQuality, names: Sequence[str]) -> list[object]:
        return [trust(quality) if name == "trust" else getattr(quality, name) for name in names]

    yield [*_FIRST_COLUMNS, *_AT_THRESHOLD, *(f"known_artist_{name}" for name in _KNOWN_ARTIST)]
    for at in best_tags_first(header.quality):
        known: list[object] = [None] * len(_KNOWN_ARTIST)
        if header.known_artist_quality:
            known = cells(header.known_artist_quality[at], _KNOWN_ARTIST)
        yield cells(header.quality[at], (*_FIRST_COLUMNS, *_AT_THRESHOLD)) + known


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
            return starts_with(",".join(columns))

        return [
            Output(self.model, "a model", is_model),
            Output(self.quality, "a table of quality", headed(_FIRST_COLUMNS)),
            Output(self.suggestions, "a table of suggestions", headed(Suggestion._fields)),
        ]

    def write(self, training: Training) -> None:
        if self.model:
            training.model.save(self.model)
        if self.quality:
            write_csv(self.quality, list(_quality_rows(training.model.header)))
        if self.suggestions:
            write_csv(self.suggestions, [Suggestion._fields, *training.suggestions])


def _usual_tags(labels: Labels, settings: Settings) -> int:
    """As many as the user's own tracks have, unless the user has said otherwise."""
    if "tags_per_track" in settings.given:
        return settings.tags_per_track
    typical = max(1, round(float(labels.matrix.sum(axis=1).mean())))
    return min(settings.tags_per_track, typical)


def _of_all_tracks(sampled: Sequence[TagQuality], labels: Labels) -> list[TagQuality]:
    """With each tag's full count, and no figures for one that the sample has too few of."""
    found, rare = [], []
    for each, total in zip(sampled, labels.matrix.sum(axis=0).tolist()):
        if each.tracks < RARE <= total:
            rare.append(each.tag)
            found.append(TagQuality(each.tag, total, None, None, None, None))
        else:
            found.append(replace(each, tracks=total))
    if rare:
        log.warning(
            "Quality was measured on a fifth of the tracks. That is too few for %d rare tag(s), "
            "which will not be filled in: %s. To measure on every track, in several times as "
            "long, add --config folds=10.",
            len(rare),
            some(rare, 3),
        )
    return found


def fit_model(system: System, collection: Collection, views: Views, settings: Settings) -> Training:
    """`views` has a row for each track."""
    folds = make_folds(collection, settings)
    for note in folds.notes:
        log.warning("%s", note)
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    uses_context = system.annotator.uses_context and system.settings.context is not False
    data = data if uses_context else data.by_sound()
    k = model_dimension(system, folds.fewest_training)
    usual_tags = _usual_tags(data.labels, system.settings)
    with threadpool_limits(1):  # As in the workflow, so that the numbers are the same.
        state = fit_system(system, views, data.labels, fit_basis(system, views, data.labels, k))
        if is_large := heldout.one_fit_is_enough(system, collection, settings):
            found = heldout.one_fit(system, views, data, k, collection, state)
        else:
            found = heldout.every_fold(system, views, data, k, collection)
    quality = measure(found.new_artists, k, usual_tags, settings.min_precision)
    if is_large:
        quality = _of_all_tracks(quality, data.labels)
    if_known = []
    if found.known_artists:
        if_known = measure(found.known_artists, k, usual_tags, settings.min_precision, quality)
    for at, tag in enumerate(data.vocabulary):
        if questions := collection.questions.get(name_key(tag)):
            unasked = [
                row
                for row, track in enumerate(collection.tracks)
                if tag not in track.tags and name_key(tag) not in track.no
            ]
            values = predict(system.annotator, state, views).ranked_by("likely")[unasked, at]
            quality[at] = of_taught(quality[at], questions, values, settings.min_precision)
            if if_known:
                if_known[at] = quality[at]
    is_variant = system.name != system.recipe
    heard = collection.tracks if system.needs_audio else []
    header = Header(
        system=system.name,
        k=k,
        settings=portable(system.values() | settings.pick(*TAG_SETTINGS)),
        vocabulary=data.vocabulary,
        views={name: list(view.shape[1:]) for name, view in views.items()},
        tracks=[(track.id, track.artist, track.title) for track in collection.tracks],
        probabilities=found.new_artists[0].by_k[k].probability is not None,
        usual_tags=usual_tags,
        quality=quality,
        provenance=Provenance(
            __version__,
            np.__version__,
            Path(collection.source).name,
            len(found.new_artists),
            settings.seed,
        ),
        plugins=packages(system),
        part_versions={f"{p.kind}/{p.name}": p.version for p in system.parts if p.version != 1},
        recipe=system.recipe if is_variant else "",
        features=system.feature_names if is_variant else [],
        tables=[name for name in table_names(system.settings) if name in system.feature_names],
        recordings=sorted({recording(track.path) for track in heard} - {""}),
        fields=list(map(collection.field_of, data.vocabulary)),
        min_precision=settings.min_precision,
        uses_context=uses_context,
        by_passages=system.annotator.gives_standard_scores,
        known_artist_quality=if_known,
    )
    return Training(Model(system, lasting(state), data.labels.matrix, header), found.suggestions)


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
    for note in collection.notes + reading_notes([system], collection):
        log.warning("%s", note)
    training = fit_model(system, *_training_features(system, collection, settings, cores), settings)
    files.write(training)
    return training
