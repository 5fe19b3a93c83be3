"""List the fold that tests each track in each repeat, or the track's part of a split."""

from job import snakemake
from smlentf.experiment.dataset import TRAIN_ONLY, UNUSED, Dataset
from smlentf.library.tables.escaping import write_csv

PARTS = {TRAIN_ONLY: "train", UNUSED: "validation", 0: "test"}

rows: list[tuple[object, ...]] = [("track", "repeat", "fold")]
for repeat, data in enumerate(map(Dataset.load, snakemake.input)):
    is_split, first = data.test_fold.min() < 0, repeat * snakemake.config["folds_per_repeat"]
    for track, fold in zip(data.tracks, data.test_fold.tolist()):
        rows.append((track, repeat, PARTS[fold] if is_split else first + fold))
write_csv(snakemake.output[0], rows)
