"""Store the tracks that take part, their tags and their folds."""

from pathlib import Path

from job import log, settings, snakemake
from smlentf.core.files import write_text
from smlentf.experiment.about import AboutCollection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import make_folds, planned_folds
from smlentf.experiment.transfer import load_compared
from smlentf.library.index import save_index
from smlentf.library.parquet import read_bad_tracks
from smlentf.library.tables.escaping import write_csv

causes = {track: cause for path in snakemake.input.bad for track, _, cause in read_bad_tracks(path)}
whole = load_compared(settings)
collection, planned = whole.without(causes), planned_folds(whole, settings)
folds = make_folds(collection, settings, at_most=planned.count)  # Others would have no jobs.
notes = list(folds.notes)
if causes:
    notes.insert(0, f"{len(causes)} bad track(s) were skipped; left_out.csv lists them.")
for note in notes:
    if note not in planned.notes:  # Those were shown at the start.
        log.warning("%s", note)

Dataset.of(collection, folds.test_fold, folds.groups).save(snakemake.output.dataset)
about = AboutCollection.of(collection, settings, folds.count, notes)
about.save(Path(snakemake.output.about))
write_csv(snakemake.output.left_out, [("track", "cause"), *about.left_out])
write_text(snakemake.output.labels, snakemake.params.labels)
if "owner" in snakemake.config:  # A module has no `onstart` to write this.
    write_text(settings.results_folder / "work/collection.txt", snakemake.config["owner"])
save_index()
