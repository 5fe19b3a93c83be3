"""A run's stored metrics: all that its figures and tables are drawn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import pandas as pd

from smlentf.core import migrations
from smlentf.core.files import atomic
from smlentf.core.settings import Settings
from smlentf.experiment.about import About
from smlentf.experiment.metrics import BOTH_RANKINGS, METRICS, POOLED_AP
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import best_rows, compare, summarise
from smlentf.library.parquet import checked
from smlentf.library.tables.escaping import write_csv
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
    f1: str = "f1"  # The convention that is shown, and that picks the best k.
    resamples: pd.DataFrame | None = None  # The metrics of a split's bootstrap.

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.folds, self.bootstrap)

    @property
    def bootstrap(self) -> pd.DataFrame | None:
        """Return the resamples, unless they are all of one artist and so cannot differ."""
        return self.resamples if self.about.test_artists > 1 else None

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return compare(self.folds, self.f1, self.bootstrap, self.about.test_artists)

    @cached_property
    def best(self) -> pd.DataFrame:
        """Return the summary's row of each system at its best k."""
        return best_rows(self.summary, self.f1)

    @property
    def headline(self) -> list[str]:
        """Return the metrics that comparisons of variants show."""
        return [self.f1, "roc_auc", POOLED_AP]

    def at_best_k(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.best[["system", "k"]].merge(table)

    @cached_property
    def best_tags(self) -> pd.DataFrame:
        return self.at_best_k(self.tags)

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """The systems that listen, at their best k, from the highest ROC-AUC down."""
        listening = self.best[self.best.system.isin(self.about.audio_systems)]
        return listening.sort_values("roc_auc", ascending=False)

    @cached_property
    def with_several_k(self) -> list[str]:
        return list(self.summary.system[self.summary.system.duplicated()].unique())

    def label(self, system: str) -> str:
        return self.about.labels.get(system) or label(system)

    def save(self, folder: Path) -> None:
        for name in _TABLES if self.resamples is None else (*_TABLES, "resamples"):
            with atomic(folder / f"metrics/{name}.parquet") as partial:
                getattr(self, name).to_parquet(partial, index=False, write_page_checksum=True)
        self.about.save(folder / "metrics/about.json")

    @classmethod
    def load(cls, folder: Path, name: str | None = None) -> "Results":
        """`name` replaces the collection's. The demo's always says that it is synthetic."""
        folds, tags, reliability = (_read(folder / f"metrics/{name}.parquet") for name in _TABLES)
        folds = migrations.fold_metrics(folds, tags, (*METRICS, *BOTH_RANKINGS))
        about = About.load(folder / "metrics/about.json")
        if name:
            name = f"{name} (synthetic)" if about.preset == "demo" else name
            about = msgspec.structs.replace(about, name=name)
        resamples = _read(folder / "metrics/resamples.parquet") if about.test_artists else None
        return cls(folds, tags, reliability, about, about.f1, resamples)

    @classmethod
    def shown(cls, settings: Settings) -> "Results":
        """Return a run's results, under the name and with the F1 that the settings ask for."""
        return replace(cls.load(settings.results_folder, settings.collection_name), f1=settings.f1)


def write_table(path: str | Path, table: pd.DataFrame) -> None:
    """As CSV for people, where a system with no embedding has an empty k."""
    if "k" in table:
        table = table.assign(k=["" if k == NO_K else k for k in table.k])
    write_csv(path, [list(table.columns), *table.itertuples(index=False)])
