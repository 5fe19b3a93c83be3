"""Teaching a tag, with answers simulated from the true tags. Fills in docs/tables.md.

    python benchmarks/teaching.py DATA

DATA holds 4q/tracks.csv and emotify/tracks.csv.
"""

import logging
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from catalogues import Music
from pages import fill_in, grid
from smlentf.core.arrays import Array, take
from smlentf.method.annotation import starter, teaching
from smlentf.method.annotation.similarity import fit_space, place
from smlentf.method.holdout import group_folds
from smlentf.method.ranking import roc_auc

_EXAMPLES, _ANSWERS, _FOLDS = 3, 40, 4
_FEWEST_IN_POOL, _FEWEST_TESTED = 10, 3


def _lesson(
    pool: teaching.Pool,
    truth: Array,
    examples: list[int],
    at_random: bool,
    rng: np.random.Generator,
    count: int = _ANSWERS,
    prior: Array | None = None,
) -> tuple[teaching.Fit, int, teaching.CurveEstimate]:
    """Ask as the page does, and return the fit, the number of yeses and the estimate."""
    taken, percentiles = list(examples), []

    def fit(rows: list[int]) -> teaching.Fit:
        return pool.fit(
            [row for row in rows if truth[row]], [row for row in rows if not truth[row]], prior
        )

    for _ in range(count):
        scores = rng.random(len(truth)) if at_random else fit(taken).scores
        explores = len(taken) % teaching.EXPLORE_EVERY == teaching.EXPLORE_EVERY - 1
        chosen = teaching.next_question(scores, taken, rng, explores)
        assert chosen is not None
        percentiles.append(teaching.percentile_of(chosen, scores, taken))
        taken.append(chosen)
    answers = truth[taken[len(examples) :]]
    return (
        fit(taken),
        int(answers.sum()),
        teaching.estimate(np.array(percentiles), answers * 1.0, len(truth) - len(taken)),
    )


def measure(music: Music, repeats: int) -> dict[str, str]:
    labels, rng, found = music.data.labels, np.random.default_rng(0), defaultdict(list)
    fold_of = group_folds(labels.groups, _FOLDS, 0)
    for fold in range(_FOLDS):
        own, others = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        space = fit_space(take(music.views, own))
        pool = teaching.Pool(place(space, take(music.views, own)))
        tested = place(space, take(music.views, others))
        counts = (labels.matrix[rows].sum(axis=0) for rows in (own, others))
        tags = np.flatnonzero((next(counts) >= _FEWEST_IN_POOL) & (next(counts) >= _FEWEST_TESTED))
        for tag in np.repeat(tags, repeats):
            truth = labels.matrix[own, tag]
            examples = rng.choice(np.flatnonzero(truth), _EXAMPLES, replace=False).tolist()
            for name in ("random", "ours"):
                fit, true_tracks, estimate = _lesson(pool, truth, examples, name == "random", rng)
                area = roc_auc(
                    pool.scores_of(tested, fit)[:, None], labels.matrix[others][:, [tag]]
                )[0]
                found[name].append([true_tracks, area])
            found["estimate"].append(estimate.roc_auc)
    (by_chance, area_by_chance), (ours, area), estimated = (
        np.mean(found[name], axis=0) for name in ("random", "ours", "estimate")
    )
    return {
        "Tracks found with the page's questions": f"{ours:.1f}",
        "Tracks found with random questions": f"{by_chance:.1f}",
        "ROC-AUC after the page's questions": f"{area:.3f}",
        "ROC-AUC after random questions": f"{area_by_chance:.3f}",
        "The page's mean estimate of ROC-AUC": f"{estimated:.3f}",
    }


def calm(music: Music, examples: int, answers: int) -> str:
    """Teach Emotify's calmness, from the starter's ranking if the features can give one."""
    labels, rng, areas = music.data.labels, np.random.default_rng(0), []
    truth = labels.matrix[:, music.data.vocabulary.index("emotion: calmness")]
    fold_of, prior = group_folds(labels.groups, _FOLDS, 0), starter.prior("calm", music.views)
    for fold in np.repeat(range(_FOLDS), 10):
        own, space = fold_of != fold, fit_space(take(music.views, fold_of != fold))
        pool = teaching.Pool(place(space, take(music.views, own)))
        first = rng.choice(np.flatnonzero(truth[own]), examples, replace=False).tolist()
        start = None if prior is None else prior[own]
        fit, *_ = _lesson(pool, truth[own], first, False, rng, answers, start)
        scores = pool.scores_of(place(space, take(music.views, ~own)), fit)
        scores += 0 if prior is None else prior[~own]
        areas.append(roc_auc(scores[:, None], truth[~own, None])[0])
    return f"{np.mean(areas):.3f}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        columns = {
            name: measure(Music.read(Path(sys.argv[1], name.lower(), "tracks.csv")), repeats)
            for name, repeats in (("4Q", 1), ("Emotify", 5))
        }
        emotify = Path(sys.argv[1], "emotify/tracks.csv")
        cortical, hybrid = Music.read(emotify), Music.read(emotify, "hybrid")
        of_calm = [
            ["`cortical`, after 3 examples and 40 answers", calm(cortical, _EXAMPLES, _ANSWERS)],
            ["From the starter, after 1 answer", calm(hybrid, 0, 1)],
            ["From the starter, after 10 answers", calm(hybrid, 0, 10)],
            ["From the starter, after 40 answers", calm(hybrid, 0, _ANSWERS)],
        ]
    rows = [[name, *(each[name] for each in columns.values())] for name in columns["4Q"]]
    print(table := grid(["", *columns], rows))
    fill_in({"teaching": table, "calm": grid(["Teaching calm on Emotify", "ROC-AUC"], of_calm)})
