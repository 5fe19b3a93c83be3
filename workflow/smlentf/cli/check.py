"""Print what `smlentf check` found."""

from collections.abc import Mapping, Sequence

from smlentf.cli.common import console, plain, print_table
from smlentf.core.tracks import Collection
from smlentf.experiment.alias_file import alias_lines
from smlentf.experiment.check import Findings
from smlentf.experiment.synonyms import Synonyms
from smlentf.io.scan import Scan


def _section(title: str, lines: list[str], style: str) -> None:
    if lines:
        out = console()
        out.print(f"\n{title}", style=style)
        for line in dict.fromkeys(lines):
            out.print(plain(f"  {line}"), soft_wrap=True)


def _print_tags(
    collection: Collection, synonyms: Sequence[Synonyms], given: Mapping[str, str]
) -> None:
    counts, out = collection.tag_counts(), console()
    by_count = sorted(collection.vocabulary, key=lambda tag: -counts[tag])

    def counted(tags: Sequence[str]) -> list[str]:
        return [f"{tag} ({counts[tag]})" for tag in tags]

    tracks = len(collection.tracks)
    out.print(
        plain(
            f"{tracks} tracks, {len(collection.artists())} artists, {len(counts)} tags, "
            f"{counts.total() / max(tracks, 1):.1f} tags a track",
            "bold",
        )
    )
    if counts:
        out.print(plain(f"Commonest tags: {', '.join(counted(by_count[:8]))}"))
        out.print(plain(f"Rarest tags: {', '.join(counted(by_count[::-1][:8]))}"))
    _section(
        "Likely synonyms", [" / ".join(counted(sorted(group.tags))) for group in synonyms], "bold"
    )
    if synonyms:
        out.print(
            "\nTo merge these tags, save the lines below with --aliases FILE. Delete those that "
            "you disagree with, and give the file to `train` as its --configfile.\n"
        )
        for line in alias_lines(synonyms, given):
            out.print(plain(line), soft_wrap=True)


def _print_fields(collection: Collection) -> None:
    counts, rows = collection.tag_counts(), []
    for field in collection.read:
        tags = {tag for tag in collection.vocabulary if collection.field_of(tag) == field}
        tracks = sum(not tags.isdisjoint(track.tags) for track in collection.tracks)
        commonest = sorted(tags, key=lambda tag: (-counts[tag], tag))[:5]
        shown = ", ".join(f"{tag} ({counts[tag]})" for tag in commonest)
        rows.append([field or "columns", str(tracks), str(len(tags)), shown])
    console().print()
    print_table(["Field", "Tracks", "Tags", "Commonest"], rows, text_columns=(0, 3))
    console().print()


def show(
    scan: Scan | None, collection: Collection | None, found: Findings, aliases: Mapping[str, str]
) -> None:
    """`aliases` are those in force."""
    if scan:
        console().print(plain(f"{len(scan.tracks)} audio files", "bold"))
        if scan.summary:
            console().print(plain(scan.summary))
    if collection and (scan or len(collection.read) > 1):
        _print_fields(collection)
    if collection and (collection.tracks or not scan):
        _print_tags(collection, found.synonyms, aliases)
    _section("Copies of one recording", ["  =  ".join(paths) for paths in found.copies], "bold")
    _section("Warnings", found.warnings, "bold yellow")
    _section("Problems", found.problems, "bold red")
    count = len(found.problems)
    console().print(f"\n{count} problem(s) to mend." if count else "\nNo problems found.")
