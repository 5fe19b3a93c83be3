"""smlentf check."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from smlentf.cli.common import console, plain
from smlentf.collection.check import examine_file, likely_synonyms
from smlentf.collection.folds import identical_files, make_folds
from smlentf.collection.paths import is_audio
from smlentf.collection.prepare import prepared
from smlentf.collection.scan import scan_sources
from smlentf.collection.sources import read_collection
from smlentf.collection.tracks import Collection, Track
from smlentf.errors import SmlentfError
from smlentf.features.precomputed import look_up
from smlentf.files import stamp
from smlentf.parallel import for_each
from smlentf.selection import choose_systems
from smlentf.settings import PRESETS, Settings

_WHOLE_UP_TO = 100 * 2**20  # Bytes of audio that can be decoded in seconds.


def _check_files(
    tracks: Sequence[Track], thorough: bool, cores: int, warnings: list[str]
) -> list[str]:
    """The files that cannot be used. Those that can, with a flaw, join `warnings`."""
    paths, bad = [track.path for track in tracks], list[str]()
    whole = thorough or sum((stamp(path) or (0,))[0] for path in paths) <= _WHOLE_UP_TO
    if not whole:
        warnings.append("Only the start of each file was decoded; --thorough decodes all of it.")
    findings = for_each(partial(examine_file, whole=whole), paths, cores, "Checking files")
    for (cause, usable), track in zip(findings, tracks):
        if cause:
            where = f"{track.path} (row {track.row})" if track.row else track.path
            (warnings if usable else bad).append(f"{where}: {cause}.")
    return bad


def _examine(collection: Collection, settings: Settings, thorough: bool, cores: int) -> None:
    """Add to the collection's notes and problems."""
    bad, needs_audio = [], collection.has_audio
    try:
        systems = (
            choose_systems(collection, settings, collection.notes.append)
            if collection.tracks
            else []
        )
        needs_audio = any(each.needs_audio for each in systems)
        if settings["precomputed"]:
            found = look_up(
                Path(settings["precomputed"]),
                collection.tracks,
                Path(collection.source).parent,
                settings["path_prefixes"],
            )
            bad = [
                f"{track.id}: {cause}."
                for track, cause in zip(collection.tracks, found)
                if isinstance(cause, str)
            ]
        if len(collection.tracks) > 1:
            folds = make_folds(
                collection, settings["folds"], settings["seed"], identical_files(collection.tracks)
            )
            collection.notes += folds.notes
    except SmlentfError as error:
        collection.problems.append(str(error))
    if needs_audio:
        bad += _check_files(collection.tracks, thorough, cores, collection.notes)
    (collection.notes if settings["skip_bad_tracks"] else collection.problems).extend(bad)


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


def run(sources: list[str], settings: Settings, thorough: bool, cores: int) -> int:
    is_table = not os.path.isdir(sources[0]) and not is_audio(sources[0])  # noqa: PTH112
    if len(sources) == 1 and (is_table or settings["collection"] in PRESETS):
        collection = read_collection(prepared(settings))
        _examine(collection, settings, thorough, cores)
        _print_tags(collection)
        warnings, problems = collection.notes, collection.problems
    else:
        scan, warnings = scan_sources(map(Path, sources)), []
        problems = [f"{path}: {cause}." for path, cause in scan.failures]
        problems += _check_files(scan.tracks, thorough, cores, warnings)
        console().print(plain(f"{len(scan.tracks)} audio files", "bold"))
        if scan.summary:
            console().print(plain(scan.summary))
    _section("Warnings", warnings, "bold yellow")
    _section("Problems", problems, "bold red")
    console().print(
        f"\n{len(problems)} problem(s) to mend." if problems else "\nNo problems found."
    )
    return int(bool(problems))
