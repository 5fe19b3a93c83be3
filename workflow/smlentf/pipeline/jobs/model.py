"""The model that `smlentf train` writes, from the run's feature tables."""

from pathlib import Path

from smlentf.core.settings import Settings
from smlentf.io.parquet import read_columns
from smlentf.library.library import load_collection
from smlentf.model.train import fit_model
from smlentf.pipeline.jobs.inputs import read_views
from smlentf.systems.selection import choose_trainable


def run(*, settings: Settings, name: str, features: list[Path], model: Path) -> None:
    collection = load_collection(settings)
    chosen = choose_trainable(name, collection, settings)
    usable = set.intersection(*(set(read_columns(table, ["track"])["track"]) for table in features))
    collection = collection.without(
        {track.id: "skipped" for track in collection.tracks if track.id not in usable}
    )
    views = read_views(chosen, features, [track.id for track in collection.tracks])
    fit_model(chosen, collection, views, settings).model.save(model)
