"""Print what `smlentf check` found."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import yaml

from smlentf.cli.common import console, plain
from smlentf.core.tracks import Collection
from smlentf.io.scan import Scan
from smlentf.tagging.check import Findings
from smlentf.tagging.synonyms import aliases_for, likely_synonyms


def _section(title: str, lines: list[str], style: str) -> None:
    if lines:
        out = console()
        out.print(f"\n{title}", style=style)
        for line in dict.fromkeys(lines):
            out.print(plain(f"  {line}"), soft_wrap=True)


def _print_tags(collection: Collection, given: Mapping[str, str]) -> None:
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
    by_field = groupby(sorted(collection.vocabulary, key=collection.field_of), collection.field_of)
    groups = [group for _, tags in by_field for group in likely_synonyms(list(tags))]
    _section("Likely synonyms", [" / ".join(counted(group)) for group in groups], "bold")
    if merges := aliases_for(groups, counts):
        out.print("\nTo merge them, put the lines that you agree with in your --configfile:\n")
        block = {"tag_aliases": {**given, **merges}}
        for line in yaml.safe_dump(block, allow_unicode=True, width=10_000).splitlines():
            out.print(plain(line), soft_wrap=True)


def show(subject: Collection | Scan, found: Findings, aliases: Mapping[str, str] = {}) -> None:
    """`aliases` are those in force."""
    if isinstance(subject, Collection):
        _print_tags(subject, aliases)
    else:
        console().print(plain(f"{len(subject.tracks)} audio files", "bold"))
        if subject.summary:
            console().print(plain(subject.summary))
    _section("Warnings", found.warnings, "bold yellow")
    _section("Problems", found.problems, "bold red")
    count = len(found.problems)
    console().print(f"\n{count} problem(s) to mend." if count else "\nNo problems found.")
