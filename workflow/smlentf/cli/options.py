"""Define the arguments and options that several commands take, and each command's examples."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

flag = partial(Option, metavar="")  # Or the help shows <bool>, as if it took a value.
EXAMPLES = {
    "check": ["Music", "Music --aliases aliases.yaml"],
    "train": [
        "Music --model my.smlentf",
        "Music calm.m3u --model my.smlentf --system cortical",
        "rekordbox.xml --model crates.smlentf --config tag_columns=playlist",
    ],
    "evaluate": ["tracks.csv --model my.smlentf", "Music --starter"],
    "tag": [
        "Music --write",
        "song.mp3 --model my.smlentf --explain",
        "new --model crates.smlentf --top 1 --playlists sorted.xml",
        "new --model my.smlentf --out sheet.xlsx",
    ],
    "undo": ["", "--list", "3 --in Music"],
    "search": [
        "calm --not sad --in Music --minutes 60 --playlist calm.m3u8",
        "--like song.mp3 --in Music --where bpm=90..110",
    ],
    "review": ["Music", "Music --model my.smlentf"],
    "cache": ["--prune"],
    "run": ["demo", "tracks.csv --out results/mine --config systems=smlentf,cortical"],
}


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
Model = Annotated[
    Path | None,
    Option(metavar="FILE", help="A saved model. Without it, the tags of your sources are learned."),
]
Starter = Annotated[
    bool, flag("--starter", help="Use the starter words alone, and learn nothing from your tags.")
]


def example_lines(command: str) -> list[str]:
    """Return a command's examples as they are typed."""
    return [f"smlentf {command} {arguments}".rstrip() for arguments in EXAMPLES[command]]


def examples(command: str) -> str:
    """Return a command's examples. Typer keeps lines apart only with a blank one between them."""
    return "\n\n".join(["Examples:", *example_lines(command)])
