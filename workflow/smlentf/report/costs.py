"""Add up each system's time and memory, from the benchmarks that Snakemake wrote for its jobs."""

import csv
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd


def _measured(path: Path) -> tuple[float, float]:
    """Seconds and megabytes. A job that ends before its first sample has no figure for memory."""
    with path.open(newline="") as file:
        row = next(csv.DictReader(file, delimiter="\t"), {})
    seconds, megabytes = pd.to_numeric([row.get("s"), row.get("max_rss")], errors="coerce")
    return seconds, megabytes


def costs_by_stage(stages: dict[str, dict[str, list[str]]], benchmarks: list[Path]) -> pd.DataFrame:
    """Add up the costs. `stages` has patterns for the jobs of each system and stage."""
    jobs = pd.DataFrame(
        map(_measured, benchmarks),
        ["/".join(path.with_suffix("").parts[-3:]) for path in benchmarks],
        ["seconds", "megabytes"],
    )
    rows = []
    for system, patterns_of in stages.items():
        by_stage = {
            stage: jobs[[any(fnmatchcase(job, each) for each in patterns) for job in jobs.index]]
            for stage, patterns in patterns_of.items()
        }
        own = pd.concat(by_stage.values())
        rows.append(
            {
                "system": system,
                **{f"{stage}_seconds": each.seconds.sum() for stage, each in by_stage.items()},
                "total_seconds": own.seconds.sum(),
                "jobs": len(own),
                "peak_megabytes": own.megabytes.max(),
            }
        )
    return pd.DataFrame(rows).round(2)
