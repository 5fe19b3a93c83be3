"""The arguments and options that several commands take."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

flag = partial(Option, metavar="")  # Or the help shows <bool>, as if it took a value.


class Field(StrEnum):
    genre = "genre"
    mood = "mood"
    grouping = "grouping"
    comment = "comment"


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


SOURCE = "A folder of tagged files, a table, a playlist, a player's export, or a preset's name."
Sources = Annotated[list[str], Argument(metavar="SOURCE...", help=SOURCE)]
ModelFile = Annotated[Path, Option(metavar="FILE", help="The model file.")]
Config = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE ...", help="Change settings. The manual's page Settings lists them."),
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE", help="A YAML file of settings.")]
Cores = Annotated[
    int | None,
    Option(min=1, metavar="N", help="How many processor cores to use. The default is all."),
]
Force = Annotated[
    bool,
    flag("--force", help="Replace a file that is edited, or not smlentf's. An input never is."),
]
Output = Annotated[Format, Option("--format", help="How to print the results.")]
Starter = Annotated[
    bool, flag("--starter", help="Use the starter words alone, and learn nothing from your tags.")
]
