"""Stop the run if any track is bad, unless they are to be skipped.

This is apart from gathering, since Snakemake would print that job's thousands of inputs.
"""

from job import settings, snakemake
from smlentf.core.errors import Failure, bad_tracks_error
from smlentf.library.parquet import read_bad_tracks

bad = read_bad_tracks(snakemake.input[0])
if bad and not settings.skip_bad_tracks:
    raise bad_tracks_error([Failure(path, cause) for _, path, cause in bad])
