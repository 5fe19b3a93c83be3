"""What the tables of a run hold."""

import numpy as np
import pandas as pd

from smlentf.experiment.metrics import ADDED_METRICS, HEADINGS
from smlentf.experiment.results import Results
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import COMPARED, best_rows, between
from smlentf.report.typeset import Table

_HEADINGS = {
    **HEADINGS,
    "published_precision": "Published precision",
    "published_recall": "Published recall",
    "published_f1": "Published F1",
}
_COSTS = {
    "features_seconds": "Features",
    "graph_seconds": "Graphs",
    "embedding_seconds": "Embeddings",
    "annotation_seconds": "Annotation",
    "total_seconds": "Total",
    "jobs": "Jobs",
    "peak_megabytes": "Peak memory (MB)",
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
_CONVENTIONS = (
    "Precision gives a tag that is never predicted its training frequency. Precision (present) "
    "does too, and leaves out the tags that no test track has. Precision (predicted) leaves out "
    "the tags that are never predicted."
)


def _setting(results: Results) -> str:
    about = results.about
    own = [f"{results.label(name)} {count}" for name, count in about.own_counts.items()]
    counts = "; ".join([f"{about.tags_per_track} predicted a track", *own])
    return f"on {about.name} ({about.tracks} tracks, {about.tags} tags, {counts})"


def _cell(row: pd.Series, name: str) -> str:
    if np.isnan(row[name]):
        return ""
    value = f"{row[name]:.4f}" if name == "published_f1" else f"{row[name]:.3f}"
    error = row.get(f"{name}_se", np.nan)
    return value if np.isnan(error) else f"{value} ({error:.3f})"


def _with_published(rows: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    order = list(dict.fromkeys([*rows.system, *published.system]))
    rows = rows.merge(published, how="outer").set_index("system").loc[order].reset_index()
    return rows.assign(
        k=rows.k.fillna(NO_K).astype(int), published_k=rows.published_k.replace(NO_K, np.nan)
    )


def _quality(
    results: Results,
    name: str,
    subject: str,
    rows: pd.DataFrame,
    published: pd.DataFrame,
    hidden: tuple[str, ...] = (),
) -> Table:
    """`hidden` columns are in the CSV file alone."""
    about = results.about
    spread = f"means over {about.design}, with standard errors"
    if about.folds * about.repeats == 1:
        spread = "one split"
    caption = f"{subject} {_setting(results)}: {spread}. {_CONVENTIONS}"
    if rows[rows.k != NO_K].system.isin(results.with_several_k).any():
        caption += (
            " Each k was chosen by F1 on the test folds, as in the paper, which flatters those "
            "rows."
        )
    if about.preset == "cal500":
        rows = _with_published(rows, published)
        caption += (
            " Published figures are as printed by Panagakis, Kotropoulos and Arce (2010), not "
            "computed here. Theirs for SMLENTF and MLE are at k = 150. Their rule for precision "
            "can be read as Precision (present) or as Precision (predicted), and they do not say "
            "enough to tell which."
        )
    # Programs may read these files by position, so newer columns come last.
    added = [column for column in rows if column.removesuffix("_se") in ADDED_METRICS]
    rows = rows[[*rows.columns.drop(added), *added]]
    shown = [metric for metric in _HEADINGS if metric in rows and metric not in hidden]
    cells = [
        [results.label(row.system), str(row.k or ""), *(_cell(row, metric) for metric in shown)]
        for _, row in rows.iterrows()
    ]
    headings = ["System", "k", *(_HEADINGS[metric] for metric in shown)]
    return Table(name, rows, headings, cells, caption, about.name)


def table1(results: Results) -> Table:
    rows, published = best_rows(results.summary), _PUBLISHED.drop(columns="published_f1")
    hidden = ("f1_present", "f1_predicted")  # Table 2 has them.
    return _quality(results, "table1", "Every system", rows, published, hidden)


def table2(results: Results) -> Table:
    rows = best_rows(results.summary)
    rows = rows[(rows.k != NO_K) | (rows.system == "frequent")]
    rows = rows.filter(regex="^(system|k|precision(?!_at)|recall|f1)")
    published = _PUBLISHED[_PUBLISHED.published_k != NO_K]
    return _quality(results, "table2", "The best dimension of each embedding", rows, published)


def with_interval(row: pd.Series) -> str:
    """Of a row of comparisons."""
    if np.isnan(row.difference):
        return ""
    interval = "" if np.isnan(row.low) else f" ({row.low:+z.3f}, {row.high:+z.3f})"
    return f"{row.difference:+z.3f}{interval}"


def variants(results: Results) -> Table | None:
    """Each variant less the system that it changes, where both were run."""
    if not results.about.bases:
        return None
    pairs = {pair: between(results.comparisons, *pair) for pair in results.about.bases.items()}
    cells = [
        [*map(results.label, pair), *(with_interval(rows.loc[metric]) for metric in COMPARED)]
        for pair, rows in pairs.items()
        if not rows.empty
    ]
    data = pd.concat(pairs.values()).reset_index()[results.comparisons.columns]
    caption = (
        f"Each variant less the system that it changes, {_setting(results)}: paired differences "
        f"over {results.about.design}, with 95% intervals that allow for the shared data. Where "
        "both have a dimension k, it is the mean over the values that they share."
    )
    if len(cells) > 5:
        caption += " One interval in twenty misses zero by chance alone."
    if alone := [results.label(one) for (one, _), rows in pairs.items() if rows.empty]:
        caption += f" The base of {', '.join(alone)} is not in `systems`, so it has no row."
    headings = ["Variant", "Against", *(HEADINGS[metric] for metric in COMPARED)]
    return Table("variants", data, headings, cells, caption, results.about.name, text_columns=2)


def costs(results: Results, data: pd.DataFrame) -> Table:
    cells = [
        [results.label(row.system), *(f"{row[name]:.0f}".replace("nan", "") for name in _COSTS)]
        for _, row in data.iterrows()
    ]
    caption = (
        f"The cost of each system {_setting(results)}: seconds of one core, summed over the jobs "
        f"of {results.about.design} and every k, start-up included. A job that systems share "
        "counts for each. Features that were already in the store cost next to nothing. Memory is "
        "sampled, which misses the peak of a job of under a second."
    )
    return Table("costs", data, ["System", *_COSTS.values()], cells, caption, results.about.name)


def make(results: Results) -> list[Table]:
    return list(filter(None, (table1(results), table2(results), variants(results))))
