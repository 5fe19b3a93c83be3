"""Write the model that `smlentf train` would, from the run's feature tables."""

from job import settings, snakemake
from smlentf.library.index import save_index
from smlentf.library.library import load_collection
from smlentf.library.parquet import read_columns, read_views
from smlentf.systems.selection import choose_trainable
from smlentf.tagging.model.train import fit_model

collection, tables = load_collection(settings), snakemake.input.features
chosen = choose_trainable(snakemake.params.system, collection, settings)
usable = set.intersection(*(set(read_columns(table, ["track"])["track"]) for table in tables))
collection = collection.without(
    {track.id: "skipped" for track in collection.tracks if track.id not in usable}
)
views = read_views(chosen.feature_names, tables, [track.id for track in collection.tracks])
fit_model(chosen, collection, views, settings).model.save(snakemake.output[0])
save_index()
