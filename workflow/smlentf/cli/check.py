"""smlentf check."""

from functools import partial
from pathlib import Path

from smlentf.cli.common import console, plain
from smlentf.collection.check import fault, likely_synonyms
from smlentf.collection.folds import identical_files, make_folds
from smlentf.collection.prepare import prepared
from smlentf.collection.sources import read_collection
from smlentf.collection.tracks import Collection
from smlentf.errors import SmlentfError
from smlentf.features.precomputed import look_up
from smlentf.files import stamp
from smlentf.parallel import for_each
from smlentf.selection import DimensionsError, choose_dimensions, choose_systems
from smlentf.settings import Settings

_WHOLE_UP_TO = 100 * 2**20  # Bytes of audio that can be decoded in seconds.


def _check_files(
    collection: Collection, settings: Settings, thorough: bool, cores: int
) -> list[str]:
    paths = [track.path for track in collection.tracks]
    whole = thorough or sum((stamp(path) or (0,))[0] for path in paths) <= _WHOLE_UP_TO
    if not whole:
        collection.notes.append(
            "Only the start of each file was decoded; --thorough decodes all of it."
        )
    causes = for_each(
        partial(fault, whole=whole, excerpt_seconds=settings["excerpt_seconds"]),
        paths,
        cores,
        "Checking files",
    )
    return [
        f"{track.path}{f' (row {track.row})' if track.row else ''}: {cause}."
        for cause, track in zip(causes, collection.tracks)
        if cause
    ]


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
                Path(settings["precomputed"]), collection.tracks, Path(collection.source).parent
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
            for each in systems:
                choose_dimensions(each, folds.fewest_training, settings, collection.notes.append)
    except DimensionsError as error:  # The default tagger has no k.
        collection.notes.append(str(error))
    except SmlentfError as error:
        collection.problems.append(str(error))
    if needs_audio:
        bad += _check_files(collection, settings, thorough, cores)
    (collection.notes if settings["skip_bad_tracks"] else collection.problems).extend(bad)


def run(settings: Settings, thorough: bool, cores: int) -> int:
    collection = read_collection(prepared(settings))
    _examine(collection, settings, thorough, cores)
    counts, out = collection.tag_counts(), console()
    by_count = sorted(collection.vocabulary, key=lambda tag: -counts[tag])

    def counted(tags: list[str] | tuple[str, ...]) -> list[str]:
        return [f"{tag} ({counts[tag]})" for tag in tags]

    def section(title: str, lines: list[str], style: str) -> None:
        if lines:
            out.print(f"\n{title}", style=style)
            for line in dict.fromkeys(lines):
                out.print(plain(f"  {line}"), soft_wrap=True)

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
    section(
        "Likely synonyms",
        [" / ".join(counted(group)) for group in likely_synonyms(collection.vocabulary)],
        "bold",
    )
    section("Warnings", collection.notes, "bold yellow")
    section("Problems", collection.problems, "bold red")
    out.print(
        f"\n{len(collection.problems)} problem(s) to mend."
        if collection.problems
        else "\nNo problems found."
    )
    return int(bool(collection.problems))
