"""Turn every system's scores into metrics by fold and by tag, and tables made from them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from smlentf.core.settings import Settings
from smlentf.experiment.about import About, AboutCollection
from smlentf.experiment.judging import Judging, Repeats, judge
from smlentf.experiment.results import Results, write_table
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import Suggestion, suggest
from smlentf.io.tables.escaping import write_csv
from smlentf.systems import registry
from smlentf.systems.parts import Annotator


def _load(paths: list[Path], folds_per_repeat: int) -> Repeats:
    repeats: Repeats = defaultdict(dict)
    for number, path in enumerate(paths):
        if (fold := FoldScores.load(path)).tracks:
            repeats[number // folds_per_repeat][number] = fold
    return repeats


def _judging(ranking: str, tags_per_track: int, annotator: str, f1: str) -> Judging:
    """Look up how an annotator ranks tags. Outside predictions have none, and rank as they are."""
    entry = registry.find("annotator", annotator) if annotator else None
    return Judging(ranking, tags_per_track, (entry.item if entry else Annotator).both_rankings, f1)


def evaluate(
    scores: list[Path],
    about: AboutCollection,
    judging: dict[str, tuple[str, int, str]],
    facts: dict[str, Any],
    settings: Settings,
) -> None:
    """Judge each system by its ranking, number of tags and annotator. `facts` go into About."""
    folder, folds_per_repeat = settings.results_folder, facts["folds_per_repeat"]
    paths: dict[str, list[Path]] = defaultdict(list)
    for path in scores:
        paths[path.parent.name].append(path)
    judged = [
        tables
        for system, own in paths.items()
        for tables in judge(
            system, _load(own, folds_per_repeat), _judging(*judging[system], settings.f1)
        )
    ]
    counts = {name: top for name, (_, top, _) in judging.items() if top != settings.tags_per_track}
    fields = {**msgspec.to_builtins(about), **facts, "own_counts": counts, "f1": settings.f1}
    fields |= settings.pick("ranking", "tags_per_track", "repeats")
    caveats = (FoldScores.load(paths[name][0]).caveat for name in facts["outside"])
    fields["caveats"] = list(filter(None, caveats))
    by_fold, by_tag, by_bin = (pd.concat(tables, ignore_index=True) for tables in zip(*judged))
    results = Results(by_fold, by_tag, by_bin, msgspec.convert(fields, About), settings.f1)
    results.save(folder)
    write_table(f"{folder}/summary.csv", results.summary)
    write_table(f"{folder}/comparisons.csv", results.comparisons)
    write_table(f"{folder}/tags.csv", results.best_tags)
    best, rows = results.leaders.head(1), []
    for system, k in zip(best.system, best.k):
        first_repeat = _load(paths[system][:folds_per_repeat], folds_per_repeat)[0]
        rows += suggest(list(first_repeat.values()), k)
    write_csv(f"{folder}/suggestions.csv", [Suggestion._fields, *rows])
