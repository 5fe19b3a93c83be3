"""A user's table of embeddings, as a feature table like any other."""

from pathlib import Path
from typing import Any

from smlentf.arrays import stack
from smlentf.collection.sources import load_collection
from smlentf.features.precomputed import look_up
from smlentf.features.store import write_bad_tracks, write_features


def run(*, source: dict[str, Any], table: str, features: Path, bad: Path) -> None:
    collection = load_collection(source)
    found = list(
        zip(
            collection.tracks,
            look_up(
                Path(table),
                collection.tracks,
                Path(collection.source).parent,
                source["path_prefixes"],
            ),
        )
    )
    good = {track.id: views for track, views in found if not isinstance(views, str)}
    write_features(features, list(good), stack(list(good.values())) if good else {})
    write_bad_tracks(
        bad, [(track.id, track.id, cause) for track, cause in found if isinstance(cause, str)]
    )
