"""Store every track's row of a table of embeddings. A track without one is recorded as bad."""

from job import part_settings, settings, snakemake
from smlentf.experiment.transfer import load_compared
from smlentf.library.features import write_shard
from smlentf.systems.system import features_named

collection = load_compared(settings)
table = features_named(snakemake.params.part, part_settings("features"))
write_shard(snakemake.output[0], table, collection.tracks, collection.folder)
