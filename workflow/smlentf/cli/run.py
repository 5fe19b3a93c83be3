"""Define `smlentf run`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from smlentf.cli.options import (
    SOURCE,
    Config,
    ConfigFile,
    Cores,
    Force,
    flag,
)
from smlentf.core.platforms import check_workflow_can_run


def run(
    context: typer.Context,
    tracks: Annotated[str, Argument(metavar="SOURCE...", help=SOURCE)],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the results. The default is results/NAME."),
    ] = None,
    cores: Cores = None,
    config: Config = None,
    configfile: ConfigFile = None,
    force: Force = False,
    verbose: Annotated[
        bool, flag("--verbose", help="Show Snakemake's own log in place of the stages.")
    ] = False,
) -> None:
    """Compare systems, and make figures and a report. Arguments after `--` go to Snakemake."""
    check_workflow_can_run()
    from smlentf.pipeline import launcher

    launcher.run(tracks, out, cores, config or [], configfile, force, verbose, context.args)
