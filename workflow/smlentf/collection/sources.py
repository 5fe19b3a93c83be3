"""The collection that the settings name: a table or a preset."""

from pathlib import Path
from typing import Any

from smlentf.collection import cal500, demo, public
from smlentf.collection.table import read_table
from smlentf.collection.tracks import Collection
from smlentf.errors import SmlentfError

SOURCE_SETTINGS = (
    *("collection", "data_dir", "download_url", "demo_tracks", "seed"),
    *("tag_columns", "tag_separator", "tag_threshold", "min_tag_tracks", "top_tags"),
    *("encoding", "path_prefixes"),
)
_PRESETS = {
    "demo": demo.read,
    "cal500": cal500.read,
    "magnatagatune": public.read_magnatagatune,
    "mtg-jamendo": public.read_jamendo,
}
_MOST_PROBLEMS = 50


def read_collection(settings: dict[str, Any]) -> Collection:
    """With its problems listed, not raised."""
    name = settings["collection"]
    return _PRESETS[name](settings) if name in _PRESETS else read_table(Path(name), settings)


def load_collection(settings: dict[str, Any]) -> Collection:
    collection = read_collection(settings)
    if problems := collection.problems:
        rest = [f"... and {len(problems) - _MOST_PROBLEMS} more; `smlentf check` lists them all."]
        raise SmlentfError(
            "\n".join(problems[:_MOST_PROBLEMS] + rest * (len(problems) > _MOST_PROBLEMS))
        )
    return collection
