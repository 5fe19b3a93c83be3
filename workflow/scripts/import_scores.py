"""Store a table of outside predictions as a system's scores, fold by fold."""

from job import settings, snakemake
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.outside import imported_scores

datasets = [Dataset.load(path) for path in snakemake.input.datasets]
folds_per_repeat = snakemake.config["folds_per_repeat"]
folds = imported_scores(snakemake.wildcards.outside, settings, datasets, folds_per_repeat)
for scores, path in zip(folds, snakemake.output):
    scores.save(path)
