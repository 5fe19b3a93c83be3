"""Features of files, kept by the file's content, the settings and the code that made them."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from smlentf.arrays import load_arrays, prefixed, save_arrays, section
from smlentf.errors import AudioError, DamagedError
from smlentf.features.stage import Analysis, extract
from smlentf.files import cache_folder, digest, file_digest
from smlentf.fingerprint import code_digest
from smlentf.steps import Step


@cache
def _folder(name: str, key: str) -> Path:
    return cache_folder("features", f"{name}-{key}")


def _entry(step: Step, path: str) -> Path | None:
    folder = _folder(step.name, digest(step.settings, code_digest("features.stage", step.module)))
    with suppress(OSError, ValueError):  # Decoding it will give the cause.
        if Path(path).is_file():
            content = file_digest(path)
            return folder / content[:2] / f"{content[2:32]}.npz"
    return None


def cached_features(step: Step, path: str) -> Analysis | str:
    """A file's features, or why it has none. A cache that fails only costs time."""
    entry = _entry(step, path)
    if entry:
        with suppress(OSError, DamagedError):
            arrays = load_arrays(entry)
            return Analysis(section("views", arrays), str(arrays["warning"]))
    try:
        found = extract(step, path)
    except AudioError as cause:
        return str(cause)
    if entry:
        with suppress(OSError):
            save_arrays(
                entry, {"warning": np.array(found.warning), **prefixed("views", found.views)}
            )
    return found
