"""Find every problem in a collection or a folder, before a long run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

from smlentf.audio.sound import open_audio
from smlentf.core.arrays import Views, stack
from smlentf.core.errors import AudioError, Failure, SmlentfError
from smlentf.core.files import stamp
from smlentf.core.names import name_key
from smlentf.core.parallel import for_each
from smlentf.core.progress import progress
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.experiment.synonyms import Synonyms, find_synonyms
from smlentf.experiment.transfer import with_test_collection
from smlentf.library.copies import same_recordings, sharing
from smlentf.library.features import look_up
from smlentf.library.index import duration, file_index
from smlentf.library.library import Library
from smlentf.library.scan import Scan, kind_of
from smlentf.library.store import is_analysed
from smlentf.method.features.cortical import Cortical
from smlentf.method.parts import FeatureTable
from smlentf.systems import registry
from smlentf.systems.selection import choose_systems, reading_notes
from smlentf.systems.system import audio_features, features_named, table_names

SAME_SECONDS = 2.0  # Two encodings of one recording differ in length by no more.
_WHOLE_UP_TO = 100 * 2**20  # Bytes of audio that can be decoded in seconds.
_OPENING_SECONDS = 5


def find_copies(tracks: Sequence[Track]) -> list[list[str]]:
    """Group the files with the same audio, or with the same artist, title and length."""
    by_path, seconds = {track.path: track for track in tracks if track.path}, {}
    for path in progress(by_path, len(by_path), "Looking for copies"):
        with suppress(AudioError):
            seconds[path] = duration(path)
    readable = [by_path[path] for path in sorted(seconds, key=seconds.__getitem__)]
    paths = [track.path for track in readable]
    links = [(paths[a], paths[b]) for rows in same_recordings(readable) for a, b in pairwise(rows)]
    names = (t.artist and t.title and (name_key(t.artist), name_key(t.title)) for t in readable)
    for rows in sharing(names):
        alike = pairwise(paths[row] for row in rows)
        links += [(a, b) for a, b in alike if seconds[b] - seconds[a] <= SAME_SECONDS]
    group_of = {path: [path] for pair in links for path in pair}
    for one, other in links:
        if (kept := group_of[one]) is not (joined := group_of[other]):
            kept += joined
            group_of.update(dict.fromkeys(joined, kept))
    return sorted({id(group): sorted(group) for group in group_of.values()}.values())


@dataclass
class Findings:
    scan: Scan | None = None  # What the folders hold, unless the source is a table for a run.
    collection: Collection | None = None  # The tagged tracks, if any source can have some.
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


def _examined(paths: Sequence[str], whole: bool, cores: int) -> dict[str, tuple[str, bool]]:
    """Examine each file, unless it has passed as thorough a check and has not changed since."""
    index, found = file_index(), {}
    records = {path: index.look_up(path) for path in paths}
    for path, record in records.items():
        if record.checked and record.checked[0] >= whole:
            found[path] = record.checked[1], True
    new = [path for path in records if path not in found]
    results = for_each(partial(_examine_file, whole=whole), new, cores, "Checking files")
    for (cause, usable), path in zip(results, new):
        found[path] = cause, usable
        if usable:
            records[path].checked = whole, cause
            index.put(path, records[path])
    return found


def _is_small(paths: Sequence[str]) -> bool:
    totals = accumulate((stamp(path) or (0,))[0] for path in paths)
    return all(total <= _WHOLE_UP_TO for total in totals)


def _synonyms(library: Library, listens: bool, warnings: list[str]) -> list[Synonyms]:
    """Find synonyms. Unless it `listens`, a large library is heard only as far as it is stored."""
    (part,) = audio_features("cortical", library.settings)  # So that `train` can use the work.
    assert isinstance(part, Cortical)

    def listen(tracks: Sequence[Track]) -> tuple[list[Track], Views]:
        tracks = [track for track in tracks if track.path and stamp(track.path)]
        if not (listens or _is_small([track.path for track in tracks])):
            stored = [
                each for each in tracks if is_analysed([part], file_index().look_up(each.path))
            ]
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
    examined = _examined(paths, whole, cores)
    for track in tracks:
        cause, usable = examined[track.path]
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
            found = look_up(part, collection.tracks, collection.folder)
            lines += [f"{each}." for each in found if isinstance(each, Failure)]
    return lines


def _check_for_a_run(collection: Collection, settings: Settings, found: Findings) -> bool:
    """Check the systems, tables of features and folds, and tell whether any system needs audio."""
    from smlentf.experiment.folds import make_folds  # The workers need no SciPy.

    needs_audio = collection.has_audio
    try:
        if collection.tracks:
            notes: list[str] = []
            systems = choose_systems(collection, settings, notes.append)
            # Someone who names no systems may mean to train, and to run none of these.
            idle = [] if "systems" in settings.given else reading_notes(systems, collection)
            found.warnings += [note for note in notes if note not in idle]
            needs_audio = any(system.needs_audio for system in systems)
            bad_tracks = found.warnings if settings.skip_bad_tracks else found.problems
            bad_tracks += _missing_rows(collection, settings)
        if len(collection.tracks) > 1:
            found.warnings += make_folds(collection, settings).notes
    except SmlentfError as error:
        found.problems.append(str(error))
    return needs_audio


def _readable(library: Library, unusable: Sequence[tuple[Track, str]]) -> list[Path]:
    """Return the sources that may have tags. A file with an unknown suffix was taken for audio."""
    failed = {name for name, _ in library.failures} | {track.id for track, _ in unusable}
    known = (path for path in library.sources if kind_of(path) == kind_of(path, "files"))
    return [path for path in known if str(path) not in failed]


def check_library(library: Library, thorough: bool, listens: bool = False) -> Findings:
    """Check a library's files, and then its tags.

    A lone table or a preset must be fit for a run. Other sources may be there only to be tagged,
    so their tags can give only warnings.
    """
    settings, found = library.settings_as_given, Findings()
    is_lone_table = len(library.sources) == 1 and kind_of(library.sources[0]) == "table"
    is_for_a_run = is_lone_table or bool(settings.preset)
    if is_for_a_run:
        collection = library.training.collection
        if settings.test_collection and not collection.problems:
            collection = with_test_collection(collection, settings)
        found.warnings, found.problems = list(collection.notes), list(collection.problems)
        # A table's untagged tracks stop no training, but are the ones to be filled in.
        untagged = [] if settings.preset else [track for track, _ in collection.left_out]
        needs_audio = _check_for_a_run(collection, settings, found)
        tracks = collection.tracks + untagged if needs_audio else []
        harmless = {track.id for track in (tracks if settings.skip_bad_tracks else untagged)}
    else:
        found.scan, tracks, harmless = library.scan, library.tracks, set()
        found.warnings = list(library.about.notes)
        found.problems = [f"{failure}." for failure in library.failures]

    unusable = _unusable_files(tracks, thorough, library.cores, found.warnings)
    for track, line in unusable:
        (found.warnings if track.id in harmless else found.problems).append(line)
    found.copies = find_copies(tracks)

    if not is_for_a_run:
        if not (sources := _readable(library, unusable)):
            return found
        library = Library.open(settings, sources, library.cores)
        found.warnings += library.training.about.notes  # These matter even if no tag is left.
    found.collection = collection = library.training.collection
    if collection.tracks:
        if not is_for_a_run:
            found.warnings += collection.notes + collection.problems
        found.synonyms = _synonyms(library.training, listens or thorough, found.warnings)
    return found
