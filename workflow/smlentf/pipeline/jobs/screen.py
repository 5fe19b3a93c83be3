"""Stop the run if any track is bad, unless they are to be skipped.

This is apart from gathering, since Snakemake would print that job's thousands of inputs.
"""

from pathlib import Path

from smlentf.core.errors import Failure, bad_tracks_error
from smlentf.io.feature_tables import read_bad_tracks
from smlentf.io.files import write_text


def run(*, skip: bool, bad: Path, passed: Path) -> None:
    if (rows := read_bad_tracks(bad)) and not skip:
        raise bad_tracks_error([Failure(path, cause) for _, path, cause in rows])
    write_text(passed, "")
