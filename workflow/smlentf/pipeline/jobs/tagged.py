"""The tagged batches, as one table."""

import json
import logging
from pathlib import Path

from smlentf.io.tagged import concatenate, read_rows

log = logging.getLogger(__name__)


def run(*, listing: str, tagged: Path) -> None:
    folder = Path(listing).parents[1] / "tagged"
    concatenate(
        tagged, [folder / f"{batch}.parquet" for batch in json.loads(Path(listing).read_bytes())]
    )
    if bad := sum(len(rows) - rows["error"].null_count for rows in read_rows(tagged, ["error"])):
        log.warning("%d track(s) could not be tagged; the column `error` says why.", bad)
