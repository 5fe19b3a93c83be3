"""A run's findings in a few sentences."""

from smlentf.experiment.results import Results
from smlentf.experiment.summary import between

_ENOUGH_TEST_SETS = 5
_MOST_VARIANTS = 6


def _against(results: Results, one: str, other: str) -> str | None:
    rows = between(results.comparisons, one, other)
    if rows.empty:
        return None
    row, test_sets = rows.loc["roc_auc"], results.folds.test_set.nunique()
    gap = f"{row.difference:+.3f} ROC-AUC"
    if row.k == "all" and {one, other} <= set(results.with_several_k):
        gap += " (mean over k)"
    one, other = results.label(one), results.label(other)
    if row.low != row.low:
        return f"{one} against {other}: {gap}; one split gives no interval, so it cannot tell."
    gap += f", 95% interval {row.low:+.3f} to {row.high:+.3f}"
    if row.low > 0 or row.high < 0:
        return f"{one} is {'better' if row.low > 0 else 'worse'} than {other}: {gap}."
    if test_sets < _ENOUGH_TEST_SETS:
        return f"{one} against {other}: {gap}; {test_sets} folds are too few to tell."
    return f"{one} cannot be told from {other}: {gap}."


def verdict(results: Results) -> list[str]:
    about, leaders = results.about, results.leaders
    lines: list[str | None] = []
    if about.preset == "demo":
        lines.append(
            "This collection is synthetic. "
            "Its figures show that the workflow runs, and say nothing about real music."
        )
    if leaders.empty:
        return [
            *filter(None, lines),
            "No system that listens was run, so these results describe the labels alone.",
        ]
    best, baseline = leaders.iloc[0], results.summary.set_index("system").loc["frequent"]
    lines.append(
        f"{results.label(best.system)} ranks tracks best, with ROC-AUC {best.roc_auc:.3f} and F1 "
        f"{best.f1:.3f}; {best.track_precision:.0%} of the tags it gives are right. "
        f"Giving every track the commonest tags has F1 {baseline.f1:.3f}, with "
        f"{baseline.track_precision:.0%} right."
    )
    pairs = [(best.system, second) for second in leaders.system[1:2]]
    pairs += [("smlentf", other) for other in ("frequent", "ntf", "mle")]
    many_variants = len(about.bases) > _MOST_VARIANTS
    pairs += [] if many_variants else about.bases.items()
    lines += [_against(results, *pair) for pair in {frozenset(p): p for p in pairs}.values()]
    if many_variants:
        lines.append(f"variants.md compares each of the {len(about.bases)} variants with its base.")
    return list(filter(None, lines))
