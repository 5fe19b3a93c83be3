"""Store features by the hash of their audio, and arrays for many recordings in one file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array, Segment, State, Views, prefixed, section, stack, take
from smlentf.core.errors import DamagedError, NoSoundError
from smlentf.core.files import digest, identity
from smlentf.core.npz import load_arrays, save_arrays
from smlentf.library.analysis import SIGNAL_VERSION, WINDOW_SECONDS, Analysis, analyse
from smlentf.library.index import FileRecord, audio_hash, duration, store_folder
from smlentf.method.parts import FeatureSet
from smlentf.systems.registry import plugin_digest

_HASH = "S32"
Compute = Callable[[list[int]], Iterable[State]]
"""Turns tracks' numbers into batches of rows. `track` has each row's, and a track may have many."""


def version_name(part: type[FeatureSet] | FeatureSet) -> str:
    return f"v{part.version}.{SIGNAL_VERSION}"


def cache_key(part: FeatureSet) -> str:
    """Return a key that is equal wherever a feature set gives the same values."""
    return f"{version_name(part)}/{digest(part.stored_under())}{plugin_digest(type(part))}"


def _place(part: FeatureSet, audio: str, in_windows: bool = False) -> Path:
    part = replace(part, listen_seconds=None) if in_windows else part  # Windows cover everything.
    folder = cache_key(part) + (f"-{WINDOW_SECONDS}s" if in_windows else "")
    return store_folder("features") / part.name / folder / audio[:2] / f"{audio}.npz"


def _as_heard(part: FeatureSet, seconds: float) -> FeatureSet:
    """Return a part without `listen_seconds` if a track is too short for that to matter."""
    is_whole = seconds <= (part.listen_seconds or 0) and not part.needs_weights
    return replace(part, listen_seconds=None) if is_whole else part


def is_stored(part: FeatureSet, audio: str, in_windows: bool = False) -> bool:
    return _place(part, audio, in_windows).exists()


def _load(place: Path) -> Analysis | None:
    try:
        arrays = load_arrays(place)
    except (OSError, DamagedError):
        return None
    views = section("segments", arrays)
    segments = [
        Segment(start, end, take(views, at), weight)
        for at, (start, end, weight) in enumerate(arrays["times"].tolist())
    ]
    return Analysis(section("views", arrays), segments, str(arrays["warning"]))


def store(part: FeatureSet, audio: str, analysis: Analysis, in_windows: bool = False) -> None:
    arrays = {
        "warning": np.array(analysis.warning),
        "times": np.array([(each.start, each.end, each.weight) for each in analysis.segments]),
        **prefixed("views", analysis.views),
    }
    if analysis.segments:
        arrays |= prefixed("segments", stack([each.views for each in analysis.segments]))
    with suppress(OSError):  # A store that cannot be written only costs time.
        save_arrays(_place(part, audio, in_windows), arrays)


def stored_analyses(
    parts: Sequence[FeatureSet], path: str, in_windows: bool = False
) -> list[Analysis]:
    """Return a file's features from each set, and analyse what is missing. Raise AudioError."""
    before, audio = identity(path), audio_hash(path)
    heard = {part.name: _as_heard(part, duration(path)) for part in parts}
    found = {
        part.name: _load(_place(heard[part.name], audio, in_windows))
        or _load(_place(part, audio, in_windows))  # Imported features come with no length.
        for part in parts
    }
    missing = [part for part in parts if found[part.name] is None]
    try:
        analyses = analyse(missing, path, None, in_windows) if missing else []
    except NoSoundError as cause:
        analyses = [Analysis({}, [], str(cause))] * len(missing)
    for part, analysis in zip(missing, analyses):
        found[part.name] = analysis
        if identity(path) == before:  # A file that is still being written has other audio by now.
            store(heard[part.name], audio, analysis, in_windows)
    analyses = [analysis for analysis in found.values() if analysis is not None]
    if empty := [each for each in analyses if not (each.views or each.segments)]:
        raise NoSoundError(empty[0].warning)
    return analyses


