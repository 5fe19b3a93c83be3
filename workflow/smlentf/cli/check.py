"""Define `smlentf check`, and print what it finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from smlentf.cli.options import (
    Config,
    ConfigFile,
    Cores,
    Force,
    Sources,
    flag,
)
from smlentf.cli.printer import Styled, Table, print_lines, print_table

if TYPE_CHECKING:
    from smlentf.core.tracks import Collection
    from smlentf.experiment.check import Findings
    from smlentf.experiment.synonyms import Synonyms


def _section(title: str, lines: list[str], style: str) -> None:
    if lines:
        print_lines("", Styled(title, style), *(f"  {line}" for line in dict.fromkeys(lines)))


def _print_tags(
    collection: Collection, synonyms: Sequence[Synonyms], given: Mapping[str, str]
) -> None:
    from smlentf.experiment.synonyms import alias_lines

    counts = collection.tag_counts()
    by_count = sorted(collection.vocabulary, key=lambda tag: -counts[tag])

    def counted(tags: Sequence[str]) -> list[str]:
        return [f"{tag} ({counts[tag]})" for tag in tags]

    tracks = len(collection.tracks)
    print_lines(
        Styled(
            f"{tracks} tracks, {len(collection.artists())} artists, {len(counts)} tags, "
            f"{counts.total() / max(tracks, 1):.1f} tags a track",
            "bold",
        )
    )
    if counts:
        print_lines(f"Commonest tags: {', '.join(counted(by_count[:8]))}")
        print_lines(f"Rarest tags: {', '.join(counted(by_count[::-1][:8]))}")
    _section(
        "Likely synonyms", [" / ".join(counted(sorted(group.tags))) for group in synonyms], "bold"
    )
    if synonyms:
        print_lines(
            "",
            "To merge these tags, save the lines below with --aliases FILE. Delete those that "
            "you disagree with, and give the file to `train` as its --configfile.",
            "",
            *alias_lines(synonyms, given),
        )


def _print_fields(collection: Collection) -> None:
    counts, rows = collection.tag_counts(), []
    for field in collection.read:
        tags = {tag for tag in collection.vocabulary if collection.field_of(tag) == field}
        tracks = sum(not tags.isdisjoint(track.tags) for track in collection.tracks)
        commonest = sorted(tags, key=lambda tag: (-counts[tag], tag))[:5]
        shown = ", ".join(f"{tag} ({counts[tag]})" for tag in commonest)
        rows.append([field or "columns", str(tracks), str(len(tags)), shown])
    print_lines("")
    print_table(Table(["Field", "Tracks", "Tags", "Commonest"], rows, text_columns=(0, 3)))
    print_lines("")


def show(found: Findings, aliases: Mapping[str, str]) -> None:
    """Print the findings. `aliases` are those in force."""
    scan, collection = found.scan, found.collection
    if scan:
        print_lines(Styled(f"{len(scan.tracks)} audio files", "bold"))
        if scan.summary:
            print_lines(scan.summary)
    if collection and (scan or len(collection.read) > 1):
        _print_fields(collection)
    if collection and (collection.tracks or not scan):
        _print_tags(collection, found.synonyms, aliases)
    _section("Copies of one recording", ["  =  ".join(paths) for paths in found.copies], "bold")
    _section("Warnings", found.warnings, "bold yellow")
    _section("Problems", found.problems, "bold red")
    count = len(found.problems)
    print_lines("", f"{count} problem(s) to mend." if count else "No problems found.")


def check(
    sources: Sources,
    thorough: Annotated[
        bool,
        flag("--thorough", help="Decode every file to its end, however large the collection."),
    ] = False,
    aliases: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Write the likely synonyms as a settings file for you to edit."
        ),
    ] = None,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Show the tags that your sources hold, and find every problem before a long run."""
    from smlentf.cli import common
    from smlentf.core import guard
    from smlentf.experiment.check import check_library
    from smlentf.experiment.synonyms import write_aliases
    from smlentf.library.collections.download import prepared
    from smlentf.library.library import Library
    from smlentf.systems.configure import input_files

    settings, paths = common.settings(sources, config, configfile), list(map(Path, sources))
    proposal = guard.Output(aliases, "a file of aliases")
    guard.guard([proposal], [configfile, *input_files(settings)], force)
    library = Library.open(
        prepared(settings), None if settings.preset else paths, common.cores(cores)
    )
    found = check_library(library, thorough, listens=aliases is not None)
    show(found, settings.tag_aliases)
    if aliases:
        write_aliases(aliases, found.synonyms, settings)
        proposal.remember()
        print(f"Wrote {aliases}. Look it over, and then train with --configfile {aliases}.")
    raise typer.Exit(int(bool(found.problems)))
