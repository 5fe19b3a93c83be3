"""A run's stored metrics: all that its figures and tables are drawn from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import pandas as pd

from smlentf.experiment.about import About
from smlentf.experiment.metrics import BOTH_RANKINGS, METRICS, POOLED_AP
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import at_best_k, best_rows, compare, summarise
from smlentf.io.files import atomic
from smlentf.io.parquet import checked
from smlentf.io.tables.escaping import write_csv
from smlentf.systems.system import label

_TABLES = ("folds", "tags", "reliability")


def _read(path: Path) -> pd.DataFrame:
    with checked(path) as file:
        return file.read().to_pandas()


@dataclass(frozen=True)
class Results:
    folds: pd.DataFrame
    tags: pd.DataFrame
    reliability: pd.DataFrame
    about: About

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.folds)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return compare(self.folds)

    @cached_property
    def best_tags(self) -> pd.DataFrame:
        return at_best_k(self.tags, self.summary)

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """The systems that listen, at their best k, from the highest ROC-AUC down."""
        best = best_rows(self.summary)
        return best[best.system.isin(self.about.audio_systems)].sort_values(
            "roc_auc", ascending=False
        )

    @cached_property
    def with_several_k(self) -> list[str]:
        return list(self.summary.system[self.summary.system.duplicated()].unique())

    def label(self, system: str) -> str:
        return self.about.labels.get(system) or label(system)

    def save(self, folder: Path) -> None:
        for name in _TABLES:
            with atomic(folder / f"metrics/{name}.parquet") as partial:
                getattr(self, name).to_parquet(partial, index=False, write_page_checksum=True)
        self.about.save(folder / "metrics/about.json")

    @classmethod
    def load(cls, folder: Path, name: str | None = None) -> "Results":
        """`name` replaces the collection's. The demo's always says that it is synthetic."""
        folds, tags, reliability = (_read(folder / f"metrics/{name}.parquet") for name in _TABLES)
        # An earlier release stored fewer columns.
        absent = {"repeat": 0, "test_set": folds.fold, "chosen": False}
        absent |= dict.fromkeys((*METRICS, *BOTH_RANKINGS), float("nan"))
        folds = folds.assign(**{key: value for key, value in absent.items() if key not in folds})
        if folds[POOLED_AP].isna().all() and "average_precision" in tags:
            pooled = tags.groupby(["system", "k"]).average_precision.mean().rename(POOLED_AP)
            first = folds.drop_duplicates(["system", "k"])[["system", "k"]]
            folds[POOLED_AP] = first.join(pooled, on=["system", "k"])[POOLED_AP]  # With no spread.
        about = About.load(folder / "metrics/about.json")
        if name:
            name = f"{name} (synthetic)" if about.preset == "demo" else name
            about = msgspec.structs.replace(about, name=name)
        return cls(folds, tags, reliability, about)


def write_table(path: str | Path, table: pd.DataFrame) -> None:
    """As CSV for people, where a system with no embedding has an empty k."""
    if "k" in table:
        table = table.assign(k=["" if k == NO_K else k for k in table.k])
    write_csv(path, [list(table.columns), *table.itertuples(index=False)])
