"""A table as CSV, Markdown and LaTeX."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from smlentf.experiment.results import write_table
from smlentf.io.files import write_text

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


@dataclass(frozen=True)
class Table:
    name: str  # Of its files.
    data: pd.DataFrame
    headings: list[str]
    rows: list[list[str]]
    caption: str
    collection: str  # Part of its LaTeX label, so that one paper can hold several runs' tables.
    text_columns: int = 1

    def markdown(self) -> str:
        numbers = len(self.headings) - self.text_columns
        lines = [self.headings, [":--"] * self.text_columns + ["--:"] * numbers, *self.rows]
        grid = "".join(f"| {' | '.join(map(markdown_text, line))} |\n" for line in lines)
        return f"{grid}\n{markdown_text(self.caption)}\n"

    def latex(self) -> str:
        head, *body = (
            " & ".join(map(latex_text, line)) + r" \\" for line in [self.headings, *self.rows]
        )
        label = "-".join(re.findall("[a-z0-9]+", f"{self.collection} {self.name}".lower()))
        columns = ("l" * self.text_columns).ljust(len(self.headings), "r")
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}. It shrinks to fit, and never grows.",
            r"\begin{table*}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            rf"\caption{{{latex_text(self.caption)}}}",
            rf"\label{{tab:{label}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def save(self, folder: Path) -> None:
        write_table(folder / f"{self.name}.csv", self.data)
        write_text(folder / f"{self.name}.md", self.markdown())
        write_text(folder / f"{self.name}.tex", self.latex())
