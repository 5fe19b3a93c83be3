"""The figures that are drawn from the metrics. Each comes with its data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import stdtrit

from smlentf.core.settings import Settings
from smlentf.experiment.about import Sweep
from smlentf.experiment.metrics import HEADINGS, POOLED_AP
from smlentf.experiment.report.style import (
    as_level,
    legend_below,
    look,
    panels,
    typeset_label,
    typeset_legend,
)
from smlentf.experiment.results import Results
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import by_examples, standard_errors

Drawn = tuple[Figure, pd.DataFrame]
_TITLES = {
    "precision": "Mean per-word precision\n(all tags)",
    "precision_present": "Mean per-word precision\n(tags present in the test fold)",
    "precision_predicted": "Mean per-word precision\n(tags that are predicted)",
    "recall": "Mean per-word recall",
    **{name: HEADINGS[name] for name in ("f1", "f1_present", "f1_predicted")},
    "roc_auc": "ROC-AUC",
    "average_precision": "Average precision",
    POOLED_AP: "Pooled average precision",
}
_MOST_VARIANTS, _MOST_ROWS, _MOST_LETTERS = 4, 40, 45
_UNSET = {"training_tracks": "all", "degradation": "none"}  # What null means on a sweep's axis.
_SWEPT = ["f1", "roc_auc", "average_precision"]


def _band(axes: Any, x: Any, rows: pd.DataFrame, metric: str, style: dict[str, Any]) -> None:
    mean, error = rows[metric].to_numpy(), rows[f"{metric}_se"].fillna(0).to_numpy()
    axes.plot(x, mean, **style)
    if len(rows) == 1:
        axes.errorbar(x, mean, error, color=style["color"], linewidth=0.8)
    axes.fill_between(x, mean - error, mean + error, color=style["color"], alpha=0.13, linewidth=0)
    axes.set_title(_TITLES[metric])
    axes.grid(True, axis="y")


def _with_title(figure: Figure, results: Results) -> Figure:
    if results.about.preset == "demo":
        figure.suptitle("Synthetic demo: not real music", fontsize=9, color="#666666")
    return figure


def _finish(figure: Figure, results: Results) -> Figure:
    legend_below(figure)
    return _with_title(figure, results)


def _looks(table: pd.DataFrame, results: Results) -> dict[str, dict[str, Any]]:
    """For the systems to draw. Many variants would hide the rest, and have their own table."""
    every, variants = list(results.summary.system.unique()), results.about.bases
    shown = list(table.system.unique())
    if len(variants) > _MOST_VARIANTS:
        best = list(results.leaders.system[:1])
        shown = [name for name in shown if name not in variants or name in best] or shown
        every = shown
    return {name: look(name, results.label(name), every) for name in shown}


def _level(axes: Any, span: list[int], row: pd.Series, metric: str, style: dict[str, Any]) -> None:
    """Draw a system with no k as a level line. It has no marker, which would look like a k."""
    mean, error = row[metric], np.nan_to_num(row[f"{metric}_se"])
    axes.plot(span, [mean, mean], **style)
    axes.fill_between(span, mean - error, mean + error, color=style["color"], alpha=0.08, lw=0)


def _in_figure1(results: Results, added: Sequence[str]) -> pd.DataFrame:
    """Return the rows of the systems with an embedding, of the baseline, and of those added."""
    summary = results.summary
    if (summary.k == NO_K).all():
        return summary
    is_added = summary.system.isin(added)
    if "all" in added:
        is_added |= summary.system != "upper-bound"  # That would flatten the others.
    usual = summary[(summary.k != NO_K) | (summary.system == "frequent")]
    return summary[summary.system.isin(_looks(usual, results)) | is_added]


def figure1(results: Results, precision: str, added: Sequence[str] = ()) -> Drawn:
    """Draw quality against k."""
    rows, metrics = _in_figure1(results, added), (precision, "recall", results.f1)
    ks, shown = sorted(set(rows.k) - {NO_K}), list(rows.system.unique())
    span = [ks[0] - 1, ks[0] + 1] if len(ks) == 1 else [ks[0], ks[-1]] if ks else [0, 1]
    levels = list(rows.system[rows.k == NO_K])
    figure, axes = panels(3, 3.4 if len(levels) > 3 else 2.75)
    for panel, metric in zip(axes, metrics):
        for system in shown:
            own, style = rows[rows.system == system], look(system, results.label(system), shown)
            if system in levels:
                _level(panel, span, own.iloc[0], metric, as_level(style, levels.index(system)))
            else:
                _band(panel, own.k, own, metric, style)
        panel.set_title(_TITLES[metric])
        panel.set_xlabel("Dimension k" if ks else "No system here has a dimension k")
        if len(ks) <= 8:
            panel.set_xticks(ks, map(str, ks), fontsize=8)
    columns = ["system", "k", *(name + end for name in metrics for end in ("", "_se"))]
    return _finish(figure, results), rows[columns]


def systems(results: Results) -> Drawn:
    """Draw each system at its best k, with 95% intervals, from the highest ROC-AUC down."""
    metrics, rows = ("roc_auc", POOLED_AP), results.best
    rows = rows[rows.system != "upper-bound"].sort_values("roc_auc", ascending=False, kind="stable")
    table, factor = rows[["system", "k"]].copy(), stdtrit(results.about.units - 1, 0.975)
    for metric in metrics:
        table[metric], margin = rows[metric], factor * rows[f"{metric}_se"]
        table[f"{metric}_low"], table[f"{metric}_high"] = (
            (rows[metric] + sign * margin).clip(0, 1) for sign in (-1, 1)
        )
    shown = table[table.system.isin(_looks(table, results))] if len(table) > _MOST_ROWS else table
    places, is_tagger = np.arange(len(shown)), shown.system.isin(results.about.audio_systems)
    labels = [typeset_label(results.label(name), _MOST_LETTERS) for name in shown.system]
    lines = 1 + max(label.count("\n") for label in labels)
    figure, axes = panels(2, 0.9 + (0.06 + 0.14 * lines) * len(shown))
    for panel, metric in zip(axes, metrics):
        panel.hlines(places, shown[f"{metric}_low"], shown[f"{metric}_high"], "#222222", lw=1)
        faces = np.where(is_tagger, "#222222", "white")
        panel.scatter(shown[metric], places, 18, faces, edgecolors="#222222", lw=0.8, zorder=3)
        panel.set(title=_TITLES[metric], ylim=(len(shown) - 0.5, -0.5))
        panel.set_yticks(places, [""] * len(shown))
        panel.grid(True)
        panel.set_axisbelow(True)
    for panel in axes:
        if panel.get_subplotspec().is_first_col():
            panel.set_yticks(places, labels, parse_math=True)
    bars = "Bars are 95% intervals" if results.about.units > 1 else "One artist gives no intervals"
    figure.supxlabel(
        f"{bars}. Hollow marks are controls, which use no audio.", fontsize=8.5, wrap=True
    )
    return _with_title(figure, results), table


def rare_tags(results: Results) -> Drawn:
    table = by_examples(results.best_tags)
    shown = table[table.system != "upper-bound"]  # It would flatten the others.
    bands = table.groupby("examples", observed=True).tags.max()
    figure, axes = panels(2, 3.1)
    for panel, metric in zip(axes, ("roc_auc", "average_precision")):
        for system, style in _looks(shown, results).items():
            own = shown[shown.system == system]
            _band(panel, bands.index.get_indexer(own.examples), own, metric, style)
        panel.set_xticks(range(len(bands)), [f"{band}\n({tags})" for band, tags in bands.items()])
        panel.set_xlabel("Training examples of the tag (number of tags)")
    return _finish(figure, results), table


def _reliability_table(results: Results) -> pd.DataFrame:
    folds = results.at_best_k(results.folds)
    briers = folds.groupby("system")[["brier", "brier_prior"]].mean()
    return results.at_best_k(results.reliability).join(briers, on="system")


def reliability(results: Results) -> Drawn:
    table = _reliability_table(results)
    figure, (panel,) = panels(1, 3.2)
    lines = panel.plot([0, 1], [0, 1], ":", color="#555555", label="Perfect calibration")
    for system, style in _looks(table, results).items():
        own = table[table.system == system]
        error = np.sqrt(own.observed * (1 - own.observed) / own.pairs)
        style["label"] += f" (Brier {own.brier.iloc[0]:.4f})"
        lines.append(panel.errorbar(own.predicted, own.observed, error, elinewidth=0.6, **style))
    prior = table.brier_prior.iloc[0]
    lines += panel.plot([], [], " ", label=f"The tag prior has Brier {prior:.4f}")
    panel.set(
        xlabel="Predicted probability", ylabel="Share that is true", xlim=(0, 1), ylim=(0, 1.02)
    )
    legend = panel.legend(
        lines,
        [line.get_label() for line in lines],
        loc="center left",
        bbox_to_anchor=(1.02, 0.5),
        title="Synthetic demo" if results.about.preset == "demo" else None,
    )
    typeset_legend(legend, _MOST_LETTERS)
    return figure, table


def no_probabilities(results: Results) -> Drawn:
    """In place of `reliability`, when a plug-in's annotator turns out to give none."""
    figure, (panel,) = panels(1, 1)
    panel.text(0.5, 0.5, "No system in this run gives probabilities.", ha="center")
    panel.set_axis_off()
    return figure, _reliability_table(results)


