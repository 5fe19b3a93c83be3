"""A run's stored metrics: all that its figures and tables are drawn from."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from smlentf.annotation.scores import NO_K
from smlentf.collection.spreadsheet import write_csv
from smlentf.evaluation.summary import at_best_k, best_rows, summarise
from smlentf.files import atomic, write_text
from smlentf.parquet import checked

_TABLES = ("folds", "tags", "reliability")


def _read(path: Path) -> pd.DataFrame:
    with checked(path) as file:
        return file.read().to_pandas()


@dataclass(frozen=True)
class Results:
    folds: pd.DataFrame
    tags: pd.DataFrame
    reliability: pd.DataFrame
    about: dict[str, Any]

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.folds)

    @cached_property
    def best_tags(self) -> pd.DataFrame:
        return at_best_k(self.tags, self.summary)

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """The systems that listen, at their best k, from the highest ROC-AUC down."""
        best = best_rows(self.summary)
        return best[best.system.isin(self.about["hearing"])].sort_values("roc_auc", ascending=False)

    def save(self, folder: Path) -> None:
        for name in _TABLES:
            with atomic(folder / f"metrics/{name}.parquet") as partial:
                getattr(self, name).to_parquet(partial, index=False, write_page_checksum=True)
        write_text(folder / "metrics/about.json", json.dumps(self.about, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Results":
        folds, tags, reliability = (_read(folder / f"metrics/{name}.parquet") for name in _TABLES)
        return cls(
            folds, tags, reliability, json.loads((folder / "metrics/about.json").read_text("utf-8"))
        )


def write_table(path: str | Path, table: pd.DataFrame) -> None:
    """As CSV for people, where a system with no embedding has an empty k."""
    if "k" in table:
        table = table.assign(k=["" if k == NO_K else k for k in table.k])
    write_csv(path, [list(table.columns), *table.itertuples(index=False)])
