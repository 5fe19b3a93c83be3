"""A run's findings in a few sentences."""

from itertools import product

import pandas as pd

from smlentf.experiment.metrics import BOTH_RANKINGS, HEADINGS
from smlentf.experiment.results import Results
from smlentf.experiment.summary import between

_ENOUGH_TEST_SETS = 5
_MOST_VARIANTS = 6
_RIVALS = ("cba", "mixhier", "autotag")


def _interval(row: pd.Series) -> str:
    """Format an interval, with a fourth decimal where three would hide its side of zero."""
    digits = 4 if any(0 < abs(end) < 0.0005 for end in (row.low, row.high)) else 3
    return f"95% interval {row.low:+z.{digits}f} to {row.high:+z.{digits}f}"


def _against(results: Results, one: str, other: str) -> str | None:
    rows = between(results.comparisons, one, other)
    if rows.empty:
        return None
    row, artists = rows.loc["roc_auc"], results.about.test_artists
    test_sets, kind = (
        (artists, "test artists") if artists else (results.folds.test_set.nunique(), "folds")
    )
    gap = f"{row.difference:+z.3f} ROC-AUC"
    if row.k == "all" and {one, other} <= set(results.with_several_k):
        gap += " (mean over k)"
    one, other = results.label(one), results.label(other)
    if row.low != row.low:
        return f"{one} against {other}: {gap}; the test tracks are too few for an interval."
    gap += f", {_interval(row)}"
    if row.low > 0 or row.high < 0:
        return f"{one} is {'better' if row.low > 0 else 'worse'} than {other}: {gap}."
    if test_sets < _ENOUGH_TEST_SETS:
        return f"{one} against {other}: {gap}; {test_sets} {kind} are too few to tell."
    return f"{one} is not significantly different from {other}: {gap}."


def _under_both_rankings(results: Results, one: str, other: str) -> str | None:
    """Compare two systems' F1 when both correct for the tags' frequency, and when neither does."""
    rows = between(results.comparisons, one, other)
    if rows.empty or rows.difference[list(BOTH_RANKINGS)].isna().any():
        return None
    if results.f1 != results.about.f1:  # The stored metrics have these under another convention.
        return None

    def finding(row: pd.Series) -> str:
        if row.low != row.low:
            return f"differs by {row.difference:+z.3f}"
        standing = "ahead" if row.low > 0 else "behind" if row.high < 0 else "not clearly different"
        return f"is {standing} ({row.difference:+z.3f}, {_interval(row)})"

    corrected, plain = (finding(rows.loc[metric]) for metric in BOTH_RANKINGS)
    return (
        f"Against {results.label(other)} in {HEADINGS[results.f1]}, {results.label(one)} "
        f"{corrected} when both correct for the tags' frequency, and {plain} when neither does."
    )


def _deaf(results: Results) -> str | None:
    rows = results.summary[results.summary.system == "deaf"]
    if rows.empty or "deaf" in results.about.audio_systems:  # A user's own system may be so named.
        return None
    row = rows.iloc[0]
    return (
        f"With noise in place of the audio, the paper's annotator has recall {row.recall:.3f} and "
        f"precision {row.precision:.3f}; that is {row.precision_present:.3f} over the tags that "
        f"are present, and {row.precision_predicted:.3f} over those that it predicts."
    )


def _untrained(results: Results) -> str | None:
    """Count the tags that were tested with no training example."""
    if "tags_untrained" not in results.folds:  # The stored metrics are of an earlier release.
        return None
    counts = results.folds.groupby("system").tags_untrained.mean()
    if not counts.any():
        return None
    usual, most = (f"{round(count, 1):g}" for count in (counts["frequent"], counts.max()))
    where = " in an average fold" if results.about.folds > 1 else ""
    more = f", and {most} for {results.label(counts.idxmax())}" if most != usual else ""
    return (
        "ROC-AUC and average precision leave out the tags that have test tracks but no training "
        f"example: {usual} of the {results.about.tags}{where}{more}."
    )


def verdict(results: Results) -> list[str]:
    about, leaders = results.about, results.leaders
    lines: list[str | None] = []
    if about.preset == "demo":
        lines.append(
            "This collection is synthetic. "
            "Its figures show that the workflow runs, and say nothing about real music."
        )
    lines += about.caveats
    if leaders.empty:
        lines.append(
            "No system that uses the audio was run, so these results describe the labels alone."
        )
        return list(filter(None, [*lines, _deaf(results)]))
    best, baseline = leaders.iloc[0], results.summary.set_index("system").loc["frequent"]
    f1, f1_name = results.f1, HEADINGS[results.f1]
    lines.append(
        f"{results.label(best.system)} ranks tracks best, with ROC-AUC {best.roc_auc:.3f} and "
        f"{f1_name} {best[f1]:.3f}; {best.track_precision:.0%} of the tags it gives are right. "
        f"Giving every track the commonest tags has {f1_name} {baseline[f1]:.3f}, with "
        f"{baseline.track_precision:.0%} right."
    )
    pairs = [(best.system, second) for second in leaders.system[1:2]]
    pairs += [("smlentf", other) for other in ("frequent", "ntf", "mle")]
    pairs += [("smlentf-lasso", "smlentf")]
    # Someone who brings predictions wants to know how they stand against the best of ours.
    best_here = next((name for name in leaders.system if name not in about.outside), "frequent")
    pairs += [(outside, best_here) for outside in about.outside]
    run = set(results.summary.system)
    variants = [(name, base) for name, base in about.bases.items() if base in run]
    many_variants = len(variants) > _MOST_VARIANTS
    pairs += [] if many_variants else variants
    lines += [_against(results, *pair) for pair in {frozenset(p): p for p in pairs}.values()]
    for paper, rival in product(("smlentf", "smlentf-lasso"), _RIVALS):
        lines.append(_against(results, paper, rival))
        if rival != "autotag":  # Its margins are no true odds, so a prior would swamp them.
            lines.append(_under_both_rankings(results, paper, rival))
    lines += [_deaf(results), _untrained(results)]
    if many_variants:
        lines.append(
            f"variants.md compares each of the {len(variants)} variants with the system that "
            "it changes."
        )
    return list(dict.fromkeys(filter(None, lines)))
