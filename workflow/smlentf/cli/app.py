"""The commands and their options. Each command's work is in the module of its name."""

import gc
import io
import logging
import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from smlentf import __version__
from smlentf.errors import SmlentfError, describe, printable

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Tracks = Annotated[
    str,
    Argument(metavar="TRACKS", help="A table with `path` and `tags` columns, or a preset's name."),
]
ModelFile = Annotated[Path, Option(metavar="FILE", help="The model file.")]
Config = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE ...", help="Settings; see config.yaml.")
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE", help="A YAML file of settings.")]
Cores = Annotated[int | None, Option(min=1, metavar="N", help="Default: all.")]
Force = Annotated[
    bool, Option("--force", help="Replace a file that smlentf did not write. Never an input.")
]
Output = Annotated[Format, Option("--format", help="How to print the results.")]


def _version(asked: bool) -> None:
    if asked:
        print(f"smlentf {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tag music from its sound, in your own words."""


@app.command()
def check(
    sources: Annotated[
        list[str],
        Argument(metavar="SOURCE...", help="A table or a preset's name, or files and folders."),
    ],
    thorough: Annotated[
        bool,
        Option("--thorough", help="Decode every file to its end, however large the collection."),
    ] = False,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
) -> None:
    """Find every problem in a table and its files, or in a folder, before a long run."""
    from smlentf.cli import check, common

    raise typer.Exit(
        check.run(
            sources,
            common.settings(config, configfile, collection=sources[0]),
            thorough,
            common.cores(cores),
        )
    )


@app.command()
def train(
    tracks: Tracks,
    model: ModelFile,
    system: Annotated[
        str, Option(metavar="NAME", help="Such as cortical or smlentf.")
    ] = "cortical",
    suggestions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the tags that seem missing or wrong, as CSV."),
    ] = None,
    quality: Annotated[
        Path | None, Option(metavar="FILE", help="Write each tag's held-out quality, as CSV.")
    ] = None,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Learn your tags from a table, and say which of them to trust."""
    from smlentf.cli import common, train

    train.run(
        common.settings(config, configfile, collection=tracks),
        system,
        model,
        suggestions,
        quality,
        configfile,
        force,
        common.cores(cores),
    )


@app.command()
def tag(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="AUDIO_OR_FOLDER...",
            help="Or one table, whose untagged rows are filled in a new table.",
        ),
    ],
    model: ModelFile,
    top: Annotated[
        str | None,
        Option(
            metavar="N|all",
            help="Tags for each track. Default: as many as your tracks usually have.",
        ),
    ] = None,
    min_probability: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="Keep only tags at least this likely.")
    ] = None,
    output: Output = Format.table,
    explain: Annotated[
        bool, Option("--explain", help="Show the training tracks that carried each tag.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The new table. Default: NAME.tagged.csv beside the old one."),
    ] = None,
    config: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE ...", help="Such as ranking=distinctive.")
    ] = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Tag audio files, folders, or the untagged rows of a table."""
    from smlentf.cli import common, tag

    raise typer.Exit(
        tag.run(
            sources,
            model,
            common.count(top),
            min_probability,
            output,
            explain,
            out,
            force,
            config or [],
            common.cores(cores),
        )
    )


@app.command()
def search(
    model: ModelFile,
    folders: Annotated[list[Path], Option("--in", metavar="FOLDER", help="Where to search.")],
    tags: Annotated[
        list[str] | None, Argument(metavar="TAG...", help="Tracks must suit all.")
    ] = None,
    like: Annotated[
        list[Path] | None,
        Option(metavar="AUDIO", help="Rank by likeness to this track; repeatable."),
    ] = None,
    top: Annotated[str, Option(metavar="N|all", help="Tracks to list.")] = "20",
    playlist: Annotated[
        Path | None, Option(metavar="FILE", help="Also write them as an M3U playlist.")
    ] = None,
    output: Output = Format.table,
    config: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE ...", help="Such as precomputed=FILE.")
    ] = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Rank a folder's tracks for some tags, or by likeness to a track."""
    from smlentf.cli import common, search

    raise typer.Exit(
        search.run(
            tags or [],
            like or [],
            model,
            folders,
            common.count(top),
            playlist,
            force,
            output,
            config or [],
            common.cores(cores),
        )
    )


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    tracks: Tracks,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the results. Default: results/NAME."),
    ] = None,
    cores: Cores = None,
    config: Config = None,
    configfile: ConfigFile = None,
    force: Force = False,
) -> None:
    """Cross-validate: figures, tables and a report. Arguments after -- go to Snakemake."""
    from smlentf.cli import launcher

    launcher.run(tracks, out, cores, config or [], configfile, force, context.args)


def spread_config(arguments: list[str]) -> list[str]:
    """Let one --config take several pairs, as Snakemake's does."""
    spread: list[str] = []
    for at, argument in enumerate(arguments):
        if argument == "--":
            return spread + arguments[at:]
        if spread[-2:-1] == ["--config"] and re.match(r"[\w-]+=", argument) and argument[0] != "-":
            spread.append("--config")
        spread.append(argument)
    return spread


def _safe(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = _safe(record.getMessage())
        return f"Warning: {message}" if record.levelno >= logging.WARNING else message


def main() -> None:
    gc.set_threshold(200_000)  # Collecting while the libraries load only slows the start.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"  # The cores are shared out by track or by job.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain())
    logging.getLogger("smlentf").addHandler(handler)
    for name in ("progress", "cli", "collection"):
        logging.getLogger(f"smlentf.{name}").setLevel(logging.INFO)
    try:
        app(spread_config(sys.argv[1:]), prog_name="smlentf")
    except (SmlentfError, OSError, MemoryError) as error:
        sys.exit(f"Error: {_safe(describe(error))}")
