"""A user's audio files: finding them, and their features."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from smlentf.arrays import Views, stack
from smlentf.collection.tracks import Collection, Track
from smlentf.errors import SmlentfError, bad_tracks_error
from smlentf.features.cache import cached_features
from smlentf.features.precomputed import look_up
from smlentf.parallel import for_each
from smlentf.settings import Settings
from smlentf.steps import Step
from smlentf.tagging.model import Model

AUDIO_SUFFIXES = tuple(
    f".{name}"
    for name in "aac aif aifc aiff ape caf flac m4a mka mp3 oga ogg opus wav wave wma wv".split()
)
_TRACKS_AT_ONCE = 256
Failures = list[tuple[str, str]]
"""Files that cannot be used, each with its cause."""


def find_audio(sources: Iterable[Path], failures: Failures) -> list[Track]:
    """The files that are named, and the audio files in the folders, without hidden ones."""

    def unreadable(error: OSError) -> None:
        failures.append(
            (error.filename, f"cannot be listed ({error.strerror}); check its permissions")
        )

    paths: list[Path] = []
    for source in sources:
        if not os.path.isdir(source):  # noqa: PTH112  (Path.is_dir raises on a name too long)
            paths.append(source)
            continue
        found, visited = [], set()
        for folder, inner, names in os.walk(source, onerror=unreadable, followlinks=True):
            real = Path(folder).resolve()
            inner[:] = (
                []
                if real in visited
                else sorted(name for name in inner if not name.startswith("."))
            )
            if real not in visited:
                found += [
                    Path(folder, name)
                    for name in names
                    if name.lower().endswith(AUDIO_SUFFIXES) and not name.startswith("._")
                ]
            visited.add(real)
        if not found:
            failures.append((str(source), "holds no audio files; name another folder"))
        paths += sorted(found)
    return [Track(str(path), str(path.absolute())) for path in dict.fromkeys(paths)]


def _features(
    step: Step, tracks: Sequence[Track], settings: Settings, cores: int, folder: Path
) -> Iterable[Views | str]:
    if step.name != "precomputed":
        return for_each(
            partial(cached_features, step), [track.path for track in tracks], cores, "Listening"
        )
    if not settings["precomputed"]:
        raise SmlentfError(
            "This model reads embeddings, not audio; "
            "give their table with --config precomputed=FILE."
        )
    return look_up(Path(settings["precomputed"]), tracks, folder)


def training_features(
    step: Step, collection: Collection, settings: Settings, cores: int
) -> tuple[Collection, Views]:
    """The collection without its bad tracks, if they may be skipped, and its features."""
    found = list(
        zip(
            _features(step, collection.tracks, settings, cores, Path(collection.source).parent),
            collection.tracks,
        )
    )
    bad = [(track, cause) for cause, track in found if isinstance(cause, str)]
    lines = [f"{track.path or track.id}: {cause}" for track, cause in bad]
    if bad and not settings["skip_bad_tracks"]:
        raise bad_tracks_error(lines)
    usable = collection.without({track.id: cause for track, cause in bad})
    usable.notes = [f"Skipped {line}." for line in lines]
    return usable, stack([views for views, _ in found if not isinstance(views, str)])


def listen(
    model: Model, tracks: Sequence[Track], settings: Settings, cores: int, failures: Failures
) -> Iterator[tuple[list[Track], Views]]:
    """The good tracks and their features, a batch at a time. Bad ones join `failures`."""

    def good() -> Iterator[tuple[Track, Views]]:
        for views, track in zip(
            _features(model.features, tracks, settings, cores, Path.cwd()), tracks
        ):
            if isinstance(views, str):
                failures.append((track.id, views))
            elif {name: list(view.shape) for name, view in views.items()} != model.header["views"]:
                failures.append(
                    (
                        track.id,
                        "has features of another size than the model's; "
                        "use the same kind as in training",
                    )
                )
            else:
                yield track, views

    heard = good()
    while batch := list(islice(heard, _TRACKS_AT_ONCE)):
        yield [track for track, _ in batch], stack([views for _, views in batch])
