"""Store one system's scores for one test fold, at every k."""

from job import in_repeat, settings, snakemake, training_sample
from smlentf.core.npz import load_by_k
from smlentf.experiment.crossvalidation import score_fold
from smlentf.experiment.dataset import Dataset
from smlentf.library.parquet import read_views
from smlentf.systems.system import system
from smlentf.systems.variants import system_named, variants_of

files = snakemake.input
named = system_named(snakemake.wildcards.system, settings, variants_of(settings))
fold, seeded = in_repeat(named.settings)
data = Dataset.load(files.dataset, training_sample())
tested = data.tracks[data.split(fold)[1]]
score_fold(
    system(named.recipe, seeded, named.feature_names),
    read_views(named.feature_names, files.features, data.tracks),
    data,
    fold,
    load_by_k(files.embeddings, snakemake.params.dimensions),
    read_views(named.feature_names, files.degraded, tested) if files.degraded else None,
).save(snakemake.output[0])
