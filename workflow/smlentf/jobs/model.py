from pathlib import Path
from typing import Any

from smlentf.collection.sources import load_collection
from smlentf.features.store import read_features
from smlentf.parquet import read_columns
from smlentf.selection import choose_trainable
from smlentf.tagging.modelfile import save_model
from smlentf.tagging.training import train_model


def run(*, system: str, settings: dict[str, Any], features: Path, model: Path) -> None:
    collection = load_collection(settings)
    heard = set(read_columns(features, ["track"])["track"])
    collection = collection.without(
        {track.id: "skipped" for track in collection.tracks if track.id not in heard}
    )
    views = read_features(features, [track.id for track in collection.tracks])
    trained, _ = train_model(
        choose_trainable(system, collection, settings), collection, views, settings
    )
    save_model(trained, model)
