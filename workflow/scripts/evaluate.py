"""Turn every system's scores into the stored metrics, and the tables that summarise them."""

from pathlib import Path

from job import settings, snakemake
from smlentf.experiment.about import AboutCollection
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.evaluation import evaluate

evaluate(
    [Path(path) for path in snakemake.input.scores],
    Dataset.load(snakemake.input.dataset),
    AboutCollection.load(Path(snakemake.input.about)),
    snakemake.params.judging,
    snakemake.params.facts,
    settings,
)
