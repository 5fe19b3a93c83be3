"""Write report.html."""

import json
from pathlib import Path

from job import settings, snakemake
from smlentf.core.files import write_text
from smlentf.core.npz import load_by_k
from smlentf.experiment.report.page import report

files, params = snakemake.input, snakemake.params
embeddings = load_by_k(files.embeddings, params.dimensions)
scores = [Path(path) for path in files.scores]
records = (json.loads(Path(path).read_bytes()) for path in files.revisions)
revisions = {record["model"]: record["revision"] for record in records}
page = report(settings, scores, files.costs, params.factorized, embeddings, revisions)
write_text(snakemake.output[0], page)
