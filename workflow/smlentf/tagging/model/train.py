"""Fit a system to a whole collection, and measure it on held-out folds."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from smlentf import __version__
from smlentf.core.arrays import (
    Labels,
    State,
    Views,
    field_numbers,
    lasting,
    prefixed,
    section,
    stack,
)
from smlentf.core.errors import Failure, SmlentfError, bad_tracks_error
from smlentf.core.guard import Output, guard
from smlentf.core.names import name_key
from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.core.tracks import TAUGHT, Collection, home_of
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds
from smlentf.experiment.suggestions import Suggestion
from smlentf.library.index import recording_of
from smlentf.library.library import Library
from smlentf.library.tables.escaping import write_csv
from smlentf.method.annotation import kernel, starter, teaching
from smlentf.method.annotation.similarity import place
from smlentf.systems.configure import input_files, portable
from smlentf.systems.fitting import fit_basis, fit_system, predict
from smlentf.systems.selection import choose_trainable, model_dimension, reading_notes
from smlentf.systems.system import System, packages, table_names
from smlentf.tagging.model import heldout
from smlentf.tagging.model.doubts import fit_limits
from smlentf.tagging.model.header import Header, Provenance, TagQuality
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.modelfile import is_model, tracks_learned
from smlentf.tagging.model.retraining import record_of
from smlentf.tagging.model.trust import (
    best_tags_first,
    measure,
    of_starter_word,
    of_taught,
    trust,
    yields,
)

log = logging.getLogger(__name__)
_FIRST_COLUMNS = ("tag", "tracks", "roc_auc", "average_precision", "precision", "recall", "trust")
_AT_THRESHOLD = ("threshold", "threshold_precision", "threshold_recall")
_KNOWN_ARTIST = ("tracks", "roc_auc", "average_precision", "trust", *_AT_THRESHOLD)


def begin_from_starter(state: State, views: Views, collection: Collection, column: int) -> None:
    """Change a fitted state in place, so that a tag follows the starter as its answers correct it.

    The answers are no fair sample, since the tag chose its own questions. So they cannot say how
    common the tag is, and each only corrects the tracks that sound like its own.
    """
    tag, own = collection.vocabulary[column], section("annotator", state)
    number = int(state["seen"][:column].sum())
    prior = starter.log_odds(views)[:, own["prior_words"][number]]
    answers = [track.answers.get(name_key(tag)) for track in collection.tracks]
    yes, no = (
        [row for row, each in enumerate(answers) if each and each.is_true == wanted]
        for wanted in (True, False)
    )
    heard = {name: view for name, view in views.items() if f"space/{name}/mean" in own}
    log_odds = teaching.Pool(place(section("space", own), heard)).fit(yes, no, prior).scores
    kernel.imitate(own, number, log_odds, prior)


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
    notes: Sequence[str] = ()  # On how it was measured.


class TrainingFiles(NamedTuple):
    """Says where to write each result, if anywhere."""

    model: Path | None = None
    quality: Path | None = None
    suggestions: Path | None = None
    may_shrink: bool = False  # Whether the model may replace one that has learned far more.

    def outputs(self) -> list[Output]:
        return [
            Output(self.model, "a model", is_ours=is_model),
            Output(self.quality, "a table of quality"),
            Output(self.suggestions, "a table of suggestions"),
        ]

    def check_size(self, tracks: int) -> None:
        """Raise if a model of so many tracks would replace one of more than twice as many."""
        earlier = tracks_learned(self.model) if self.model and not self.may_shrink else 0
        if 2 * tracks < earlier:
            raise SmlentfError(
                f"{self.model}: has learned from {earlier} tracks, and the new model would learn "
                f"from only {tracks}, so it is left alone; name all your sources or another file, "
                "or add --force to replace it.",
                "model_would_shrink",
                earlier=earlier,
                tracks=tracks,
            )

    def write(self, training: Training) -> None:
        if self.model:
            training.model.save(self.model)
        if self.quality:
            write_csv(self.quality, list(_quality_rows(training.model.header)))
        if self.suggestions:
            write_csv(self.suggestions, [Suggestion._fields, *training.suggestions])
        for output in self.outputs():
            output.remember()


def _usual_tags(labels: Labels, settings: Settings) -> int:
    """Return how many tags the user's own tracks have, unless a setting says otherwise."""
    if "tags_per_track" in settings.given:
        return settings.tags_per_track
    typical = max(1, round(float(labels.matrix.sum(axis=1).mean())))
    return min(settings.tags_per_track, typical)


