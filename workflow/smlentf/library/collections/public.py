"""Local copies of MagnaTagATune and MTG-Jamendo, as their makers lay them out."""

import os
from pathlib import Path

from msgspec.structs import replace

from smlentf.core.errors import SmlentfError, some
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.library.paths import is_audio
from smlentf.library.tables.tracks import TrackTable

# The folders that the literature uses for each part.
_MAGNA_SPLIT = {
    **dict.fromkeys("0123456789ab", "train"),
    "c": "validation",
    **dict.fromkeys("def", "test"),
}


def _folder(settings: Settings, holding: str) -> Path:
    if not settings.data_dir or not Path(settings.data_dir, holding).exists():
        raise SmlentfError(
            f"{settings.collection} needs a local copy: "
            f"set data_dir to the folder that holds {holding}."
        )
    return Path(settings.data_dir)


def _entries(path: Path, folder: Path, collection: Collection, settings: Settings) -> list[Track]:
    """The audio's own folders may lie in `folder` itself, or in `audio` or `mp3` under it."""
    table = TrackTable(path, settings)
    collection.notes += table.notes
    audio = next((folder / name for name in ("audio", "mp3") if (folder / name).is_dir()), folder)
    return list(table.entries(collection.problems, audio))


def _either_quality(path: str) -> str:
    """MTG-Jamendo's smaller download has 1009600.low.mp3 for 1009600.mp3."""
    low = path.removesuffix(".mp3") + ".low.mp3"
    return low if not os.path.lexists(path) and os.path.lexists(low) else path


def keep_heard(collection: Collection, entries: list[Track], folder: Path) -> list[Track]:
    """List and leave out the tracks with no audio. With labels alone, keep all, without paths."""
    present = [bool(entry.path) and Path(entry.path).is_file() for entry in entries]
    if not any(present):
        if stray := next((path for path in folder.rglob("*") if is_audio(path.name)), None):
            collection.problems.append(
                f"{folder}: holds audio, such as {stray}, but none under the names that the "
                "labels give; lay it out as docs/configuration.md says under Presets."
            )
        return [replace(entry, path="") for entry in entries]
    if absent := [entry for entry, heard in zip(entries, present) if not heard]:
        collection.left_out += [(entry, "has no audio") for entry in absent]
        collection.notes.append(
            f"{len(absent)} track(s) with no audio are left out: "
            f"{some([entry.id for entry in absent])}."
        )
    return [entry for entry, heard in zip(entries, present) if heard]


def read_magnatagatune(settings: Settings) -> Collection:
    folder = _folder(settings, "annotations_final.csv")
    collection = Collection(str(folder), has_split=True)
    entries = []
    for entry in _entries(folder / "annotations_final.csv", folder, collection, settings):
        path = Path(entry.path)  # Named artist-album-number-title-start-end.mp3.
        entries.append(
            replace(
                entry,
                artist=path.name.split("-")[0],
                fold=_MAGNA_SPLIT.get(path.parent.name, "train"),
            )
        )
    collection.entries = keep_heard(collection, entries, folder)
    return collection


def read_jamendo(settings: Settings) -> Collection:
    subset = "" if settings.jamendo_subset == "all" else f"_{settings.jamendo_subset}"
    start = f"data/splits/split-{settings.jamendo_split}/autotagging{subset}"
    folder = _folder(settings, f"{start}-train.tsv")
    collection = Collection(str(folder), has_split=True)
    entries = [
        replace(entry, fold=part, path=_either_quality(entry.path))
        for part in ("train", "validation", "test")
        for entry in _entries(folder / f"{start}-{part}.tsv", folder, collection, settings)
    ]
    collection.entries = keep_heard(collection, entries, folder)
    return collection