def _in_order(values: pd.Series) -> list[str]:
    """Numbers from the least up, and other values as they were written."""
    texts = values.drop_duplicates()
    numbers = pd.to_numeric(texts, errors="coerce")
    return list(texts if numbers.isna().any() else texts[numbers.sort_values().index])


def sweep(results: Results, swept: Sweep) -> Drawn:
    """Each fold's mean over k, so that no choice of k favours a value.

    The first setting is on the axis, and each value of the others has a line.
    """
    first, *others = settings = swept.settings
    points = pd.DataFrame(list(swept.points.values()), list(swept.points), settings)
    later = [metric for metric in (POOLED_AP, results.f1) if metric not in _SWEPT]

    def by_point(table: pd.DataFrame, *test_set: str) -> pd.DataFrame:
        rows = points.join(table.set_index("system")[[*test_set, *_SWEPT, *later]])
        return rows.groupby([*settings, *test_set], sort=False).mean().reset_index()

    folds = by_point(results.folds, "repeat", "fold")
    resamples = None if results.bootstrap is None else by_point(results.bootstrap, "test_set")
    means = folds.groupby(settings, sort=False).mean()
    columns = (  # Programs may read the file by position, so the newer metrics come last.
        means[metrics].join(standard_errors(folds, settings, metrics, resamples))
        for metrics in (_SWEPT, later)
    )
    table = pd.concat(columns, axis=1).reset_index()
    ticks = _in_order(points[first])
    table = table.sort_values(first, key=lambda values: values.map(ticks.index), kind="stable")
    label = swept.label + (", mean over k" if set(swept.points) & {*results.with_several_k} else "")
    names = [
        ", ".join([label, *(f"{name} {row[name]}" for name in others)])
        for _, row in table.iterrows()
    ]
    lines = table.groupby(pd.Series(names, table.index), sort=False)
    figure, axes = panels(3)
    for panel, metric in zip(axes, results.headline):
        for name, own in lines:
            style = look(name, name, list(lines.groups))
            _band(panel, own[first].map(ticks.index), own, metric, style)
        slant = {"rotation": 35, "ha": "right"} if len("".join(ticks)) > 24 else {}
        texts = [_UNSET.get(first, tick) if tick == "null" else tick for tick in ticks]
        panel.set_xticks(range(len(ticks)), texts, **slant)
        panel.set_xlabel("λ" if first == "lambda" else first)
    return _finish(figure, results), table


def draw(results: Results, settings: Settings) -> dict[str, Drawn]:
    """Every figure that these results have, by the name of its files."""
    drawn = {
        "figure1": figure1(results, settings.figure_precision, settings.figure_systems),
        "systems": systems(results),
        "rare_tags": rare_tags(results),
    }
    if not results.reliability.empty:
        drawn["reliability"] = reliability(results)
    return drawn | {swept.file: sweep(results, swept) for swept in results.about.sweeps}
