"""report.html: one file that opens offline."""

import base64
import io
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from smlentf import __version__
from smlentf.core.settings import Settings
from smlentf.experiment.metrics import HEADINGS
from smlentf.experiment.results import Results
from smlentf.report import figures, tables
from smlentf.report.mathematics import SystemLabel, pieces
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


def _as_url(picture: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture).decode()


def _formula(text: str) -> bytes:
    """Draw a formula. Matplotlib's date is removed, so that a report is the same on any day."""
    image = io.BytesIO()
    math_to_image(text, image, FontProperties(size=12), format="svg")
    return re.sub(rb"<dc:date>.*?</dc:date>", b"", image.getvalue())


def render(
    results: Results,
    settings: Settings,
    shown_settings: Mapping[str, object],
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
        "url": lambda figure: _as_url(svg(figure)),
        "label": lambda system: SystemLabel(results.label(system)),
        "pieces": pieces,
        "formula": lambda text: _as_url(_formula(text)),
        "number": lambda value: "" if value != value else f"{value:.2f}",
    }
    systems = list(results.leaders.system[:_MOST_COLUMNS]) or ["frequent"]
    drawn = figures.draw(results, settings)
    by_system = results.best_tags.set_index(["system", "tag"])
    return environment.get_template("report.html").render(
        about=results.about,
        verdict=verdict(results),
        figures={name: figure for name, (figure, _) in drawn.items()},
        precision=HEADINGS[settings.figure_precision],
        tables=[*tables.make(results, settings), tables.costs(results, costs)],
        systems=systems,
        tags=by_system.loc[systems[0]]
        .sort_values("tracks", ascending=False, kind="stable")
        .reset_index()
        .to_dict("records"),
        areas=by_system.roc_auc.to_dict(),
        one_class=results.folds.query("system == 'frequent'").tags_with_one_class.mean(),
        learned=learned,
        examples=examples,
        settings=shown_settings,
        versions={
            "smlentf": __version__,
            "Python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
    )
