"""Run an encoder on a batch of tracks. A bad track is recorded, and the job succeeds."""

from pathlib import Path

from job import log, settings, snakemake, tracks_of_batch
from smlentf.core.arrays import Views
from smlentf.core.errors import AudioError, Failure
from smlentf.core.files import digest, file_digest
from smlentf.core.progress import progress
from smlentf.library.embeddings import frame_statistics
from smlentf.library.features import save_shard
from smlentf.library.index import save_index
from smlentf.library.store import stored_encoding
from smlentf.method.features.encoders import Network, folder_of

params, record, tracks = snakemake.params, Path(snakemake.input.record), tracks_of_batch()
model = settings.encoders[params.part]
network = Network(model, folder_of(model, record), params.source["is_trusted"], snakemake.threads)
log.info("%s runs on the device %s, at %d Hz.", model, network.device, network.rate)
key = digest(file_digest(record), params.settings, params.version)


def encode(path: str) -> Views:
    return frame_statistics(network.frames(path, **params.settings))


def stored(path: str) -> Views | Failure:
    try:
        return stored_encoding(key, path, encode)
    except AudioError as cause:
        return Failure(path, str(cause))


tracks_in_turn = progress(tracks, len(tracks), "tracks")
save_shard(snakemake.output[0], ((stored(track.path), track.id) for track in tracks_in_turn))
save_index()
