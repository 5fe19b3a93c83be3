"""Turn every system's scores into metrics by fold and by tag, and tables made from them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from smlentf.core.arrays import Array, Scores
from smlentf.core.files import digest
from smlentf.core.settings import Settings
from smlentf.experiment.about import About, AboutCollection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.metrics import (
    BOTH_RANKINGS,
    POOLED_AP,
    evaluate_fold,
    pooled_average_precision,
    reliability,
    resample_weights,
    tag_metrics,
    word_metrics,
)
from smlentf.experiment.results import Results, write_table
from smlentf.experiment.scores import NO_K, FoldScores
from smlentf.experiment.suggestions import Suggestion, suggest
from smlentf.library.tables.escaping import write_csv
from smlentf.method.parts import Annotator
from smlentf.systems import registry

Repeats = dict[int, dict[int, FoldScores]]
"""Holds scores by the number of the repeat, and then of the fold."""


class Judging(NamedTuple):
    """Says how a system's scores become predicted tags."""

    ranking: str
    tags_per_track: int
    rankings: Callable[[Scores, Array], tuple[Array, Array]]  # As `Annotator.both_rankings`.
    f1: str = "f1"  # The convention under both rankings.


def _draws(fold: FoldScores, k: int) -> list[Scores]:
    return [fold.by_k[k], *map(Scores, fold.further_draws)]


def _f1_by_ranking(
    fold: FoldScores, k: int, how: Judging, weights: Array | None = None
) -> dict[str, Any]:
    def f1(scores: Array) -> Any:
        top = how.tags_per_track
        return word_metrics(scores, fold.truth, fold.frequency, top, fold.known, weights)[how.f1]

    each = [list(map(f1, how.rankings(draw, fold.frequency))) for draw in _draws(fold, k)]
    return dict(zip(BOTH_RANKINGS, np.mean(each, axis=0)))


def _by_fold(repeats: Repeats, k: int, how: Judging) -> Iterator[dict[str, Any]]:
    for repeat, folds in repeats.items():
        draws = zip(*(_draws(fold, k) for fold in folds.values()))
        each_draw = (
            [replace(fold, by_k={k: s}) for fold, s in zip(folds.values(), d)] for d in draws
        )
        pooled = np.mean([pooled_average_precision(each, k) for each in each_draw], axis=0)
        for (number, fold), pooled_ap in zip(folds.items(), pooled):
            metrics = evaluate_fold(fold, k, how.ranking, how.tags_per_track)
            del metrics[POOLED_AP]
            yield {
                "fold": number,
                **metrics,
                "repeat": repeat,
                "test_set": digest(fold.tracks),
                POOLED_AP: pooled_ap,
                **_f1_by_ranking(fold, k, how),
                "chosen": NO_K != k == fold.chosen_k,
            }


def _by_tag(repeats: Repeats, k: int, how: Judging) -> pd.DataFrame:
    """Pool each repeat on its own, and then average the repeats."""
    each = [
        pd.DataFrame(tag_metrics(list(folds.values()), k, how.ranking, how.tags_per_track))
        for folds in repeats.values()
    ]
    return pd.concat(each).groupby(["tag", "tracks"], sort=False).mean().reset_index()


def _by_resample(repeats: Repeats, k: int, how: Judging, weights: Array) -> Iterator[pd.DataFrame]:
    """Yield each repeat's metrics on the resamples of a split, which are its test sets here."""
    for (fold,) in map(dict.values, repeats.values()):
        metrics = evaluate_fold(fold, k, how.ranking, how.tags_per_track, weights)
        metrics |= _f1_by_ranking(fold, k, how, weights)
        table = pd.DataFrame({"test_set": np.arange(len(weights)), **metrics})
        yield table.assign(chosen=NO_K != k == fold.chosen_k)


def judge(
    system: str, repeats: Repeats, how: Judging, weights: Array | None = None
) -> Iterator[list[pd.DataFrame]]:
    """Yield, for each k, the metrics by fold, by tag, by bin of probability, and by resample."""
    folds = [fold for each in repeats.values() for fold in each.values()]
    for k in folds[0].by_k if folds else ():
        by_bin = pd.DataFrame(reliability(folds, k))
        by_bin["pairs"] = -(-by_bin.pairs // len(repeats))  # Repeats bring no new tracks.
        tables = [pd.DataFrame(_by_fold(repeats, k, how)), _by_tag(repeats, k, how), by_bin]
        if weights is not None:
            tables.append(pd.concat(_by_resample(repeats, k, how, weights)))
        for table in tables:
            table.insert(0, "system", system)
            table.insert(1, "k", k)
        yield tables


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


def _test_artists(data: Dataset) -> list[list[int]]:
    """Return the rows of each artist among a split's test tracks."""
    groups = pd.Series(data.labels.groups[data.split(0)[1]])
    return [rows.tolist() for rows in groups.groupby(groups).indices.values()]


def evaluate(
    scores: list[Path],
    data: Dataset,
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
    artists = _test_artists(data) if folds_per_repeat == 1 else []
    weights = resample_weights(artists, settings.seed) if artists else None
    judged = [
        tables
        for system, own in paths.items()
        for tables in judge(
            system, _load(own, folds_per_repeat), _judging(*judging[system], settings.f1), weights
        )
    ]
    counts = {name: top for name, (_, top, _) in judging.items() if top != settings.tags_per_track}
    fields = {**msgspec.to_builtins(about), **facts, "own_counts": counts, "f1": settings.f1}
    fields |= settings.pick("ranking", "tags_per_track", "repeats") | {"test_artists": len(artists)}
    caveats = (FoldScores.load(paths[name][0]).caveat for name in facts["outside"])
    fields["caveats"] = [*facts["caveats"], *filter(None, caveats)]
    by_fold, by_tag, by_bin, *by_resample = (
        pd.concat(tables, ignore_index=True) for tables in zip(*judged)
    )
    about = msgspec.convert(fields, About)
    results = Results(by_fold, by_tag, by_bin, about, settings.f1, *by_resample)
    results.save(folder)
    write_table(f"{folder}/summary.csv", results.summary)
    write_table(f"{folder}/comparisons.csv", results.comparisons)
    write_table(f"{folder}/tags.csv", results.best_tags)
    best, rows = results.leaders.head(1), []
    for system, k in zip(best.system, best.k):
        first_repeat = _load(paths[system][:folds_per_repeat], folds_per_repeat)[0]
        rows += suggest(list(first_repeat.values()), k)
    write_csv(f"{folder}/suggestions.csv", [Suggestion._fields, *rows])
