"""Store the dataset again, with the folds of another seed."""

from dataclasses import replace

from job import seed_of_repeat, settings, snakemake
from smlentf.experiment.dataset import Dataset
from smlentf.method.holdout import group_folds

data = Dataset.load(snakemake.input[0])
if not snakemake.params.keep_folds:
    seed = seed_of_repeat(settings, int(snakemake.wildcards.repeat))
    data = replace(data, test_fold=group_folds(data.labels.groups, data.folds, seed))
data.save(snakemake.output[0])
