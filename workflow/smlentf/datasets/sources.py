"""The collection that the settings name: the user's sources, or a preset."""

from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.datasets import cal500, demo, public
from smlentf.io.sources.joining import read_sources

SOURCE_SETTINGS = (
    *("collection", "more_sources", "data_dir", "download_url", "demo_tracks", "seed"),
    *("tag_columns", "tag_separator", "tag_threshold", "min_tag_tracks", "top_tags"),
    *("tag_aliases", "blank", "decisions", "encoding", "path_prefixes"),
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
    if name not in _PRESETS:
        return read_sources([Path(each) for each in (name, *settings.more_sources)], settings)
    if settings.more_sources or settings.decisions:
        raise SmlentfError(
            f"{name}: a preset cannot be joined to other sources or decisions; give it alone."
        )
    return _PRESETS[name](settings)


def load_collection(settings: Settings) -> Collection:
    collection = read_collection(settings)
    if problems := collection.problems:
        shown = problems[:_MOST_PROBLEMS]
        if rest := len(problems) - len(shown):
            shown.append(f"... and {rest} more; `smlentf check` lists them all.")
        raise SmlentfError("\n".join(shown))
    return collection
