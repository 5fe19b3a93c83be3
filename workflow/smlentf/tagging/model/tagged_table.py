"""Apply a model to some tracks, and write the rows of tagged.parquet. A bad track is recorded."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from smlentf.core.files import stamp
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.library.index import audio_hash
from smlentf.library.library import Library
from smlentf.library.store import cache_key
from smlentf.library.tagged import Features, write_rows
from smlentf.method.parts import FeatureSet
from smlentf.systems.configure import part_files
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.loading import load_model
from smlentf.tagging.model.tagger import ADJUSTABLE, Tagger, settings_for


def _named(track: Track) -> dict[str, Any]:
    """Return a track's id and path as valid UTF-8, which is all that Parquet holds."""
    names = {"track": track.id, "path": track.path}
    return {key: os.fsencode(name).decode(errors="replace") for key, name in names.items()}


def adjustments(settings: Settings) -> dict[str, Any]:
    """Return those of the user's settings that a trained model takes."""
    names = {*ADJUSTABLE, *part_files(settings)}.intersection(settings.given)
    return settings.pick(*sorted(names))


def write_tagged(tagged: Path, source: Collection, model_file: Path, given: dict[str, Any]) -> None:
    """Write the tags and the features of a source's tracks, as `smlentf tag` would find them."""
    model = load_model(model_file)
    settings = settings_for(model, given)
    library = Library(source, settings).with_file_tags(model.fields)
    tagger, usual = Tagger(model, settings, library), TagOptions(ranking=settings.ranking)
    sets = [part for part in tagger.parts if isinstance(part, FeatureSet)]
    # The column SET.VIEW of each of the model's views that comes from audio.
    prefix = f"{sets[0].name}." if sets and len(tagger.parts) == 1 else ""
    columns = {name: prefix + name for name in model.header.views}
    columns = {v: c for v, c in columns.items() if c.partition(".")[0] in (p.name for p in sets)}
    rows = {track.id: _named(track) for track in library.tracks}
    for batch in tagger.batches(library.tracks):
        for at, (track, tags, *_) in enumerate(tagger.choose(batch, usual)):
            row = rows[track.id]
            row["tags"], row["scores"] = [tag.name for tag in tags], [tag.score for tag in tags]
            if columns:
                row["audio"], row["stamp"] = audio_hash(track.path), stamp(track.path)
            row |= {column: batch.views[view][at].ravel() for view, column in columns.items()}
            row["passages"] = [
                np.concatenate([[start, end, weight], *(views[view].ravel() for view in columns)])
                for start, end, views, weight in model.passages_of(batch.features[at])
                if views.keys() == batch.views.keys()
            ]
        trusted = usual._replace(top="trusted")
        for track, tags, *_ in tagger.choose(batch, trusted) if model.header.min_precision else ():
            rows[track.id]["trusted"] = [tag.name for tag in tags]
    for track_id, cause in library.failures:
        rows[track_id]["error"] = cause
    features: Features = {part.name: (cache_key(part), {}) for part in sets}
    for view, column in columns.items():
        name, _, own = column.partition(".")
        features[name][1][own] = model.header.views[view]
    write_rows(tagged, list(rows.values()), features)
