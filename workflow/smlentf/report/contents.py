"""Collect what the HTML report shows beyond the metrics."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smlentf.core.arrays import State
from smlentf.core.ranking import best_first
from smlentf.core.settings import Settings
from smlentf.experiment.results import Results
from smlentf.experiment.scores import FoldScores
from smlentf.library.library import load_collection
from smlentf.report import learned, style
from smlentf.report.page import Example, Learned, render
from smlentf.systems.builtin.features import Modulations
from smlentf.systems.configure import declared
from smlentf.systems.variants import system_named, variants_of

_EXAMPLES = 3


def _examples(
    results: Results, settings: Settings, best_k: dict[str, int], scores: list[Path]
) -> list[Example]:
    systems = dict.fromkeys(
        [*results.leaders.system[:1], *best_k.keys() & {"smlentf"}] or ["frequent"]
    )
    files = {path.parent.name: path for path in scores}
    folds = {system: FoldScores.load(files[system]) for system in systems}
    first = next(iter(folds.values()))
    tracks = {track.id: track for track in load_collection(settings).tracks}
    names, examples = np.array(first.vocabulary, object), []
    for row in np.unique(np.linspace(0, len(first.tracks) - 1, _EXAMPLES).astype(int)):
        track, predicted = tracks[first.tracks[row]], {}
        for system, fold in folds.items():
            order = best_first(fold.by_k[best_k[system]].ranked_by(settings.ranking)[row])
            predicted[system] = list(names[order[: settings.tags_per_track]])
        name = " – ".join(filter(None, (track.artist, track.title or track.id)))
        figure = learned.example(track.path, Modulations.configured(settings))
        examples.append(Example(name, figure, list(names[first.truth[row]]), predicted))
    return examples


def _without_folders(values: dict[str, Any]) -> dict[str, Any]:
    """A report is passed around, so it holds the names of files and not where they are."""

    def name_of(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: name_of(each) for key, each in value.items()}
        return list(map(name_of, value)) if isinstance(value, list) else value and Path(value).name

    known = declared(values.keys() - {"system", "label", "features"})
    paths = {"collection", *(name for name, each in known.items() if each.setting.path)}
    return {name: name_of(value) if name in paths else value for name, value in values.items()}


def _shown_settings(settings: Settings) -> dict[str, Any]:
    values = json.loads(json.dumps(settings.values()))  # With lists for tuples.
    for name in ("results", "tracks_per_job", "path_prefixes"):
        del values[name]
    variants = {name: _without_folders(each) for name, each in values["variants"].items()}
    return _without_folders(values) | {"variants": variants}


def report(
    settings: Settings, scores: list[Path], costs: str, factorized: str, states: dict[int, State]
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
    return render(results, settings, _shown_settings(settings), factorization, examples, spent)
