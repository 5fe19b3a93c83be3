"""A table as CSV, Markdown and LaTeX."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from smlentf.core.files import write_text
from smlentf.experiment.report.mathematics import pieces, wrapped
from smlentf.experiment.results import write_table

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
_PAGE_POINTS = 460  # The width of a table across both columns of an article.
_DIGIT_POINTS, _LETTER_POINTS, _GAP_POINTS = 4.5, 5.0, 8  # In \small, on average.
_FEWEST_LETTERS = 14
_MOST_LINES = 36  # They fill a page, with a caption.


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def markdown_text(text: str) -> str:
    marked = (
        piece.replace("|", r"\vert ").replace("<", r"\lt ")
        if is_formula
        else re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", piece)
        for piece, is_formula in pieces(text)
    )
    return " ".join("".join(marked).split())


def _latex_number(cell: str) -> str:
    return cell.replace("-", "$-$").replace("±", r"$\pm$")


def _stacked(lines: list[str]) -> str:
    joined = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{joined}\end{{tabular}}" if lines[1:] else joined


@dataclass(frozen=True)
class Table:
    name: str  # Of its files.
    data: pd.DataFrame
    headings: list[str]
    rows: list[list[str]]
    caption: str
    collection: str  # Part of its LaTeX label, so that one paper can hold several runs' tables.
    text_columns: int = 1
    best: Container[tuple[int, int]] = ()  # The row and the column of each value in bold.
    published: Container[int] = ()  # The rows that were not computed here.

    def _numbers(self, row: int, bold: str, escape: Callable[[str], str]) -> list[str]:
        """Return a row's cells of numbers. `bold` is a format for a value without its error."""
        cells = []
        for column, cell in list(enumerate(self.rows[row]))[self.text_columns :]:
            value, space, error = escape(cell).partition(" ")
            cells.append((bold % value if (row, column) in self.best else value) + space + error)
        return cells

    def marked_rows(self) -> list[list[str]]:
        """Return the cells as Markdown."""
        return [
            [*map(markdown_text, row[: self.text_columns]), *self._numbers(at, "**%s**", str)]
            for at, row in enumerate(self.rows)
        ]

    def markdown(self) -> str:
        numbers = len(self.headings) - self.text_columns
        rule = [":--"] * self.text_columns + ["--:"] * numbers
        lines = [list(map(markdown_text, self.headings)), rule, *self.marked_rows()]
        grid = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"{grid}\n{markdown_text(self.caption)}\n"

    def _letters(self) -> int:
        """Estimate how many letters a column of text may have, if the table is to fit a page."""
        lengths = [max(map(len, column)) for column in zip(self.headings, *self.rows)]
        numbers = _DIGIT_POINTS * sum(lengths[self.text_columns :])
        room = (_PAGE_POINTS - numbers - _GAP_POINTS * len(lengths)) / _LETTER_POINTS
        texts, letters = lengths[: self.text_columns], max(lengths)
        while letters > _FEWEST_LETTERS and sum(min(each, letters) for each in texts) > room:
            letters -= 1
        return letters

    def _latex_pages(self) -> list[list[str]]:
        """Return the rows as LaTeX, in as many lists as they need pages."""
        pages: list[list[str]] = [[]]
        letters, height = self._letters(), 0
        for at, row in enumerate(self.rows):
            texts = [wrapped(cell, letters, latex_text) for cell in row[: self.text_columns]]
            numbers = self._numbers(at, r"\textbf{%s}", _latex_number)
            if (height := height + max(map(len, texts))) > _MOST_LINES:
                pages.append([])
                height = max(map(len, texts))
            pages[-1].append(" & ".join([*map(_stacked, texts), *numbers]) + r" \\")
        return pages

    def latex(self) -> str:
        head = " & ".join(map(latex_text, self.headings)) + r" \\"
        label = "-".join(re.findall("[a-z0-9]+", f"{self.collection} {self.name}".lower()))
        columns = ("l" * self.text_columns).ljust(len(self.headings), "r")
        first = [rf"\caption{{{latex_text(self.caption)}}}", rf"\label{{tab:{label}}}"]
        later = [rf"\caption{{Table~\ref{{tab:{label}}}, continued.}}"]
        lines = [r"% Needs \usepackage{booktabs,graphicx}. It shrinks only if it is too wide."]
        for number, body in enumerate(self._latex_pages()):
            lines += [
                r"\begin{table*}",
                r"\centering\small\setlength{\tabcolsep}{4pt}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{columns}}}",
                *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}}",
                *(later if number else first),
                r"\end{table*}",
            ]
        return "\n".join(lines) + "\n"

    def save(self, folder: Path) -> None:
        write_table(folder / f"{self.name}.csv", self.data)
        write_text(folder / f"{self.name}.md", self.markdown())
        write_text(folder / f"{self.name}.tex", self.latex())
