"""Store every track's row of a table of embeddings. A track without one is recorded as bad."""

from job import part_settings, settings, snakemake
from smlentf.library.features import write_shard
from smlentf.library.library import load_collection
from smlentf.systems.system import features_named

collection = load_collection(settings)
table = features_named(snakemake.params.part, part_settings("features"))
write_shard(snakemake.output[0], table, collection.tracks, collection.folder)
