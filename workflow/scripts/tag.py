"""Apply a model to one batch of the untagged tracks, as `smlentf tag` would."""

import json
from pathlib import Path

import msgspec

from job import settings, snakemake
from smlentf.core.tracks import Collection
from smlentf.library.index import save_index
from smlentf.tagging.model.tagged_table import adjustments, write_tagged

given = adjustments(settings)
for weights in snakemake.input.weights:
    given["weights"] = Path(weights).parent
listing = json.loads(Path(snakemake.input.listing).read_bytes())
source = msgspec.convert(listing["source"], Collection)
write_tagged(Path(snakemake.output[0]), source, settings.model_file, given)
save_index()
