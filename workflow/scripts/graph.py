"""Store the label graphs of one fold's training tracks."""

from job import part_settings, repeat_and_fold, snakemake, training_sample
from smlentf.core.npz import save_arrays
from smlentf.experiment.dataset import Dataset
from smlentf.method.graph.labels import graph_of

settings, (_, fold) = part_settings("graph"), repeat_and_fold()
data = Dataset.load(snakemake.input.dataset, training_sample())
labels = data.labels.take(data.split(fold)[0])
save_arrays(snakemake.output[0], graph_of(labels, settings.beta, settings.l1_solver).to_state())
