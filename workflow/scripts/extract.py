"""Store the features of a batch of tracks. A bad track is recorded, and the job succeeds."""

from pathlib import Path

from job import part_settings, snakemake, tracks_of_batch
from smlentf.library.features import write_shard
from smlentf.systems.system import features_named

settings = part_settings("features")
for weights in snakemake.input.weights:
    settings = settings.changed({"weights": str(Path(weights).absolute().parent)})
part = features_named(snakemake.params.part, settings)
write_shard(snakemake.output[0], part, tracks_of_batch(), Path())
