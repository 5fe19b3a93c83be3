"""Store one embedding of one fold's training tracks, at some values of k."""

from job import in_repeat, part_settings, snakemake, training_sample
from smlentf.core.npz import load_arrays, save_by_k
from smlentf.experiment.dataset import Dataset
from smlentf.library.parquet import read_views
from smlentf.method.graph.labels import LabelGraph
from smlentf.systems.fitting import fit_embeddings
from smlentf.systems.system import embedding_named

files, params = snakemake.input, snakemake.params
fold, settings = in_repeat(part_settings("embedding"))
data = Dataset.load(files.dataset, training_sample())
train, _ = data.split(fold)
states = fit_embeddings(
    embedding_named(params.part, settings),
    read_views(params.feature_sets, files.features, data.tracks[train]),
    data.labels.take(train),
    LabelGraph.from_state(load_arrays(files.graph[0])) if files.graph else None,
    params.dimensions,
)
save_by_k(snakemake.output[0], states)
