"""Store the label graphs of one fold's training tracks."""

from job import in_repeat, part_settings, snakemake
from smlentf.core.npz import save_arrays
from smlentf.experiment.dataset import Dataset
from smlentf.method.graph.labels import graph_of

fold, settings = in_repeat(part_settings("graph"))
data = Dataset.load(snakemake.input.dataset)
labels = data.labels.take(data.split(fold)[0])
save_arrays(snakemake.output[0], graph_of(labels, settings.beta, settings.l1_solver).to_state())
