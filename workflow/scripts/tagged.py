"""Join the tagged batches into one table, and remove the batches that are gone."""

from pathlib import Path

from job import log, snakemake
from smlentf.core.errors import SmlentfError
from smlentf.library.tagged import concatenate, read_rows

tagged, batches = Path(snakemake.output[0]), [Path(path) for path in snakemake.input]
concatenate(tagged, batches)
for gone in set(batches[0].parent.glob("*.parquet")).difference(batches):
    gone.unlink()
causes = [cause for rows in read_rows(tagged, ["error"]) for cause in rows["error"].to_pylist()]
if all(causes):
    first = next(read_rows(tagged, ["path", "error"])).to_pylist()[0]
    raise SmlentfError(f"No track could be tagged. The first, {first['path']}, {first['error']}.")
if bad := sum(map(bool, causes)):
    log.warning("%d track(s) could not be tagged; the column `error` says why.", bad)
