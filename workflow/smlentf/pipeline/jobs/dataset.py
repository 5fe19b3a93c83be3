"""The tracks that take part, their tags and their folds."""

import logging
from pathlib import Path

from smlentf.core.settings import Settings
from smlentf.experiment.about import AboutCollection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds, planned_folds
from smlentf.io.feature_tables import read_bad_tracks
from smlentf.io.tables.escaping import write_csv
from smlentf.library.library import load_collection

log = logging.getLogger(__name__)


def run(*, settings: Settings, bad: list[Path], dataset: Path, left_out: Path, about: Path) -> None:
    causes = {track: cause for path in bad for track, _, cause in read_bad_tracks(path)}
    whole = load_collection(settings)
    collection, planned = whole.without(causes), planned_folds(whole, settings)
    folds = make_folds(collection, settings, at_most=planned.count)  # Others would have no jobs.
    notes = list(folds.notes)
    if causes:
        notes.insert(0, f"{len(causes)} bad track(s) were skipped; left_out.csv lists them.")
    for note in notes:
        if note not in planned.notes:  # Those were shown at the start.
            log.warning("%s", note)
    Dataset.of(collection, folds.test_fold, folds.groups).save(dataset)
    gone = sorted((track.id, cause) for track, cause in collection.left_out)
    write_csv(left_out, [("track", "cause"), *gone])
    AboutCollection(
        name="/".join(Path(collection.source).parts[-2:]) + settings.preset_part,
        tracks=len(collection.tracks),
        tags=len(collection.vocabulary),
        artists=len(collection.artists()),
        folds=folds.count,
        notes=collection.notes + notes,
        left_out=gone,
    ).save(about)
