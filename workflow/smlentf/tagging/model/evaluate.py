"""Measure a stored model on another collection."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, context_of, field_numbers
from smlentf.core.errors import SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import FIELDS, PLAYLIST, Collection, Track
from smlentf.experiment.estimates import Evaluation, estimates, rows_by_artist, tag_results
from smlentf.library.collections.download import prepared
from smlentf.library.index import recording_of
from smlentf.library.library import Library
from smlentf.library.scan import kind_of
from smlentf.library.sources import SOURCE_SETTINGS
from smlentf.library.tables.cells import column_key
from smlentf.library.tables.formats import read_sheet
from smlentf.method.annotation.starter import column_of
from smlentf.systems.configure import Values, resolve
from smlentf.systems.fitting import field_by_field, remembers
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.starter import StarterModel, model_or_starter
from smlentf.tagging.model.tagger import Tagger, settings_for
from smlentf.tagging.model.train import skip_or_raise

log = logging.getLogger(__name__)
_OF_THE_COLLECTION = {*SOURCE_SETTINGS, "skip_bad_tracks", "tags_per_track"}


def _common_tags(model: Model, collection: Collection) -> dict[int, list[str]]:
    """Return the collection's tags that stand for each of the model's, by the model's column."""
    spelt = {name_key(tag): tag for tag in collection.vocabulary}
    keys = enumerate(map(name_key, model.vocabulary))
    common = {column: [spelt[key]] for column, key in keys if key in spelt}
    if isinstance(model, StarterModel):
        words = {tag: column_of(tag, collection.field_of(tag)) for tag in collection.vocabulary}
        columns = sorted({column for column in words.values() if column is not None})
        common = {at: [tag for tag in words if words[tag] == at] for at in columns}
    if not common:
        raise SmlentfError(
            f"{collection.source}: has none of the model's tags ({some(model.vocabulary, 3)}); "
            f"its own are {some(collection.vocabulary, 3)}. Rename them, or set tag_columns."
        )
    sizes = len(common), len(model.vocabulary), len(spelt)
    log.info(
        "The model and the collection have %d tag(s) in common. The model has %d in all, and the "
        "collection has %d.",
        *sizes,
    )
    return common


def _tags_per_track(model: Model, columns: list[int], settings: Settings) -> int:
    """Count the tags of a typical training track, so that the tested tags choose nothing."""
    if "tags_per_track" in settings.given:
        return settings.tags_per_track
    counts = model.training_tags.sum(axis=0) if model.header.tracks else model.frequency
    share = counts[columns].sum() / counts.sum()
    return max(1, round(model.header.usual_tags * share))


def _scored(tagger: Tagger, collection: Collection) -> tuple[list[Track], Array, list[Track]]:
    """Return the usable tracks, their scores, and those whose audio the model was trained on."""
    model, trained_on = tagger.model, set(tagger.model.header.recordings)
    numbers = field_numbers(list(map(collection.field_of, model.vocabulary)))
    tracks, scores, trained = [], [], []
    for batch, _, views, found, *_ in tagger.batches(collection.tracks):
        tracks += batch
        if tagger.uses_context:
            context = context_of(batch, model.vocabulary, collection.tag_fields)
            found = field_by_field(model.system.annotator, model.state, found, context, numbers)
        scores.append(found.ranked_by(tagger.settings.ranking))
        alike = (
            remembers(model.system.annotator, model.state, views) if model.header.tracks else None
        )
        trained += [
            track
            for row, track in enumerate(batch)
            if (alike is not None and alike[row]) or recording_of(track.path)[:16] in trained_on
        ]
    return tracks, np.vstack(scores) if scores else np.empty(0), trained


def _warn_of_overlap(model: Model, tracks: Sequence[Track], trained: Sequence[Track]) -> None:
    if trained:
        log.warning(
            "%d of %d tracks have audio that the model was trained on (%s), so these figures "
            "make it look better than it is.",
            *(len(trained), len(tracks), some([track.id for track in trained], 3)),
        )
    known = {name_key(artist) for _, artist, _ in model.header.tracks if artist}
    if shared := [track.artist for track in tracks if name_key(track.artist) in known]:
        log.warning(
            "%d of %d tracks are by artists that the model was trained on (%s), so expect worse "
            "results on new artists.",
            *(len(shared), len(tracks), some(sorted(set(shared)), 3)),
        )


