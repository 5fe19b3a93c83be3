"""Put measured tables into the manual, between marks that name them."""

import re
from collections.abc import Mapping
from pathlib import Path

from smlentf.core.files import write_text

TOP = Path(__file__).parents[1]
_MARKED = re.compile(r"<!-- table: (.*?) -->\n.*?<!-- end -->", re.DOTALL)


def grid(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, [":--", *["--:"] * (len(headings) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def fill_in(tables: Mapping[str, str]) -> None:
    def filled(found: re.Match[str]) -> str:
        name = found[1]
        return (
            f"<!-- table: {name} -->\n\n{tables[name]}\n<!-- end -->"
            if name in tables
            else found[0]
        )

    for page in (TOP / "README.md", *TOP.glob("docs/*.md")):
        if (text := _MARKED.sub(filled, page.read_text())) != page.read_text():
            write_text(page, text)
