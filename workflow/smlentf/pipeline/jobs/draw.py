"""Figures and tables, from the stored metrics alone."""

from pathlib import Path

from smlentf.experiment.results import Results, write_table
from smlentf.io.files import write_text
from smlentf.report import figures, tables
from smlentf.report.style import save


def run() -> None:
    results = Results.load(Path())
    for name, draw in figures.FIGURES.items():
        if drawn := draw(results):
            figure, data = drawn
            write_table(f"{name}.csv", data)
            for suffix in ("pdf", "png"):
                save(figure, Path(f"{name}.{suffix}"))
        else:  # An earlier run with other systems may have drawn it.
            for suffix in ("csv", "pdf", "png"):
                Path(f"{name}.{suffix}").unlink(missing_ok=True)
    for name, table in (("table1", tables.table1(results)), ("table2", tables.table2(results))):
        write_table(f"{name}.csv", table.data)
        write_text(f"{name}.md", table.markdown())
        write_text(f"{name}.tex", table.latex())
