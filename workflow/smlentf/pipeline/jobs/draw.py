"""Figures, tables and the verdict, from the stored metrics alone."""

from collections.abc import Iterable
from pathlib import Path

from smlentf.core.settings import Settings
from smlentf.experiment.results import Results, write_table
from smlentf.io.files import write_text
from smlentf.report import figures, tables
from smlentf.report.style import save
from smlentf.report.verdict import verdict

_OPTIONAL = ("reliability.*", "lambda_sweep.*", "variants.*", "sweeps/*")


def _remove_outdated(folder: Path, drawn: Iterable[str]) -> None:
    """What an earlier run drew for systems that are no longer among the results."""
    kept = {folder / name for name in drawn}
    for pattern in _OPTIONAL:
        for path in folder.glob(pattern):
            is_ours = path.suffix in (".csv", ".pdf", ".png", ".md", ".tex")
            if is_ours and path.with_suffix("") not in kept:
                path.unlink()


def run(*, settings: Settings, names: list[str] | None = None) -> None:
    """`names` are the figures and tables that the rule has declared."""
    folder = settings.results_folder
    results = Results.load(folder, settings.collection_name)
    drawn = figures.draw(results, settings.figure_precision)
    typeset = tables.make(results, settings)
    if "reliability" in (names or ()) and "reliability" not in drawn:
        drawn["reliability"] = figures.no_probabilities(results)
    for name, (figure, data) in drawn.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_table(folder / f"{name}.csv", data)
        for suffix in ("pdf", "png"):
            save(figure, folder / f"{name}.{suffix}")
    for table in typeset:
        table.save(folder)
    write_text(folder / "verdict.txt", "".join(f"{line}\n" for line in verdict(results)))
    _remove_outdated(folder, [*drawn, *(table.name for table in typeset)])
