"""Write the figures, the tables and the verdict, from the stored metrics alone."""

from job import settings, snakemake
from smlentf.report.drawing import draw_all

draw_all(settings, any(path.endswith("reliability.png") for path in snakemake.output))
