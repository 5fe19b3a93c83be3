"""Print what `smlentf check` found."""

from collections.abc import Sequence

from smlentf.cli.common import console, plain
from smlentf.core.tracks import Collection
from smlentf.io.scan import Scan
from smlentf.tagging.check import Findings
from smlentf.tagging.synonyms import likely_synonyms


def _section(title: str, lines: list[str], style: str) -> None:
    if lines:
        out = console()
        out.print(f"\n{title}", style=style)
        for line in dict.fromkeys(lines):
            out.print(plain(f"  {line}"), soft_wrap=True)


def _print_tags(collection: Collection) -> None:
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
    synonyms = [" / ".join(counted(group)) for group in likely_synonyms(collection.vocabulary)]
    _section("Likely synonyms", synonyms, "bold")


def show(subject: Collection | Scan, found: Findings) -> None:
    if isinstance(subject, Collection):
        _print_tags(subject)
    else:
        console().print(plain(f"{len(subject.tracks)} audio files", "bold"))
        if subject.summary:
            console().print(plain(subject.summary))
    _section("Warnings", found.warnings, "bold yellow")
    _section("Problems", found.problems, "bold red")
    count = len(found.problems)
    console().print(f"\n{count} problem(s) to mend." if count else "\nNo problems found.")
