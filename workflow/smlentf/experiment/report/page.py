"""Write report.html, one file that opens offline."""

import base64
import io
import json
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from msgspec.structs import replace

from smlentf import __version__
from smlentf.core.arrays import State
from smlentf.core.settings import Settings
from smlentf.experiment.metrics import HEADINGS
from smlentf.experiment.report import figures, learned, style, tables
from smlentf.experiment.report.mathematics import SystemLabel, pieces
from smlentf.experiment.report.style import svg
from smlentf.experiment.report.verdict import verdict
from smlentf.experiment.results import Results
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.transfer import load_compared
from smlentf.method.features.modulations import Modulations
from smlentf.method.ranking import best_first
from smlentf.systems.configure import declared
from smlentf.systems.variants import system_named, variants_of

_LIBRARIES = ("numpy", "scipy", "numba", "av", "scikit-learn", "librosa", "pandas", "matplotlib")
_MOST_COLUMNS = 12
_EXAMPLES = 3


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
    revisions: Mapping[str, str] = {},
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
            **revisions,
        },
    )


def _examples(
    results: Results, settings: Settings, best_k: dict[str, int], scores: list[Path]
) -> list[Example]:
    systems = dict.fromkeys(
        [*results.leaders.system[:1], *best_k.keys() & {"smlentf"}] or ["frequent"]
    )
    files = {path.parent.name: path for path in scores}
    folds = {system: FoldScores.load(files[system]) for system in systems}
    first = next(iter(folds.values()))
    tracks = {track.id: track for track in load_compared(settings).tracks}
    names, examples = np.array(first.vocabulary, object), []
    for row in np.unique(np.linspace(0, len(first.tracks) - 1, _EXAMPLES).astype(int)):
        track, predicted = tracks[first.tracks[row]], {}
        for system, fold in folds.items():
            order = best_first(fold.by_k[best_k[system]].ranked_by(settings.ranking)[row])
            predicted[system] = list(names[order[: settings.tags_per_track]])
        name = " – ".join(filter(None, (track.artist, track.title or track.id)))
        figure = learned.example(
            track.path, Modulations.configured(replace(settings, degradation=None))
        )
        examples.append(Example(name, figure, list(names[first.truth[row]]), predicted))
    return examples


def _without_folders(values: dict[str, Any]) -> dict[str, Any]:
    """A report is passed around, so it holds the names of files and not where they are."""

    def name_of(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: name_of(each) for key, each in value.items()}
        return list(map(name_of, value)) if isinstance(value, list) else value and Path(value).name

    known = declared(values.keys() - {"system", "label", "features"})
    paths = {
        "collection",
        "encoders",
        "trust_remote_code",
        *(name for name, each in known.items() if each.setting.path),
    }
    return {name: name_of(value) if name in paths else value for name, value in values.items()}


def _shown_settings(settings: Settings) -> dict[str, Any]:
    values = json.loads(json.dumps(settings.values()))  # With lists for tuples.
    for name in ("results", "tracks_per_job", "path_prefixes"):
        del values[name]
    variants = {name: _without_folders(each) for name, each in values["variants"].items()}
    return _without_folders(values) | {"variants": variants}


def report(
    settings: Settings,
    scores: list[Path],
    costs: str,
    factorized: str,
    states: dict[int, State],
    revisions: Mapping[str, str],
) -> str:
    """Return report.html. `states` has the first fold's embeddings of the system `factorized`."""
    results, factorization = Results.shown(settings), None
    best_k = results.best.set_index("system").k.to_dict()
    style.use(settings.figure_style)
    if states:
        k, used = best_k[factorized], system_named(factorized, settings, variants_of(settings))
        factors = learned.factors(states[k], Modulations.configured(used.settings))
        factorization = Learned(factorized, k, learned.convergence(states), factors)
    examples = _examples(results, settings, best_k, scores)
    spent = pd.read_csv(costs, converters={"system": str})
    shown = _shown_settings(settings)
    return render(results, settings, shown, factorization, examples, spent, revisions)
