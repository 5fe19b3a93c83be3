"""One system's scores, over folds and repeats, to the rows of a run's stored metrics."""

from collections.abc import Iterator

import pandas as pd

from smlentf.experiment.metrics import evaluate_fold, reliability, tag_metrics
from smlentf.experiment.scores import FoldScores
from smlentf.io.files import digest

Repeats = dict[int, dict[int, FoldScores]]
"""By the number of the repeat, then of the fold."""


def _by_tag(repeats: Repeats, k: int, ranking: str, tags_per_track: int) -> pd.DataFrame:
    """Each repeat is pooled on its own, and then they are averaged."""
    each = [
        pd.DataFrame(tag_metrics(list(folds.values()), k, ranking, tags_per_track))
        for folds in repeats.values()
    ]
    return pd.concat(each).groupby(["tag", "tracks"], sort=False).mean().reset_index()


def judge(
    system: str, repeats: Repeats, ranking: str, tags_per_track: int
) -> Iterator[list[pd.DataFrame]]:
    """For each k: its metrics by fold, by tag, and by bin of probability."""
    folds = [fold for each in repeats.values() for fold in each.values()]
    for k in folds[0].by_k if folds else ():
        by_fold = pd.DataFrame(
            {
                "fold": number,
                **evaluate_fold(fold, k, ranking, tags_per_track),
                "repeat": repeat,
                "test_set": digest(fold.tracks),
            }
            for repeat, each in repeats.items()
            for number, fold in each.items()
        )
        by_bin = pd.DataFrame(reliability(folds, k))
        by_bin["pairs"] = -(-by_bin.pairs // len(repeats))  # Repeats bring no new tracks.
        tables = [by_fold, _by_tag(repeats, k, ranking, tags_per_track), by_bin]
        for table in tables:
            table.insert(0, "system", system)
            table.insert(1, "k", k)
        yield tables
