"""Write report.html."""

from pathlib import Path

from job import settings, snakemake
from smlentf.core.files import write_text
from smlentf.core.npz import load_by_k
from smlentf.experiment.report.page import report

files, params = snakemake.input, snakemake.params
embeddings = load_by_k(files.embeddings, params.dimensions)
scores = [Path(path) for path in files.scores]
write_text(
    snakemake.output[0], report(settings, scores, files.costs, params.factorized, embeddings)
)
