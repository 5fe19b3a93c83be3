"""The figures that are drawn from the metrics. Each comes with its data, or is None."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from smlentf.experiment.results import Results
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import at_best_k, by_examples
from smlentf.report.style import legend_below, look, panels

Drawn = tuple[Figure, pd.DataFrame] | None
_TITLES = {
    "precision": "Mean per-word precision",
    "recall": "Mean per-word recall",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "average_precision": "Average precision",
}


def _band(axes: Any, x: Any, rows: pd.DataFrame, metric: str, style: dict[str, Any]) -> None:
    mean, error = rows[metric].to_numpy(), rows[f"{metric}_se"].fillna(0).to_numpy()
    axes.plot(x, mean, **style)
    if len(rows) == 1:
        axes.errorbar(x, mean, error, color=style["color"], linewidth=0.8)
    axes.fill_between(x, mean - error, mean + error, color=style["color"], alpha=0.13, linewidth=0)
    axes.set_title(_TITLES[metric])
    axes.grid(True, axis="y")


def _finish(figure: Figure, results: Results) -> Figure:
    legend_below(figure)
    if results.about.preset == "demo":
        figure.suptitle("Synthetic demo: not real music", fontsize=9, color="#666666")
    return figure


def figure1(results: Results) -> Drawn:
    summary, metrics = results.summary, ("precision", "recall", "f1")
    curves = summary.k != NO_K
    rows = summary[curves | (summary.system == "frequent")] if curves.any() else summary
    ks, systems = sorted(set(summary.k[curves])), list(rows.system.unique())
    span = [ks[0] - 1, ks[0] + 1] if len(ks) == 1 else [ks[0], ks[-1]] if ks else [0, 1]
    figure, axes = panels(3)
    for panel, metric in zip(axes, metrics):
        for system in systems:
            own = rows[rows.system == system]
            if own.k.iloc[0] == NO_K:
                _band(panel, span, own.iloc[[0, 0]], metric, look(system, systems) | {"marker": ""})
            else:
                _band(panel, own.k, own, metric, look(system, systems))
        panel.set_xlabel("Dimension k" if ks else "No system here has a dimension k")
        if len(ks) <= 8:
            panel.set_xticks(ks, map(str, ks), fontsize=8)
    return _finish(figure, results), rows[
        ["system", "k", *(name + end for name in metrics for end in ("", "_se"))]
    ]


def rare_tags(results: Results) -> Drawn:
    table = by_examples(results.best_tags)
    shown = table[table.system != "upper-bound"]  # It would flatten the others.
    bands = table.groupby("examples", observed=True).tags.max()
    systems = list(shown.system.unique())
    figure, axes = panels(2, 3.3)
    for panel, metric in zip(axes, ("roc_auc", "average_precision")):
        for system in systems:
            own = shown[shown.system == system]
            _band(panel, bands.index.get_indexer(own.examples), own, metric, look(system, systems))
        panel.set_xticks(range(len(bands)), [f"{band}\n({tags})" for band, tags in bands.items()])
        panel.set_xlabel("Training examples of the tag (number of tags)")
    return _finish(figure, results), table


def reliability(results: Results) -> Drawn:
    table = at_best_k(results.reliability, results.summary)
    if table.empty:
        return None
    briers = (
        at_best_k(results.folds, results.summary).groupby("system")[["brier", "brier_prior"]].mean()
    )
    systems = list(table.system.unique())
    figure, (panel,) = panels(1, 3.2)
    panel.plot(
        [0, 1],
        [0, 1],
        ":",
        color="#555555",
        label="Perfect calibration",
    )
    for system in systems:
        own, style = table[table.system == system], look(system, systems)
        error = np.sqrt(own.observed * (1 - own.observed) / own.pairs)
        style["label"] += f" (Brier {briers.brier[system]:.4f})"
        panel.errorbar(own.predicted, own.observed, error, elinewidth=0.6, **style)
    prior = briers.brier_prior[systems[0]]
    panel.plot([], [], " ", label=f"The tag prior has Brier {prior:.4f}")
    panel.set(
        xlabel="Predicted probability",
        ylabel="Share that is true",
        xlim=(0, 1),
        ylim=(0, 1.02),
    )
    panel.legend(
        loc="center left",
        bbox_to_anchor=(1.02, 0.5),
        title="Synthetic demo" if results.about.preset == "demo" else None,
    )
    return figure, table.join(briers, on="system")


def lambda_sweep(results: Results) -> Drawn:
    """Each fold's mean over k, so that no choice of k favours a value of lambda."""
    weights = {
        name: float(found[1])
        for name in results.summary.system
        if (found := re.fullmatch(r"smlentf@([^+]+)", name))
    }
    if not weights:
        return None
    weights = {"smlentf": results.about.label_weight, **weights}
    metrics = ["f1", "roc_auc", "average_precision"]
    folds = results.folds.assign(weight=results.folds.system.map(weights))
    groups = folds.groupby(["weight", "fold"])[metrics].mean().groupby("weight")
    table = groups.mean().join(groups.sem().add_suffix("_se")).rename_axis("lambda").reset_index()
    figure, axes = panels(3)
    for panel, metric in zip(axes, metrics):
        _band(
            panel,
            range(len(table)),
            table,
            metric,
            look("smlentf", []) | {"label": "SMLENTF, mean over k"},
        )
        panel.set_xticks(range(len(table)), [f"{weight:g}" for weight in table["lambda"]])
        panel.set_xlabel("λ")
    return _finish(figure, results), table


FIGURES: dict[str, Callable[[Results], Drawn]] = {
    "figure1": figure1,
    "rare_tags": rare_tags,
    "reliability": reliability,
    "lambda_sweep": lambda_sweep,
}
