"""Define the limits on the size of inputs. docs/input.md lists them."""

from pathlib import Path

from smlentf.core.errors import SmlentfError

MIN_SECONDS = 3
MAX_SECONDS = 6 * 3600
MIN_TRACKS = 4
MAX_TRACKS = 100_000
MAX_TAGS = 5_000
MAX_TAG_LETTERS = 1_000
MAX_EXPORT_BYTES = 512 * 2**20
MAX_PLAYLIST_BYTES = 256 * 2**20
MAX_TABLE_BYTES = 256 * 2**20
MAX_TABLE_CELLS = 30_000_000
MAX_MODEL_BYTES = 2 * 2**30
MAX_ARCHIVE_BYTES = 4 * 2**30
MAX_ARCHIVE_FILES = 100_000


def check_size(path: Path, size: int, limit: int) -> None:
    """Refuse a file whose content, in bytes, is past a limit."""
    if size > limit:
        raise SmlentfError(
            f"{path}: holds {size >> 20} MiB, past the limit of {limit >> 20} MiB; "
            "use a part of it."
        )
