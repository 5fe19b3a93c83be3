"""Join the tagged batches into one table, and remove the batches that are gone."""

from pathlib import Path

from job import log, snakemake
from smlentf.library.tagged import concatenate, read_rows

tagged, batches = Path(snakemake.output[0]), [Path(path) for path in snakemake.input]
concatenate(tagged, batches)
for gone in set(batches[0].parent.glob("*.parquet")).difference(batches):
    gone.unlink()
if bad := sum(len(rows) - rows["error"].null_count for rows in read_rows(tagged, ["error"])):
    log.warning("%d track(s) could not be tagged; the column `error` says why.", bad)
