"""What the tables of a run hold."""

import csv
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from smlentf.core.settings import Settings
from smlentf.experiment.metrics import ADDED_METRICS, HEADINGS, POOLED_AP, THRESHOLD_F1
from smlentf.experiment.report.mathematics import SystemLabel
from smlentf.experiment.report.typeset import Table
from smlentf.experiment.results import Results
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import at_chosen_k, between

_COSTS = {
    "features_seconds": "Features",
    "graph_seconds": "Graphs",
    "embedding_seconds": "Embeddings",
    "annotation_seconds": "Annotation",
    "total_seconds": "Total",
    "jobs": "Jobs",
    "peak_megabytes": "Peak MB",
}
# As printed in Tables 1 and 2 of Panagakis, Kotropoulos and Arce (2010), for CAL500.
_PUBLISHED = pd.DataFrame(
    [
        ("smlentf", 150, 0.371, 0.003, 0.165, 0.002, 0.2291),
        ("mle", 150, 0.346, 0.004, 0.154, 0.002, 0.2128),
        ("cba", NO_K, 0.286, 0.005, 0.162, 0.004, np.nan),
        ("mixhier", NO_K, 0.265, 0.007, 0.158, 0.006, np.nan),
        ("autotag", NO_K, 0.281, np.nan, 0.131, np.nan, np.nan),
        ("human", NO_K, 0.296, 0.008, 0.145, 0.003, np.nan),
        ("random", NO_K, 0.144, 0.004, 0.064, 0.002, np.nan),
        ("upper-bound", NO_K, 0.712, 0.007, 0.375, 0.006, np.nan),
    ],
    columns=[
        "system",
        *(
            f"published_{name}"
            for name in ("k", "precision", "precision_se", "recall", "recall_se", "f1")
        ),
    ],
)
_NOTES = {
    "precision": "Precision gives a tag that is never predicted its training frequency.",
    "precision_present": "Precision (present) leaves out the tags that no test track has.",
    "precision_predicted": "Precision (predicted) leaves out the tags that are never predicted.",
    "average_precision": "AP is the mean over folds, so it depends on their size.",
    THRESHOLD_F1: "F1 (thresholds) is the mean of each tag's F1, at a threshold that was chosen "
    "for it on the validation tracks.",
    POOLED_AP: "Pooled AP is the average precision over all test tracks together.",
}


class _Line(NamedTuple):
    """Holds one printed row of a table of quality."""

    texts: list[str]
    values: pd.Series  # With `system`, `k`, and some metrics and their errors.
    is_published: bool = False
    is_flattered: bool = False  # Whether a fairer row of the same system follows it.


def shown_metrics(settings: Settings) -> list[str]:
    """Return the metrics that the printed tables have. The CSV files have them all."""
    precision = settings.figure_precision
    usual = precision, "recall", settings.f1, "roc_auc", POOLED_AP
    return list(dict.fromkeys(settings.table_columns or usual))


def _label(results: Results, system: str, suffix: str = "") -> str:
    return SystemLabel(results.label(system) + suffix)


def _setting(results: Results) -> str:
    about = results.about
    own = [f"{results.label(name)} {count}" for name, count in about.own_counts.items()]
    counts = "; ".join([f"{about.tags_per_track} predicted a track", *own])
    return f"on {about.name} ({about.tracks} tracks, {about.tags} tags, {counts})"


def _cell(line: _Line, metric: str) -> str:
    value, error = (line.values.get(name, np.nan) for name in (metric, f"{metric}_se"))
    if np.isnan(value):
        return ""
    text = f"{value:.4f}" if line.is_published and metric.startswith("f1") else f"{value:.3f}"
    return text if np.isnan(error) else f"{text} ({error:.3f})"


def _published_rows(published: pd.DataFrame) -> list[pd.Series]:
    """Return the paper's figures under each reading of precision, since its own is not known."""
    rows = published.rename(columns=lambda name: name.removeprefix("published_"))
    for name in rows.filter(regex="^(precision|f1)"):
        metric, _, error = name.partition("_")
        for reading in ("present", "predicted"):
            rows["_".join(filter(None, (metric, reading, error)))] = rows[name]
    return [row for _, row in rows.iterrows()]


