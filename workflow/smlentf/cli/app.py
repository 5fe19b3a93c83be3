"""Gather the commands.

`--help` imports the module of each, so those import the package only where they use it.
"""

from typing import Annotated

import typer

from smlentf import __version__
from smlentf.cli.cache import cache
from smlentf.cli.check import check
from smlentf.cli.evaluate import evaluate
from smlentf.cli.options import (
    examples,
    flag,
)
from smlentf.cli.review import review
from smlentf.cli.run import run
from smlentf.cli.search import search
from smlentf.cli.tag import tag
from smlentf.cli.train import train
from smlentf.cli.undo import undo

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"smlentf {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, flag("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tag music from its sound, in your own words."""


for command in (check, train, evaluate, tag, undo, search, review, cache):
    app.command(epilog=examples(command.__name__))(command)
_PASSES_ON = {"allow_extra_args": True, "ignore_unknown_options": True}  # To Snakemake.
app.command(epilog=examples("run"), context_settings=_PASSES_ON)(run)