def fit_model(system: System, collection: Collection, views: Views, settings: Settings) -> Training:
    """Fit a system and measure it. `views` has a row for each track of the collection."""
    folds = make_folds(collection, settings)
    data = Dataset.of(collection, folds.test_fold, folds.groups)
    words = [starter.column_of(tag, collection.field_of(tag)) for tag in data.vocabulary]
    priors = np.array([-1 if word is None else word for word in words])
    data = dataclasses.replace(data, labels=dataclasses.replace(data.labels, priors=priors))
    uses_context = system.annotator.uses_context and system.settings.context is not False
    data = data if uses_context else data.by_sound()
    k = model_dimension(system, folds.fewest_training)
    usual_tags = _usual_tags(data.labels, system.settings)
    with threadpool_limits(1):  # As in the workflow, so that the numbers are the same.
        state = fit_system(system, views, data.labels, fit_basis(system, views, data.labels, k))
        if heldout.one_fit_is_enough(system, data, collection, settings):
            found = heldout.from_one_fit(system, data, k, state)
        else:
            found = heldout.by_refitting(system, views, data, k, collection)
    quality = measure(found.new_artists, k, usual_tags, settings.min_precision)
    if_known = []
    if found.known_artists:
        if_known = measure(found.known_artists, k, usual_tags, settings.min_precision, quality)
    for at, tag in enumerate(data.vocabulary):
        has_prior = priors[at] >= 0 and "annotator/prior_words" in state
        is_taught = collection.field_of(tag).startswith(TAUGHT)
        if has_prior and is_taught:
            begin_from_starter(state, views, collection, at)
        if (questions := collection.questions.get(name_key(tag))) is not None:
            unasked = [
                row
                for row, track in enumerate(collection.tracks)
                if tag not in track.tags and name_key(tag) not in track.answers
            ]
            values = predict(system.annotator, state, views).ranked_by("likely")[unasked, at]
            quality[at] = of_taught(quality[at], questions, values, settings.min_precision)
        is_unmeasured = is_taught or tag in collection.stood_in
        if has_prior:
            known = data.labels.known[:, at].sum()
            quality[at] = of_starter_word(quality[at], priors[at], known, is_unmeasured)
        if if_known and (questions is not None or (has_prior and is_unmeasured)):
            if_known[at] = quality[at]
        elif if_known and if_known[at].threshold is None:
            if_known[at] = replace(if_known[at], threshold=quality[at].threshold)
    if starter.can_score(views):
        homes = [home_of(tag, collection.field_of(tag))[0] for tag in data.vocabulary]
        state |= prefixed("limits", fit_limits(views, data.labels, homes))
    is_variant = system.name != system.recipe
    recordings = [
        recording_of(t.path)[:16] if system.needs_audio else "" for t in collection.tracks
    ]
    fields = field_numbers(list(map(collection.field_of, data.vocabulary)))
    unmeasured = [
        tag
        for tag in data.vocabulary
        if tag in collection.stood_in and name_key(tag) not in collection.questions
    ]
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
        recordings=sorted(set(recordings) - {""}),
        fields=list(map(collection.field_of, data.vocabulary)),
        min_precision=settings.min_precision,
        uses_context=uses_context,
        # One patch of the networks is too little to judge a passage by.
        by_passages=system.annotator.gives_standard_scores and not system.needs_weights,
        known_artist_quality=if_known,
        training=record_of(system, collection, recordings),
        yields=[]
        if unmeasured == data.vocabulary
        else yields(found.new_artists, k, quality, fields),
        unmeasured=unmeasured,
    )
    model = Model(system, lasting(state), data.labels.matrix, header)
    return Training(model, found.suggestions, folds.notes)


def skip_or_raise(failures: Sequence[Failure], may_skip: bool) -> None:
    """Warn of each track that cannot be used, or stop with an error that names them all."""
    if failures and not may_skip:
        raise bad_tracks_error(failures)
    for failure in failures:
        log.warning("Skipped %s.", failure)


def train(
    library: Library,
    system: str | System,
    files: TrainingFiles,
    *,
    protected_paths: Sequence[Path] = (),
    force: bool = False,
) -> Training:
    """Train on a library, and write the results. No file replaces `protected_paths`."""
    settings = library.settings
    collection = library.checked_collection()
    guard(files.outputs(), (*protected_paths, *input_files(settings), *collection.files()), force)
    files = files._replace(may_shrink=files.may_shrink or force)
    files.check_size(len(collection.tracks))
    if isinstance(system, str):
        system = choose_trainable(system, collection, settings)
    for note in collection.notes + reading_notes([system], collection):
        log.warning("%s", note)
    views = [found.views for _, found in library.features(system.features, collection.tracks)]
    paths = {track.id: track.path or track.id for track in collection.tracks}
    failures = [Failure(paths[name], cause) for name, cause in library.failures]
    skip_or_raise(failures, settings.skip_bad_tracks)
    files.check_size(len(views))
    training = fit_model(system, collection.without(dict(library.failures)), stack(views), settings)
    for note in training.notes:
        log.warning("%s", note)
    files.write(training)
    return training
