"""Write the table of each system's time and memory."""

from pathlib import Path

from job import settings, snakemake
from smlentf.experiment.report.tables import costs, costs_by_stage
from smlentf.experiment.results import Results

spent = costs_by_stage(snakemake.params.stages, [Path(path) for path in snakemake.input.benchmarks])
results = Results.load(settings.results_folder, settings.collection_name)
costs(results, spent).save(settings.results_folder)
