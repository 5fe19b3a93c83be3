"""A run's findings in a few sentences."""

from smlentf.experiment.results import Results
from smlentf.experiment.summary import compare
from smlentf.systems.system import label


def verdict(results: Results) -> list[str]:
    about, leaders = results.about, results.leaders
    pairs = compare(results.folds).query("metric == 'roc_auc' and k in ('', 'best', 'all')")

    def against(one: str, other: str) -> str | None:
        for first, second, sign in ((one, other, 1), (other, one, -1)):
            for row in pairs[(pairs.system == first) & (pairs.against == second)].itertuples():
                low, high = sorted((sign * row.low, sign * row.high))
                gap = f"{sign * row.difference:+.3f} ROC-AUC"
                if row.k == "all":
                    gap += " (mean over k)"
                if low != low:
                    return (
                        f"{label(one)} against {label(other)}: {gap}; one split gives no interval."
                    )
                if low > 0:
                    finding = "is better than"
                elif high < 0:
                    finding = "is worse than"
                else:
                    finding = "cannot be told from"
                interval = f"95% interval {low:+.3f} to {high:+.3f}"
                return f"{label(one)} {finding} {label(other)}: {gap}, {interval}."
        return None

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
        f"{label(best.system)} ranks tracks best, with ROC-AUC {best.roc_auc:.3f} and F1 "
        f"{best.f1:.3f}; {best.track_precision:.0%} of the tags it gives are right. "
        f"Giving every track the commonest tags has F1 {baseline.f1:.3f}, with "
        f"{baseline.track_precision:.0%} right."
    )
    rivals = [(best.system, second) for second in leaders.system[1:2]] + [
        ("smlentf", other) for other in ("frequent", "ntf", "mle")
    ]
    lines += [against(*pair) for pair in {frozenset(pair): pair for pair in rivals}.values()]
    return list(filter(None, lines))