def _reading(sources: list[str], given: Values, of_model: Settings) -> Settings:
    """Return settings that read a collection by the model's aliases, and columns if it has them."""
    values = {**of_model.pick("tag_aliases"), **given, "collection": sources}
    settings = prepared(resolve(values))
    if of_model.tag_columns and not (settings.tag_columns or settings.preset):
        first, header = Path(settings.collection), [*FIELDS, PLAYLIST]
        if kind_of(first) == "table":
            header = read_sheet(first, settings.encoding).header
        if set(map(column_key, of_model.tag_columns)) <= set(map(column_key, header)):
            settings = resolve(values | of_model.pick("tag_columns"))
    return settings


def truth_of(
    tracks: Sequence[Track], synonyms: Iterable[Sequence[str]], collection: Collection
) -> tuple[Array, Array]:
    """Return whether each track has any tag of each set of synonyms, and whether that is known."""
    found = [context_of(tracks, tags, collection.tag_fields) for tags in synonyms]
    truth = np.column_stack([each.positive.any(axis=1) for each in found])
    return truth, truth | np.column_stack([each.known.all(axis=1) for each in found])


def _report_on_starter(model: Model, common: dict[int, list[str]], hits: Array) -> None:
    """Say which tags stood for the words, and how often a written word would be right."""
    for column, tags in common.items():
        if list(map(name_key, tags)) != [model.vocabulary[column]]:
            log.info("%s stands for %s.", model.vocabulary[column], ", ".join(tags))
    if others := [word for at, word in enumerate(model.vocabulary) if at not in common]:
        log.info("These words are not measured, since no track has them: %s.", ", ".join(others))
    if len(hits):
        log.info(
            "In blank fields, --write would write the measured words %d times, and %.0f%% of "
            "those agree with your tags.",
            *(len(hits), 100 * hits.mean()),
        )


def evaluate(model_file: Path | None, sources: list[str], given: Values, cores: int) -> Evaluation:
    """Measure a model, or the starter if there is no file. `given` says how to read the tags."""
    of_model = given.keys() - (_OF_THE_COLLECTION - {"path_prefixes", "decisions"})
    model = model_or_starter(model_file)
    own = settings_for(model, {name: given[name] for name in sorted(of_model)})
    settings = _reading(sources, given, own)
    library = Library.open(settings, cores=cores).training
    tagger, collection = Tagger(model, own, library), library.checked_collection()
    for note in collection.notes:
        log.warning("%s", note)
    if model.system.needs_audio and not collection.has_audio:
        raise SmlentfError(f"{collection.source}: names no audio; add a `path` column.")
    common = _common_tags(model, collection)
    tracks, scores, trained = _scored(tagger, collection)
    skip_or_raise(library.failures, settings.skip_bad_tracks and bool(tracks))
    _warn_of_overlap(model, tracks, trained)
    if tagger.uses_context:
        log.info("Artist, album and other fields' tags are used as clues, unless context=false.")

    columns, artists = list(common), rows_by_artist(tracks)
    truth, known = truth_of(tracks, common.values(), collection)
    names = [tags[0] for tags in common.values()]
    if isinstance(model, StarterModel):
        names = [model.vocabulary[column] for column in columns]
        if own.ranking == "likely":
            _report_on_starter(model, common, truth[model.written(scores)[:, columns] & known])
    scores, frequency = scores[:, columns], model.frequency[columns]
    top = _tags_per_track(model, columns, settings)
    return Evaluation(
        system=model.header.system,
        k=model.header.k,
        tracks=len(tracks),
        artists=len(artists),
        tags_per_track=top,
        metrics=estimates(scores, truth, known, frequency, top, artists, settings.seed),
        tags=tag_results(names, [scores], truth, known),
    )
