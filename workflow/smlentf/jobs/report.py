"""Collect what the HTML report shows beyond the metrics, and write it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from smlentf.annotation.scores import FoldScores
from smlentf.arrays import load_arrays
from smlentf.collection.sources import load_collection
from smlentf.errors import AudioError
from smlentf.evaluation.results import Results
from smlentf.evaluation.summary import best_rows
from smlentf.files import write_text
from smlentf.ranking import best_first, ranked_by
from smlentf.report import learned
from smlentf.report.page import Example, render
from smlentf.steps import Step

_EXAMPLES = 3
_PATHS = ("collection", "data_dir", "precomputed")


def _examples(
    results: Results, settings: dict[str, Any], best_k: dict[str, int], step: Step
) -> list[Example]:
    systems = dict.fromkeys(
        [*results.leaders.system[:1], *best_k.keys() & {"smlentf"}] or ["frequent"]
    )
    folds = {system: FoldScores.load(Path(f"scores/{system}/fold0.parquet")) for system in systems}
    first = next(iter(folds.values()))
    tracks, names = (
        {track.id: track for track in load_collection(settings).tracks},
        np.array(first.vocabulary, object),
    )
    examples = []
    for row in np.unique(np.linspace(0, len(first.tracks) - 1, _EXAMPLES).astype(int)):
        track, figure = tracks[first.tracks[row]], None
        with suppress(AudioError):  # A run on precomputed features may have no audio.
            figure = learned.example(track.path, step)
        predicted = {
            system: list(
                names[
                    best_first(ranked_by(fold.by_k[best_k[system]], settings["ranking"])[row])[
                        : settings["tags_per_track"]
                    ]
                ]
            )
            for system, fold in folds.items()
        }
        name = " – ".join(filter(None, (track.artist, track.title or track.id)))
        examples.append(Example(name, figure, list(names[first.truth[row]]), predicted))
    return examples


def run(
    *,
    settings: dict[str, Any],
    modulations: list[Any],
    factorized: str,
    dimensions: list[int],
    embeddings: list[Path],
    report: Path,
) -> None:
    results, step = Results.load(Path()), Step(*modulations)
    best_k = best_rows(results.summary).set_index("system").k.to_dict()
    shown = {}
    if embeddings:
        states, k = dict(zip(dimensions, map(load_arrays, embeddings))), best_k[factorized]
        shown = {
            "system": factorized,
            "k": k,
            "convergence": learned.convergence(states),
            "factors": learned.factors(states[k], step.settings),
        }
    # A report is passed around, so it holds the names of files and not where they are.
    public = {
        key: Path(value).name if value and key in _PATHS else value
        for key, value in settings.items()
        if key != "path_prefixes"
    }
    write_text(report, render(results, public, shown, _examples(results, settings, best_k, step)))
