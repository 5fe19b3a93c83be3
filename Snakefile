# From a table of tagged tracks to figures, tables and a report. See README.md.
import copy
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

BASE = Path(workflow.snakefile).absolute().parent
IS_MODULE = not Path(workflow.main_snakefile).samefile(workflow.snakefile)
if (BASE / "workflow/smlentf").is_dir():  # A checkout runs its own code, whatever is installed.
    sys.path.insert(0, str(BASE / "workflow"))

# What --config and --configfile say wins over a preset, even where it equals the default.
GIVEN = copy.deepcopy(config)
if not IS_MODULE:
    HAS_OWN_CONFIG = Path("config.yaml").is_file() and "smlentf_run" not in GIVEN

    configfile: "config.yaml" if HAS_OWN_CONFIG else str(BASE / "config.yaml")


include: "workflow/rules/common.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: not IS_MODULE
    input:
        at("report.html"),
        at("folds.csv"),
        at("left_out.csv"),
        EVALUATED,
        DRAWN,
        COSTS,
        # These many files come before the rest anyway, unless one has been deleted since.
        lambda w: [path for path in SCORES_AND_FEATURES if not Path(path).exists()],


include: "workflow/rules/collection.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/encoders.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/embedding.smk"
include: "workflow/rules/annotation.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/tags.smk"
include: "workflow/rules/folder.smk"
