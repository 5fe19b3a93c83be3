"""The tracks that take part, their tags and their folds."""

import json
import logging
from pathlib import Path
from typing import Any

from smlentf.collection.dataset import Dataset
from smlentf.collection.folds import identical_files, make_folds
from smlentf.collection.sources import load_collection
from smlentf.collection.spreadsheet import write_csv
from smlentf.features.store import read_bad_tracks
from smlentf.files import write_text

log = logging.getLogger(__name__)


def run(
    *,
    source: dict[str, Any],
    folds: int,
    planned: int,
    bad: list[Path],
    dataset: Path,
    left_out: Path,
    about: Path,
) -> None:
    causes = {track: cause for path in bad for track, _, cause in read_bad_tracks(path)}
    collection = load_collection(source).without(causes)
    copies = identical_files(collection.tracks)
    made = make_folds(collection, folds, source["seed"], copies)
    if made.count > planned:  # The other folds would have no jobs, and go untested.
        made = make_folds(collection, planned, source["seed"], copies)
    notes = list(made.notes)
    if causes:
        notes.insert(0, f"{len(causes)} bad track(s) skipped; left_out.csv lists them.")
    for note in notes if causes or copies else ():  # Otherwise they were shown at the start.
        log.warning("%s", note)
    Dataset.of(collection, made.test_fold, made.groups).save(dataset)
    gone = sorted((track.id, cause) for track, cause in collection.left_out)
    write_csv(left_out, [("track", "cause"), *gone])
    facts = {
        "name": collection.source
        if source["collection"] in ("demo", "cal500")
        else "/".join(Path(collection.source).parts[-2:]),
        "tracks": len(collection.tracks),
        "tags": len(collection.vocabulary),
        "artists": len(collection.artists()),
        "folds": made.count,
        "notes": collection.notes + notes,
        "left_out": gone,
    }
    write_text(about, json.dumps(facts, indent=1))
