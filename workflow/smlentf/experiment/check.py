"""Find every problem in a collection or a folder, before a long run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from smlentf.core.arrays import Views, stack
from smlentf.core.errors import AudioError, Failure, SmlentfError
from smlentf.core.parallel import for_each
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.datasets.prepare import prepared
from smlentf.experiment.synonyms import Synonyms, find_synonyms
from smlentf.io.audio.sound import open_audio
from smlentf.io.files import stamp
from smlentf.io.index import file_index, file_tags, recording_of
from smlentf.io.scan import Scan
from smlentf.io.source_kinds import kind_of
from smlentf.library.copies import find_copies
from smlentf.library.labels import FieldReader
from smlentf.library.library import Library
from smlentf.library.sources import sources_to_tag
from smlentf.library.store import is_stored
from smlentf.systems import registry
from smlentf.systems.builtin.features import Cortical
from smlentf.systems.parts import FeatureTable
from smlentf.systems.selection import choose_systems, reading_notes
from smlentf.systems.system import audio_features, features_named, table_names

_WHOLE_UP_TO = 100 * 2**20  # Bytes of audio that can be decoded in seconds.
_OPENING_SECONDS = 5


@dataclass
class Findings:
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Any of these would stop a command.
    synonyms: list[Synonyms] = field(default_factory=list)
    copies: list[list[str]] = field(default_factory=list)  # The files of each such recording.


def _examine_file(path: str, *, whole: bool) -> tuple[str, bool]:
    """Return what is wrong with a file, if anything, and whether it can be used all the same.

    Unless `whole`, a file with a good opening is measured and not decoded further.
    """
    if not whole:
        with suppress(AudioError), open_audio(path, opening_seconds=_OPENING_SECONDS) as audio:
            return audio.warning, True
    try:
        with open_audio(path) as audio:
            return audio.warning, True
    except AudioError as cause:
        return str(cause), False


def _is_small(paths: Sequence[str]) -> bool:
    return sum((stamp(path) or (0,))[0] for path in paths) <= _WHOLE_UP_TO


def _synonyms(library: Library, listens: bool, warnings: list[str]) -> list[Synonyms]:
    """Find synonyms. Unless it `listens`, a large library is heard only as far as it is stored."""
    (part,) = audio_features("cortical", library.settings)  # So that `train` can use the work.
    assert isinstance(part, Cortical)

    def is_analysed(track: Track) -> bool:
        seconds = file_index().look_up(track.path).seconds
        return is_stored(part, recording_of(track.path), seconds=seconds)

    def listen(tracks: Sequence[Track]) -> tuple[list[Track], Views]:
        tracks = [track for track in tracks if track.path and stamp(track.path)]
        if not (listens or _is_small([track.path for track in tracks])):
            stored = list(filter(is_analysed, tracks))
            if len(stored) < len(tracks):
                warnings.append(
                    "With --aliases FILE, `check` also looks for synonyms whose tracks sound alike."
                )
            tracks = stored
        found = list(library.features([part], tracks))
        return [track for track, _ in found], stack(
            [each.views for _, each in found]
        ) if found else {}

    return find_synonyms(library.collection, listen)


def _unusable_files(
    tracks: Sequence[Track], thorough: bool, cores: int, warnings: list[str]
) -> list[tuple[Track, str]]:
    """Return the bad tracks with their messages. A flaw in a usable one joins `warnings`."""
    paths, unusable = [track.path for track in tracks], []
    whole = thorough or _is_small(paths)
    if not whole:
        warnings.append("Only the start of each file was decoded; --thorough decodes all of it.")
    examined = for_each(partial(_examine_file, whole=whole), paths, cores, "Checking files")
    for (cause, usable), track in zip(examined, tracks):
        line = (
            f"{track.path} (row {track.row}): {cause}." if track.row else f"{track.path}: {cause}."
        )
        if not usable:
            unusable.append((track, line))
        elif cause:
            warnings.append(line)
    return unusable


def _missing_rows(collection: Collection, settings: Settings) -> list[str]:
    """Name the tracks that a table of features cannot serve, whether or not a system reads it."""
    lines = []
    for name in (*registry.names("features", with_plugins=False), *table_names(settings)):
        part = features_named(name, settings)
        if isinstance(part, FeatureTable) and not part.lacks():
            found = part.look_up(collection.tracks, collection.folder)
            lines += [f"{each}." for each in found if isinstance(each, Failure)]
    return lines


def check_collection(
    settings: Settings, thorough: bool, cores: int, listens: bool = False
) -> tuple[Collection, Findings]:
    from smlentf.experiment.folds import make_folds  # The workers need no SciPy.

    library = Library.to_learn(prepared(settings), cores)
    collection = library.collection
    found = Findings(list(collection.notes), list(collection.problems))
    found.synonyms = _synonyms(library, listens or thorough, found.warnings)
    bad_tracks = found.warnings if settings.skip_bad_tracks else found.problems
    needs_audio = collection.has_audio
    try:
        if collection.tracks:
            systems = choose_systems(collection, settings, found.warnings.append)
            if (
                "systems" not in settings.given
            ):  # The user may mean to train, and run none of these.
                idle = reading_notes(systems, collection)
                found.warnings[:] = [note for note in found.warnings if note not in idle]
            needs_audio = any(each.needs_audio for each in systems)
            bad_tracks += _missing_rows(collection, settings)
        if len(collection.tracks) > 1:
            found.warnings += make_folds(collection, settings).notes
    except SmlentfError as error:
        found.problems.append(str(error))
    if needs_audio:
        # A table's untagged tracks stop no training, but are the ones to be filled in.
        untagged = [] if settings.preset else [track for track, _ in collection.left_out]
        tracks, left_out = collection.tracks + untagged, {track.id for track in untagged}
        for track, line in _unusable_files(tracks, thorough, cores, found.warnings):
            (found.warnings if track.id in left_out else bad_tracks).append(line)
        found.copies = find_copies(tracks)
    return collection, found


def check_library(
    sources: Sequence[Path], settings: Settings, thorough: bool, cores: int, listens: bool = False
) -> tuple[Scan, Collection | None, Findings]:
    """Check folders, playlists and exports, which need no tags if they are to be tagged."""
    source, scan = sources_to_tag(sources, settings)
    found = Findings(source.about.notes, [f"{failure}." for failure in scan.failures])
    unusable = _unusable_files(scan.tracks, thorough, cores, found.warnings)
    found.problems += [line for _, line in unusable]
    failed = {path for path, _ in scan.failures} | {track.id for track, _ in unusable}
    # A file with an unknown suffix has been taken for audio, and has no tags to read.
    good = [
        each
        for each in sources
        if kind_of(each) == kind_of(each, "files") and str(each) not in failed
    ]
    reader = FieldReader((), settings)
    found.copies = find_copies([reader.with_file_tags(t, file_tags(t.path)) for t in scan.tracks])
    if not good:
        return scan, None, found
    first, *others = (str(each.absolute()) for each in good)
    named = settings.changed({"collection": first, "more_sources": others})
    library = Library.to_learn(named, cores)
    found.warnings += library.about.notes  # What was read matters even if it left no tags.
    if (collection := library.collection).tracks:
        found.warnings += collection.notes + collection.problems
        found.synonyms = _synonyms(library, listens or thorough, found.warnings)
    return scan, collection, found
