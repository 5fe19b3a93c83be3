"""Store the features of a batch of tracks. A bad track is recorded, and the job succeeds."""

from pathlib import Path

from job import part_settings, snakemake
from smlentf.core.tracks import Track
from smlentf.library.features import write_shard
from smlentf.systems.system import features_named

settings = part_settings("features")
for weights in snakemake.input.weights:
    settings = settings.changed({"weights": str(Path(weights).absolute().parent)})
tracks = [
    Track(name, str(settings.music_folder / path)) for name, path in snakemake.params.paths.items()
]
write_shard(snakemake.output[0], features_named(snakemake.params.part, settings), tracks, Path())
