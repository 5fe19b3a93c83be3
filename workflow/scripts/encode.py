"""Run an encoder on a batch of tracks. A bad track is recorded, and the job succeeds."""

from pathlib import Path

from job import log, settings, snakemake, tracks_of_batch
from smlentf.core.arrays import Views
from smlentf.core.errors import AudioError, Failure
from smlentf.core.progress import progress
from smlentf.library.embeddings import frame_statistics
from smlentf.library.features import save_shard
from smlentf.method.features.encoders import Network, folder_of

params, tracks = snakemake.params, tracks_of_batch()
model = settings.encoders[params.part]
folder = folder_of(model, Path(snakemake.input.record))
network = Network(model, folder, params.source["is_trusted"], snakemake.threads)
log.info("%s runs on the device %s, at %d Hz.", model, network.device, network.rate)


def encoded(path: str) -> Views | Failure:
    try:
        return frame_statistics(network.frames(path, **params.settings))
    except AudioError as cause:
        return Failure(path, str(cause))


tracks_in_turn = progress(tracks, len(tracks), "tracks")
save_shard(snakemake.output[0], ((encoded(track.path), track.id) for track in tracks_in_turn))
