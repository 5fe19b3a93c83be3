"""report.html: one file that opens offline."""

import base64
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from smlentf import __version__
from smlentf.experiment.results import Results
from smlentf.report import figures, tables
from smlentf.report.style import svg
from smlentf.report.verdict import verdict
from smlentf.systems.system import label

_LIBRARIES = ("numpy", "scipy", "numba", "av", "scikit-learn", "librosa", "pandas", "matplotlib")


@dataclass(frozen=True)
class Example:
    name: str
    figure: Figure | None
    true: list[str]
    predicted: dict[str, list[str]]  # By system.


@dataclass(frozen=True)
class Learned:
    """The factorization of the first fold."""

    system: str
    k: int
    convergence: Figure
    factors: Figure


def _data_url(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg(figure)).decode()


def render(
    results: Results,
    settings: Mapping[str, object],
    learned: Learned | None,
    examples: list[Example],
) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "url": _data_url,
        "label": label,
        "number": lambda value: "" if value != value else f"{value:.2f}",
    }
    systems = list(results.leaders.system) or ["frequent"]
    by_system = results.best_tags.set_index(["system", "tag"])
    return environment.get_template("report.html").render(
        about=results.about,
        verdict=verdict(results),
        figures={
            name: drawn[0] for name, draw in figures.FIGURES.items() if (drawn := draw(results))
        },
        tables=[tables.table1(results), tables.table2(results)],
        systems=systems,
        tags=by_system.loc[systems[0]]
        .sort_values("tracks", ascending=False, kind="stable")
        .reset_index()
        .to_dict("records"),
        areas=by_system.roc_auc.to_dict(),
        one_class=results.folds.query("system == 'frequent'").tags_with_one_class.mean(),
        learned=learned,
        examples=examples,
        settings=settings,
        versions={
            "smlentf": __version__,
            "Python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
    )
