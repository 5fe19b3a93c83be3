"""Define `smlentf review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from smlentf.cli.options import (
    Config,
    ConfigFile,
    Cores,
    flag,
)


def review(
    sources: Annotated[
        list[Path],
        Argument(metavar="SOURCE...", help="A folder, a table, a playlist or a player's export."),
    ],
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A model to keep what you teach in, which need not exist yet. Without it, the "
            "page uses the same tagger as `tag` and `search`.",
        ),
    ] = None,
    system: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The system for a new model. The default is hybrid.",
        ),
    ] = "",
    port: Annotated[
        int,
        Option(
            min=0,
            max=65535,
            metavar="N",
            help="The page's port. By default, a free one is chosen.",
            show_default=False,
        ),
    ] = 0,
    no_browser: Annotated[
        bool, flag("--no-browser", help="Print the page's address without opening it.")
    ] = False,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
) -> None:
    """Open a local page to teach tags by ear, check guesses, browse and apply."""
    from smlentf.cli import common
    from smlentf.review.server import serve
    from smlentf.review.session import ReviewSession

    given = common.given(config, configfile)
    session = ReviewSession(sources, model, given, common.cores(cores), system)
    serve(session, port, open_browser=not no_browser)
