"""Collect what the HTML report shows beyond the metrics, and write it."""

from pathlib import Path

import numpy as np

from smlentf.core.ranking import best_first
from smlentf.core.settings import Settings
from smlentf.datasets.sources import load_collection
from smlentf.experiment.results import Results
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.summary import best_rows
from smlentf.io.files import write_text
from smlentf.io.npz import load_arrays
from smlentf.report import learned
from smlentf.report.page import Example, Learned, render
from smlentf.systems.builtin.features import Modulations
from smlentf.systems.configure import part_files

_EXAMPLES = 3


def _examples(results: Results, settings: Settings, best_k: dict[str, int]) -> list[Example]:
    systems = dict.fromkeys(
        [*results.leaders.system[:1], *best_k.keys() & {"smlentf"}] or ["frequent"]
    )
    folds = {system: FoldScores.load(Path(f"scores/{system}/fold0.parquet")) for system in systems}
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


def _shown_settings(settings: Settings) -> dict[str, object]:
    """A report is passed around, so it holds the names of files and not where they are."""
    values = settings.values()
    for name in ("results", "tracks_per_job", "path_prefixes"):
        del values[name]
    for name in ("collection", "data_dir", *part_files(settings)):
        values[name] = values[name] and Path(values[name]).name
    return {
        name: list(value) if isinstance(value, tuple) else value for name, value in values.items()
    }


def run(
    *,
    settings: Settings,
    factorized: str,
    dimensions: list[int],
    embeddings: list[Path],
    report: Path,
) -> None:
    results, factorization = Results.load(Path()), None
    best_k = best_rows(results.summary).set_index("system").k.to_dict()
    if embeddings:
        states, k = dict(zip(dimensions, map(load_arrays, embeddings))), best_k[factorized]
        factors = learned.factors(states[k], Modulations.configured(settings))
        factorization = Learned(factorized, k, learned.convergence(states), factors)
    examples = _examples(results, settings, best_k)
    write_text(report, render(results, _shown_settings(settings), factorization, examples))
