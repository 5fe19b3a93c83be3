"""Find the cache and the data folder, and verify what is cached with checksums."""

import json
import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from smlentf.core.files import file_digest, try_writing_in, write_text
from smlentf.core.platforms import private_temporary_folder

_SEAL = "checksums.json"


def is_writable(folder: Path) -> bool:
    """Tell whether files can be written in a folder, creating the folder if it is missing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try_writing_in(folder)
    except OSError:
        return False
    return True


def cache_folder(*parts: str) -> Path:
    """Return a writable folder in the user's cache, or a temporary one if that is read-only."""
    preferred = Path(os.environ.get("SMLENTF_CACHE") or user_cache_path("smlentf"), *parts)
    if is_writable(preferred):
        return preferred
    spare = private_temporary_folder().joinpath(*parts)
    spare.mkdir(parents=True, exist_ok=True)
    return spare


def data_folder() -> Path:
    """Return the folder of what cannot be made again, such as the journal."""
    return user_data_path("smlentf")


def seal(folder: Path) -> None:
    """Mark a folder of the cache as whole, with a checksum of each file."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != _SEAL)
    digests = {str(path.relative_to(folder)): file_digest(path) for path in files}
    write_text(folder / _SEAL, json.dumps(digests))


def is_sealed(folder: Path) -> bool:
    """Tell whether the folder was sealed, and its files are still as they were."""
    try:
        digests = json.loads((folder / _SEAL).read_bytes())
        return all(file_digest(folder / name) == known for name, known in digests.items())
    except (OSError, ValueError, AttributeError):
        return False
