"""Fold metrics to means, standard errors and paired differences."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from smlentf.experiment.metrics import BOTH_RANKINGS, METRICS, POOLED_AP, THRESHOLD_F1
from smlentf.experiment.scores import NO_K

EXAMPLE_BANDS = {"1-4": 5, "5-9": 10, "10-19": 20, "20-49": 50, "50-199": 200, "200+": np.inf}
COMPARED = ["f1", "roc_auc", "average_precision", POOLED_AP, *BOTH_RANKINGS]


def _optional(folds: pd.DataFrame) -> list[str]:
    return [THRESHOLD_F1] if THRESHOLD_F1 in folds else []


def standard_errors(
    folds: pd.DataFrame, by: list[str], metrics: list[str], resamples: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return those of one cross-validation, or else of a split's bootstrap.

    Repeats test the same tracks, so they do not shrink them.
    """
    if resamples is not None:
        means = resamples.groupby([*by, "test_set"], sort=False)[metrics].mean()
        return means.groupby(by, sort=False).std().add_suffix("_se")
    groups = folds.groupby(by, sort=False)
    per_repeat = groups[metrics].count().div(groups["repeat"].nunique(), axis=0)
    errors = groups[metrics].std() / np.sqrt(per_repeat)
    return errors.where(per_repeat > 1).add_suffix("_se")


def summarise(folds: pd.DataFrame, resamples: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return a row for each system and k, with each metric and its standard error."""
    by, metrics = ["system", "k"], [*METRICS, *_optional(folds)]
    errors = standard_errors(folds, by, metrics, resamples)
    table = folds.groupby(by, sort=False)[metrics].mean().join(errors)
    return table[[name + suffix for name in metrics for suffix in ("", "_se")]].reset_index()


def best_rows(summary: pd.DataFrame, f1: str) -> pd.DataFrame:
    """Return each system at its best k by one F1. Like the paper's, that choice uses the test."""
    return summary.loc[summary[f1].fillna(0).groupby(summary.system, sort=False).idxmax()]


def at_chosen_k(folds: pd.DataFrame, resamples: pd.DataFrame | None = None) -> pd.DataFrame:
    """Summarise each system at the k that each fold chose without its test tracks.

    The column `k` has the commonest choice. Scores at different k are not pooled.
    """

    def chosen(table: pd.DataFrame) -> pd.DataFrame:
        rows = table[table.chosen].assign(**{POOLED_AP: np.nan})
        return rows.assign(k=rows.groupby("system").k.transform(lambda ks: ks.mode().iloc[0]))

    return summarise(chosen(folds), None if resamples is None else chosen(resamples))


def paired_interval(differences: pd.Series, folds: int) -> tuple[float, float, float]:
    """The mean difference over distinct test sets, and its 95% interval.

    `folds` is their number in one repeat. Folds share training tracks, and repeats share test
    tracks too, so the variance has Nadeau and Bengio's (2003) correction, as Bouckaert and Frank
    (2004) apply it to repeated cross-validation.
    """
    tests, mean = differences.count(), differences.mean()
    if min(tests, folds) < 2:
        return mean, np.nan, np.nan
    variance = differences.var() * (1 / tests + 1 / (folds - 1))
    margin = stdtrit(tests - 1, 0.975) * np.sqrt(variance)
    return mean, mean - margin, mean + margin


def bootstrap_interval(mean: float, resampled: pd.Series, artists: int) -> tuple[float, ...]:
    """Return a difference and its 95% interval, from its values on resamples of some artists.

    A bootstrap's spread is too small by the usual n - 1, and is itself uncertain, hence the t.
    """
    margin = stdtrit(artists - 1, 0.975) * resampled.std() * np.sqrt(artists / (artists - 1))
    return mean, mean - margin, mean + margin


def _differences(
    folds: pd.DataFrame, best: pd.Series, metrics: list[str]
) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
    """Yield two systems and a k, and their differences on each test set.

    Repeats that test the very same tracks count as one, by their mean.
    """
    by_system = {
        str(name): rows.groupby(["k", "test_set"])[metrics].mean()
        for name, rows in folds.groupby("system", sort=False)
    }
    for one, other in combinations((name for name in by_system if name != "human"), 2):
        difference = (by_system[one] - by_system[other]).dropna(how="all")
        if NO_K in (best[one], best[other]) or difference.empty:
            k = "best" if best[one] or best[other] else ""
            yield (one, other, k), by_system[one].loc[best[one]] - by_system[other].loc[best[other]]
            continue
        yield (one, other, "all"), difference.groupby("test_set").mean()
        for shared, rows in difference.groupby("k"):
            yield (one, other, str(shared)), rows


def compare(
    folds: pd.DataFrame, f1: str = "f1", resamples: pd.DataFrame | None = None, artists: int = 0
) -> pd.DataFrame:
    """Compare every pair of systems on the same folds, or on the same resamples of a split.

    `human` has another truth, and is left out.
    """
    per_repeat = folds.groupby("repeat").fold.nunique().max()
    metrics = list(dict.fromkeys([*COMPARED, f1, *_optional(folds)]))
    best = best_rows(summarise(folds), f1).set_index("system").k
    resampled = {} if resamples is None else dict(_differences(resamples, best, metrics))

    def interval(pair: tuple[str, str, str], measured: pd.Series) -> tuple[float, ...]:
        if resampled:
            return bootstrap_interval(measured.mean(), resampled[pair][measured.name], artists)
        return paired_interval(measured, per_repeat)

    rows = [
        (*pair, metric, *interval(pair, difference[metric]))
        for pair, difference in _differences(folds, best, metrics)
        for metric in metrics
    ]
    return pd.DataFrame(
        rows, columns=["system", "against", "k", "metric", "difference", "low", "high"]
    )


def between(comparisons: pd.DataFrame, one: str, other: str) -> pd.DataFrame:
    """One system less another, by metric: as the mean over k, or else each at its best."""
    overall = comparisons[comparisons.k.isin(["", "best", "all"])].set_index("metric")
    rows = overall[(overall.system == one) & (overall.against == other)]
    if rows.empty:
        rows = overall[(overall.system == other) & (overall.against == one)]
        rows = rows.assign(
            system=one, against=other, difference=-rows.difference, low=-rows.high, high=-rows.low
        )
    return rows


def by_examples(tags: pd.DataFrame) -> pd.DataFrame:
    """Per-tag quality, in bands of the number of training examples."""
    bands = pd.cut(
        tags.training_examples,
        [0.5, *EXAMPLE_BANDS.values()],
        right=False,
        labels=list(EXAMPLE_BANDS),
    )
    order = pd.Categorical(tags.system, tags.system.unique())
    table = tags.assign(system=order, examples=bands).groupby(["system", "examples"], observed=True)
    return table.agg(
        tags=("tag", "size"),
        roc_auc=("roc_auc", "mean"),
        roc_auc_se=("roc_auc", "sem"),
        average_precision=("average_precision", "mean"),
        average_precision_se=("average_precision", "sem"),
        recall=("recall", "mean"),
        recall_se=("recall", "sem"),
    ).reset_index()
