"""Apply a model to one batch of the untagged tracks. A bad track is recorded."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.io.decisions import answered
from smlentf.io.files import stamp
from smlentf.io.index import audio_hash
from smlentf.io.tagged import write_rows
from smlentf.library.store import edition
from smlentf.systems.configure import part_files
from smlentf.tagging.choosing import TagOptions
from smlentf.tagging.tag import Tagger


def _named(track: Track) -> dict[str, Any]:
    """Parquet holds only valid UTF-8."""
    names = {"track": track.id, "path": track.path}
    return {key: os.fsencode(name).decode(errors="replace") for key, name in names.items()}


def run(*, settings: Settings, listing: str, model: Path | None, tagged: Path) -> None:
    adjustable = {"context", "ranking", "path_prefixes", "decisions", "listen_seconds"}
    names = {*adjustable, *part_files(settings)} & {*settings.given}
    tagger = Tagger(model or Path(settings.model or ""), settings.pick(*names), cores=1)
    tracks = [
        Track(id, path, frozenset(tags), artist=artist, album=album)
        for id, path, artist, album, tags, _ in json.loads(Path(listing).read_bytes())
    ]
    usual, header = TagOptions(ranking=tagger.settings.ranking), tagger.model.header
    columns = tagger.stored_views()
    rows = {track.id: _named(track) for track in tracks}
    for batch, heard, views, by_sound in tagger.batches(
        answered(tracks, tagger.decisions), Path(settings.untagged or "").parent
    ):
        clues = tagger.clues([tagger.with_file_tags(track) for track in batch], {})
        known = clues, None, by_sound, tagger.answers(batch)
        found = tagger.model.tag_features(views, usual, *known)
        trusted = header.min_precision and tagger.model.tag_features(
            views, usual._replace(top="trusted"), *known
        )
        for at, (track, tags) in enumerate(zip(batch, found)):
            row = rows[track.id]
            row["tags"], row["scores"] = [tag.name for tag in tags], [tag.score for tag in tags]
            row["trusted"] = [tag.name for tag in trusted[at]] if trusted else None
            if columns:
                row["audio"], row["stamp"] = audio_hash(track.path), stamp(track.path)
            for (part, view), name in columns.items():
                row[f"{part}.{view}"] = views[name][at].ravel()
            row["passages"] = [
                np.concatenate(
                    [
                        [each.start, each.end, each.weight],
                        *(each.views[view].ravel() for _, view in columns),
                    ]
                )
                for each in tagger.model.passages_of(heard[at])
                if each.views.keys() == views.keys()
            ]
    for track_id, cause in tagger.failures:
        rows[track_id]["error"] = cause
    features = {
        part.name: (
            edition(part),
            {view: header.views[name] for (own, view), name in columns.items() if own == part.name},
        )
        for part in tagger.heard
    }
    write_rows(tagged, list(rows.values()), features)
