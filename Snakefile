# From a table of tagged tracks to figures, tables and a report. See README.md.
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

BASE = Path(workflow.snakefile).absolute().parent
if (BASE / "workflow/smlentf").is_dir():  # A checkout runs its own code, whatever is installed.
    sys.path.insert(0, str(BASE / "workflow"))


include: "workflow/rules/common.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: not this.is_module
    input:
        announce_verdict,
        at("summary.csv"),
        at("folds.csv"),
        at("report.html"),
        PICTURES,
        TABLES,
        benchmarks,


include: "workflow/rules/collection.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/embedding.smk"
include: "workflow/rules/annotation.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/tags.smk"