def _data(results: Results, rows: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Return the content of a table's CSV file."""
    if results.about.preset == "cal500":
        order = list(dict.fromkeys([*rows.system, *published.system]))
        rows = rows.merge(published, how="outer").set_index("system").loc[order].reset_index()
        rows = rows.assign(
            k=rows.k.fillna(NO_K).astype(int), published_k=rows.published_k.replace(NO_K, np.nan)
        )
    # Programs may read these files by position, so newer columns come last.
    added = [
        column for column in rows if column.removesuffix("_se") in (*ADDED_METRICS, THRESHOLD_F1)
    ]
    return rows[[*rows.columns.drop(added), *added]]


def _best_cells(
    lines: Sequence[_Line], metrics: Sequence[str], taggers: Sequence[str]
) -> set[tuple[int, int]]:
    """Return the places of each metric's highest value as printed, if any system is behind it."""
    best = set()
    for column, metric in enumerate(metrics):
        values = {
            row: float(_cell(line, metric).split()[0])
            for row, line in enumerate(lines)
            if _cell(line, metric)
            and line.values.system in taggers
            and not (line.is_published or line.is_flattered)
        }
        if len(set(values.values())) > 1:
            top = max(values.values())
            best |= {(row, column) for row, value in values.items() if value == top}
    return best


def _quality(
    results: Results,
    name: str,
    data: pd.DataFrame,
    headings: list[str],
    lines: list[_Line],
    metrics: Sequence[str],
    subject: str,
    note: str,
) -> Table:
    about = results.about
    spread = f"means over {about.design}, with standard errors"
    if about.folds == 1:
        spread = about.design + (
            f", with standard errors {about.spread}" if about.units > 1 else ""
        )
    best = _best_cells(lines, metrics, about.audio_systems)
    sentences = [
        f"{subject} {_setting(results)}: {spread}.",
        "The best value is in bold." if best else "",
        *(_NOTES[metric] for metric in metrics if metric in _NOTES),
        note,
        *about.caveats,
    ]
    if published := [row for row, line in enumerate(lines) if line.is_published]:
        sentences.append(
            "Published figures are as printed by Panagakis, Kotropoulos and Arce (2010), not "
            "computed here. They do not say enough to tell which convention their precision has."
        )
    cells = [
        [*line.texts, str(line.values.k or ""), *(_cell(line, metric) for metric in metrics)]
        for line in lines
    ]
    return Table(
        name,
        data,
        [*headings, "k", *(HEADINGS[metric] for metric in metrics)],
        cells,
        " ".join(filter(None, sentences)),
        about.name,
        len(headings),
        {(row, len(headings) + 1 + column) for row, column in best},
        published,
    )


def table1(results: Results, metrics: Sequence[str]) -> Table:
    rows, published = results.best, _PUBLISHED.drop(columns="published_f1")
    lines = [_Line([_label(results, row.system)], row) for _, row in rows.iterrows()]
    if results.about.preset == "cal500":
        lines += [
            _Line([_label(results, row.system, ", published")], row, True)
            for row in _published_rows(published)
        ]
    note = (
        "Each k was chosen by F1 on the test folds, as in the paper, so those rows look better "
        "than they are."
    )
    data, note = _data(results, rows, published), note if results.with_several_k else ""
    return _quality(results, "table1", data, ["System"], lines, metrics, "Every system", note)


def table2(results: Results, metrics: Sequence[str]) -> Table:
    """Show each embedding at its best k, and at the k that was chosen without the test tracks."""
    rows, chosen = results.best, at_chosen_k(results.folds, results.bootstrap)
    rows = rows[(rows.k != NO_K) | rows.system.isin(["deaf", "frequent"])]
    published, lines = _PUBLISHED[_PUBLISHED.published_k != NO_K], []
    for _, row in rows.iterrows():
        label, has_choice = _label(results, row.system), row.system in results.with_several_k
        lines.append(
            _Line(
                [label, "test" if has_choice else ""],
                row,
                is_flattered=row.system in set(chosen.system),
            )
        )
        for _, fair in chosen[chosen.system == row.system].iterrows():
            lines.append(_Line([label, "training"], fair))
    if results.about.preset == "cal500":
        lines += [
            _Line([_label(results, row.system, ", published"), "test"], row, True)
            for row in _published_rows(published)
        ]
    per_word = "^(system|k|precision(?!_at)|recall|f1)"
    added = chosen.filter(regex=f"{per_word}|^roc_auc").set_index("system").add_prefix("chosen_")
    data = _data(results, rows.filter(regex=per_word), published).join(added, on="system")
    note = (
        "Choosing k by F1 on the test folds, as the paper does, makes a system look better than "
        "it is, so those rows are never bold. In a training row, each fold chose the k that "
        "ranked some training or validation tracks best, and the commonest choice is shown."
    )
    shown = [metric for metric in metrics if metric != POOLED_AP] or metrics
    headings, subject = ["System", "k from"], "The best dimension of each embedding"
    return _quality(
        results, "table2", data, headings, lines, shown, subject, note if len(chosen) else ""
    )


def with_interval(row: pd.Series) -> str:
    """Format a row of the comparisons as its difference and the half-width of its interval."""
    if np.isnan(row.difference):
        return ""
    margin = "" if np.isnan(row.low) else f" ± {row.high - row.difference:.3f}"
    return f"{row.difference:+z.3f}{margin}"


def variants(results: Results) -> Table | None:
    """Each variant minus the system that it changes, where both were run."""
    if not results.about.bases:
        return None
    pairs = {pair: between(results.comparisons, *pair) for pair in results.about.bases.items()}
    cells = [
        [
            *(_label(results, name) for name in pair),
            *(with_interval(rows.loc[metric]) for metric in results.headline),
        ]
        for pair, rows in pairs.items()
        if not rows.empty
    ]
    data = pd.concat(pairs.values()).reset_index()[results.comparisons.columns]
    method = (
        results.about.spread if results.about.test_artists else "that allow for the shared data"
    )
    caption = (
        f"Each variant minus the system that it changes, {_setting(results)}: paired differences "
        f"over {results.about.design}, with 95% intervals {method}. Where "
        "both have a dimension k, it is the mean over the values that they share."
    )
    if len(cells) > 5:
        caption += " Even with no real difference, one interval in twenty excludes zero by chance."
    if alone := [results.label(one) for (one, _), rows in pairs.items() if rows.empty]:
        caption += f" The base of {', '.join(alone)} is not in `systems`, so it has no row."
    headings = ["Variant", "Against", *(HEADINGS[metric] for metric in results.headline)]
    return Table("variants", data, headings, cells, caption, results.about.name, text_columns=2)


def costs(results: Results, data: pd.DataFrame) -> Table:
    cells = [
        [_label(results, row.system), *(f"{row[name]:.0f}".replace("nan", "") for name in _COSTS)]
        for _, row in data.iterrows()
    ]
    caption = (
        f"The cost of each system {_setting(results)}: elapsed seconds, summed over the jobs "
        f"of {results.about.design} and every k, start-up included. A job that systems share "
        "counts for each. Features that were already in the store cost next to nothing. Memory is "
        "sampled, which misses the peak of a job of under a second."
    )
    return Table("costs", data, ["System", *_COSTS.values()], cells, caption, results.about.name)


def make(results: Results, settings: Settings) -> list[Table]:
    metrics = shown_metrics(settings)
    if THRESHOLD_F1 in results.summary and not settings.table_columns:
        metrics.append(THRESHOLD_F1)
    found = table1(results, metrics), table2(results, metrics), variants(results)
    return list(filter(None, found))


def _measured(path: Path) -> tuple[float, float]:
    """Seconds and megabytes. A job that ends before its first sample has no figure for memory."""
    with path.open(newline="") as file:
        row = next(csv.DictReader(file, delimiter="\t"), {})
    seconds, megabytes = pd.to_numeric([row.get("s"), row.get("max_rss")], errors="coerce")
    return seconds, megabytes


def costs_by_stage(stages: dict[str, dict[str, list[str]]], benchmarks: list[Path]) -> pd.DataFrame:
    """Add up the costs. `stages` has patterns for the jobs of each system and stage."""
    jobs = pd.DataFrame(
        map(_measured, benchmarks),
        ["/".join(path.with_suffix("").parts[-3:]) for path in benchmarks],
        ["seconds", "megabytes"],
    )
    rows = []
    for system, patterns_of in stages.items():
        by_stage = {
            stage: jobs[[any(fnmatchcase(job, each) for each in patterns) for job in jobs.index]]
            for stage, patterns in patterns_of.items()
        }
        own = pd.concat(by_stage.values())
        rows.append(
            {
                "system": system,
                **{f"{stage}_seconds": each.seconds.sum() for stage, each in by_stage.items()},
                "total_seconds": own.seconds.sum(),
                "jobs": len(own),
                "peak_megabytes": own.megabytes.max(),
            }
        )
    return pd.DataFrame(rows).round(2)
