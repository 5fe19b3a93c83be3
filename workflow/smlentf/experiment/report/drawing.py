"""Write a run's figures, tables and verdict, from its stored metrics alone."""

from collections.abc import Iterable
from pathlib import Path

from smlentf.core.files import write_text
from smlentf.core.settings import Settings
from smlentf.experiment.report import figures, style, tables
from smlentf.experiment.report.verdict import verdict
from smlentf.experiment.results import Results, write_table

_OPTIONAL = ("reliability.*", "lambda_sweep.*", "variants.*", "sweeps/*")


def _remove_outdated(folder: Path, drawn: Iterable[str]) -> None:
    """Remove what an earlier run drew for systems that are no longer among the results."""
    kept = {folder / name for name in drawn}
    for pattern in _OPTIONAL:
        for path in folder.glob(pattern):
            is_ours = path.suffix in (".csv", ".pdf", ".png", ".md", ".tex")
            if is_ours and path.with_suffix("") not in kept:
                path.unlink()


def draw_all(settings: Settings, needs_reliability: bool) -> None:
    """Write every file. A plug-in's annotator may give no probabilities for a planned figure."""
    folder, results = settings.results_folder, Results.shown(settings)
    style.use(settings.figure_style)
    drawn, typeset = figures.draw(results, settings), tables.make(results, settings)
    if needs_reliability and "reliability" not in drawn:
        drawn["reliability"] = figures.no_probabilities(results)
    for name, (figure, data) in drawn.items():
        write_table(folder / f"{name}.csv", data)
        for suffix in ("pdf", "png"):
            style.save(figure, folder / f"{name}.{suffix}")
    for table in typeset:
        table.save(folder)
    write_text(folder / "verdict.txt", "".join(f"{line}\n" for line in verdict(results)))
    _remove_outdated(folder, [*drawn, *(table.name for table in typeset)])
