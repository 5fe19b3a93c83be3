"""The collection that the settings name: a table or a preset."""

from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.datasets import cal500, demo, public
from smlentf.io.tables.tracks import read_table

SOURCE_SETTINGS = (
    *("collection", "data_dir", "download_url", "demo_tracks", "seed"),
    *("tag_columns", "tag_separator", "tag_threshold", "min_tag_tracks", "top_tags"),
    *("tag_aliases", "blank", "encoding", "path_prefixes"),
)
_PRESETS = {
    "demo": demo.read,
    "cal500": cal500.read,
    "magnatagatune": public.read_magnatagatune,
    "mtg-jamendo": public.read_jamendo,
}
_MOST_PROBLEMS = 50


def read_collection(settings: Settings) -> Collection:
    """With its problems listed, not raised."""
    name = settings.collection
    return _PRESETS[name](settings) if name in _PRESETS else read_table(Path(name), settings)


def load_collection(settings: Settings) -> Collection:
    collection = read_collection(settings)
    if problems := collection.problems:
        shown = problems[:_MOST_PROBLEMS]
        if rest := len(problems) - len(shown):
            shown.append(f"... and {rest} more; `smlentf check` lists them all.")
        raise SmlentfError("\n".join(shown))
    return collection
