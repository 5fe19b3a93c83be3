"""Tables 1 and 2, as data, Markdown and LaTeX."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smlentf.experiment.results import Results
from smlentf.experiment.scores import NO_K
from smlentf.experiment.summary import best_rows
from smlentf.systems.system import label

_HEADINGS = {
    "precision": "Precision",
    "precision_predicted": "Precision (predicted)",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "average_precision": "AP",
    "track_precision": "Track precision",
    "published_precision": "Published precision",
    "published_recall": "Published recall",
    "published_f1": "Published F1",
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
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame
    caption: str

    @property
    def _metrics(self) -> list[str]:
        return [name for name in _HEADINGS if name in self.data]

    @property
    def headings(self) -> list[str]:
        return ["System", "k", *(_HEADINGS[name] for name in self._metrics)]

    @property
    def rows(self) -> list[list[str]]:
        def cell(row: pd.Series, name: str) -> str:
            error = row.get(f"{name}_se", np.nan)
            value = f"{row[name]:.4f}" if name == "published_f1" else f"{row[name]:.3f}"
            return (
                ""
                if np.isnan(row[name])
                else value
                if np.isnan(error)
                else f"{value} ({error:.3f})"
            )

        return [
            [label(row.system), str(row.k or ""), *(cell(row, name) for name in self._metrics)]
            for _, row in self.data.iterrows()
        ]

    def markdown(self) -> str:
        lines = [self.headings, [":--", *["--:"] * (len(self.headings) - 1)], *self.rows]
        grid = "".join(f"| {' | '.join(map(markdown_text, line))} |\n" for line in lines)
        return f"{grid}\n{markdown_text(self.caption)}\n"

    def latex(self) -> str:
        head, *body = (
            " & ".join(map(latex_text, line)) + r" \\" for line in [self.headings, *self.rows]
        )
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}",
            r"\centering",
            r"\resizebox{\textwidth}{!}{\begin{tabular}{l" + "r" * (len(self.headings) - 1) + "}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            rf"\caption{{{latex_text(self.caption)}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def _table(results: Results, rows: pd.DataFrame, published: pd.DataFrame, subject: str) -> Table:
    about = results.about
    spread = (
        f"means over {about.folds} folds, with standard errors" if about.folds > 1 else "one split"
    )
    caption = (
        f"{subject} on {about.name} ({about.tracks} tracks, {about.tags} tags, "
        f"{about.tags_per_track} predicted a track): {spread}. "
        "Precision gives a tag that is never predicted its training frequency; "
        "Precision (predicted) leaves it out."
    )
    if (rows.k != NO_K).any():
        caption += (
            " Each k was chosen by F1 on the test folds, as in the paper, which flatters those "
            "rows."
        )
    if about.preset == "cal500":
        order = list(dict.fromkeys([*rows.system, *published.system]))
        rows = rows.merge(published, how="outer").set_index("system").loc[order].reset_index()
        rows = rows.assign(
            k=rows.k.fillna(NO_K).astype(int), published_k=rows.published_k.replace(NO_K, np.nan)
        )
        caption += (
            " Published figures are as printed by Panagakis, Kotropoulos and Arce (2010), not "
            "computed here. Theirs for SMLENTF and MLE "
            "are at k = 150, and by their text are Precision (predicted); "
            "those that they quote for other systems are Precision."
        )
    return Table(rows, caption)


def table1(results: Results) -> Table:
    return _table(
        results, best_rows(results.summary), _PUBLISHED.drop(columns="published_f1"), "Every system"
    )


def table2(results: Results) -> Table:
    rows = best_rows(results.summary)
    rows = rows[(rows.k != NO_K) | (rows.system == "frequent")].filter(
        regex="^(system|k|precision|recall|f1)"
    )
    return _table(
        results,
        rows,
        _PUBLISHED[_PUBLISHED.published_k != NO_K],
        "The best dimension of each embedding",
    )
