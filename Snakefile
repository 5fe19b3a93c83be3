# From a table of tagged tracks to figures, tables and a report. See README.md.
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

BASE = Path(workflow.basedir)
if (BASE / "workflow/smlentf").is_dir():  # A checkout runs its own code, whatever is installed.
    sys.path.insert(0, str(BASE / "workflow"))


include: "workflow/rules/common.smk"


# Snakemake keeps its locks and its record of what is up to date in the working folder.
workdir: settings.results


rule all:
    default_target: True
    input:
        "summary.csv",
        DRAWN,
        "report.html",
        expand("features/{name}.parquet", name=plan.feature_sets),


include: "workflow/rules/collection.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/embedding.smk"
include: "workflow/rules/annotation.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/model.smk"
