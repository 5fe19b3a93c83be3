"""Each system's time and memory, from the benchmarks that Snakemake wrote for its jobs."""

import csv
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from smlentf.core.settings import Settings
from smlentf.experiment.results import Results
from smlentf.report.tables import costs


def _measured(path: Path) -> tuple[float, float]:
    """Seconds and megabytes. A job that ends before its first sample has no figure for memory."""
    with path.open(newline="") as file:
        row = next(csv.DictReader(file, delimiter="\t"), {})
    seconds, megabytes = pd.to_numeric([row.get("s"), row.get("max_rss")], errors="coerce")
    return seconds, megabytes


def run(
    *, settings: Settings, stages: dict[str, dict[str, list[str]]], benchmarks: list[Path]
) -> None:
    """`stages` has, for each system and stage, patterns that match its jobs' benchmarks."""
    jobs = pd.DataFrame(
        map(_measured, benchmarks),
        ["/".join(path.parts[-3:]) for path in benchmarks],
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
    results = Results.load(settings.results_folder, settings.collection_name)
    costs(results, pd.DataFrame(rows).round(2)).save(settings.results_folder)
