"""Fetch an encoder into the hub's cache, check that it can be used, and record its revision."""

import json

from job import settings, snakemake
from smlentf.core.files import write_text
from smlentf.method.features.encoders import fetch

model = settings.encoders[snakemake.wildcards.encoder]
record = fetch(model, snakemake.params.source["is_trusted"])
write_text(snakemake.output[0], json.dumps(record, indent=1))
