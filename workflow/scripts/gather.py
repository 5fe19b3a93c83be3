"""Join the batches of one feature set into one table, and one list of bad tracks."""

from job import snakemake
from smlentf.library.parquet import join_shards

join_shards(snakemake.input, snakemake.output.features, snakemake.output.bad)
