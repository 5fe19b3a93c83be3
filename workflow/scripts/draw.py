"""Write the figures, the tables and the verdict, from the stored metrics alone."""

from job import log, settings, snakemake
from smlentf.experiment.report.drawing import draw_all

if not any(path.endswith("about.json") for path in snakemake.input):
    log.warning(
        "These figures show the stored metrics. Run with no target to bring those up to date."
    )
draw_all(settings, any(path.endswith("reliability.png") for path in snakemake.output))
