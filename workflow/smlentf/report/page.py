"""report.html: one file that opens offline."""

import base64
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from smlentf import __version__
from smlentf.experiment.metrics import HEADINGS
from smlentf.experiment.results import Results
from smlentf.report import figures, tables
from smlentf.report.style import svg
from smlentf.report.verdict import verdict

_LIBRARIES = ("numpy", "scipy", "numba", "av", "scikit-learn", "librosa", "pandas", "matplotlib")
_MOST_COLUMNS = 12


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
    costs: pd.DataFrame,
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
        "label": results.label,
        "number": lambda value: "" if value != value else f"{value:.2f}",
    }
    systems = list(results.leaders.system[:_MOST_COLUMNS]) or ["frequent"]
    precision = str(settings["figure_precision"])
    drawn = figures.draw(results, precision)
    drawn["figure1"] = figures.figure1(results, precision, all_levels=True)
    by_system = results.best_tags.set_index(["system", "tag"])
    return environment.get_template("report.html").render(
        about=results.about,
        verdict=verdict(results),
        figures={name: figure for name, (figure, _) in drawn.items()},
        precision=HEADINGS[precision],
        tables=[*tables.make(results), tables.costs(results, costs)],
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
