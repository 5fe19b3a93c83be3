"""Features of a batch of tracks. A bad track is recorded, and the job succeeds."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from smlentf.arrays import prefixed, save_arrays, stack
from smlentf.errors import AudioError
from smlentf.features.stage import extract
from smlentf.progress import progress
from smlentf.steps import Step

log = logging.getLogger(__name__)


def run(*, step: list[Any], paths: dict[str, str], shard: Path) -> None:
    good, bad = {}, []
    for track, path in progress(paths.items(), len(paths), "tracks"):
        try:
            good[track], warning = extract(Step(*step), path)
            if warning:
                log.warning("%s: %s.", path, warning)
        except AudioError as cause:
            log.info("%s: %s", path, cause)
            bad.append((track, path, str(cause)))
    views = prefixed("views", stack(list(good.values()))) if good else {}
    save_arrays(shard, {"tracks": np.array(list(good), str), "bad": np.array(bad, str), **views})
