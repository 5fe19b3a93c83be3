"""Store every track's embedding at one layer and with one pooling, from an encoder's batches."""

from collections.abc import Iterator

from job import snakemake
from smlentf.core.arrays import Views, section, take
from smlentf.core.errors import Failure
from smlentf.core.npz import load_arrays
from smlentf.library.embeddings import layer_number, pooled
from smlentf.library.features import save_shard

params = snakemake.params


def embeddings() -> Iterator[tuple[Views | Failure, str]]:
    for batch in map(load_arrays, snakemake.input):
        yield from ((Failure(path, cause), track) for track, path, cause in batch["bad"].tolist())
        for row, track in enumerate(batch["tracks"].tolist()):
            by_layer = take(section("views", batch), row)
            layer = layer_number(params.layer, len(by_layer["mean"]), f"The encoder {params.part}")
            yield pooled(take(by_layer, layer), params.pooling), track


save_shard(snakemake.output[0], embeddings())
