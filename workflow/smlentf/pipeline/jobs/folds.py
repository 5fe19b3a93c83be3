"""Write folds.csv, so that a tagger can be trained elsewhere on the same folds."""

from pathlib import Path

from smlentf.experiment.dataset import TRAIN_ONLY, UNUSED, Dataset
from smlentf.io.tables.escaping import write_csv

_PARTS = {TRAIN_ONLY: "train", UNUSED: "validation", 0: "test"}


def run(*, folds_per_repeat: int, datasets: list[Path], table: Path) -> None:
    """List the fold that tests each track in each repeat, or the track's part of a split."""
    rows: list[tuple[str, int | str, int | str]] = [("track", "repeat", "fold")]
    for repeat, data in enumerate(map(Dataset.load, datasets)):
        is_split, first = data.test_fold.min() < 0, repeat * folds_per_repeat
        rows += [
            (track, repeat, _PARTS[fold] if is_split else first + fold)
            for track, fold in zip(data.tracks, data.test_fold.tolist())
        ]
    write_csv(table, rows)