def is_analysed(parts: Sequence[FeatureSet], record: FileRecord, in_windows: bool = False) -> bool:
    """Tell whether a file has some feature sets without being opened."""
    if not record.audio or record.seconds is None:
        return False
    return all(
        is_stored(_as_heard(part, record.seconds), record.audio, in_windows)
        or is_stored(part, record.audio, in_windows)
        for part in parts
    )


def stored_encoding(key: str, path: str, encode: Callable[[str], Views]) -> Views:
    """Return what an encoder makes of a file, and run it only if need be. Raise AudioError."""
    before, audio = identity(path), audio_hash(path)
    place = store_folder("features") / f"encoders/v{SIGNAL_VERSION}/{key}/{audio[:2]}/{audio}.npz"
    with suppress(OSError, DamagedError):
        return load_arrays(place)
    views = encode(path)
    if identity(path) == before:
        with suppress(OSError):
            save_arrays(place, views)
    return views


def joined(batches: Sequence[State]) -> State:
    if len(batches) < 2:
        return batches[0] if batches else {"track": np.empty(0, int)}
    return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}


def _rows_of(stored: State, wanted: Array) -> State:
    """Return the stored rows of some recordings. `track` has each row's place among those."""
    starts = np.searchsorted(stored["audio"], wanted)
    counts = np.searchsorted(stored["audio"], wanted, "right") - starts
    tracks = np.repeat(np.arange(len(wanted)), counts)
    rows = np.arange(len(tracks)) + (starts - (np.cumsum(counts) - counts))[tracks]
    return {"track": tracks, **{name: own[rows] for name, own in stored.items() if name != "audio"}}


def _in_order(batches: Sequence[State], by: str) -> State:
    rows = joined([batch for batch in batches if len(batch[by])])
    return take(rows, np.argsort(rows[by], kind="stable"))


def _add_rows(place: Path, earlier: State, batches: Sequence[State], audio: Array) -> None:
    """Store some batches beside the `earlier` rows. Copies of a recording are stored once."""
    new = joined(batches)
    tracks = np.unique(new["track"])
    firsts = tracks[np.unique(audio[tracks], return_index=True)[1]]
    new = take(new, np.isin(new["track"], firsts[audio[firsts] != b""]))
    new["audio"] = audio[new.pop("track")]
    earlier = take(earlier, ~np.isin(earlier["audio"], new["audio"]))
    with suppress(OSError):
        if len(new["audio"]):
            save_arrays(place, _in_order([earlier, new], "audio"))


def cached_rows(
    place: Path,
    recordings: Callable[[], Sequence[str]],
    compute: Compute,
    in_use: Callable[[], Sequence[str]],
) -> Iterator[State]:
    """Yield the rows of some tracks in order, and compute only those that the file lacks.

    `recordings` gives each track's hash as far as it is known, which `compute` may further. The
    file keeps the rows of the recordings that are `in_use`.
    """
    wanted = np.array(recordings(), _HASH)
    try:
        stored = load_arrays(place)
    except (OSError, DamagedError):
        stored = {"audio": np.empty(0, _HASH)}
    known, batches, done = _rows_of(stored, wanted), [], 0
    lacking = np.setdiff1d(np.arange(len(wanted)), known["track"]).tolist()
    for batch in compute(lacking) if lacking else ():
        batches.append(batch)
        start, done = done, int(np.searchsorted(known["track"], batch["track"][-1]))
        yield _in_order([take(known, slice(start, done)), batch], "track")
    if batches:
        earlier = take(stored, np.isin(stored["audio"], np.array(in_use(), _HASH)))
        _add_rows(place, earlier, batches, np.array(recordings(), _HASH))
    if done < len(known["track"]):
        yield take(known, slice(done, None))
