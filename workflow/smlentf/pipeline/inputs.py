"""Show Snakemake the user's files: tables as inputs, and their content and the audio as params."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from smlentf.core.files import content_stamp, digest, stamp
from smlentf.core.tracks import Track
from smlentf.library.index import portable_stamps
from smlentf.pipeline.batches import safe_name
from smlentf.pipeline.plan import Plan
from smlentf.pipeline.setup import PLAIN_PATH, as_typed
from smlentf.systems.configure import Values

_FOLDER = Path(".snakemake/smlentf")


class Inputs:
    """Nothing here holds an absolute path, so that a project or its results can be moved."""

    def __init__(self, plan: Plan, prefix: str, callers_config: Values | None) -> None:
        self._plan, self._callers_config, settings = plan, callers_config, plan.settings
        self._music_folder = f"{settings.music_folder}/"
        self._folder = _FOLDER / digest(prefix) if prefix else _FOLDER
        self._folder.mkdir(parents=True, exist_ok=True)
        named = {"collection": settings.collection, "decisions": settings.decisions}
        named["test_collection"] = settings.test_collection
        named |= {f"source-{at}": path for at, path in enumerate(settings.more_sources, 2)}
        self.sources = {role: path for role, path in named.items() if path and Path(path).is_file()}
        self.lists_folder = str(self._folder / f"untagged-{digest(settings.untagged)}")
        # Snakemake takes results that it has no record of for current. This file is as old as
        # the record, and an input of the first jobs, so such results are made again.
        self.record = str(self._folder / "new-record")
        if not Path(self.record).exists():
            Path(self.record).touch()

    def names(self, role: str, path: str | None) -> list[str]:
        """Return a file's name as an input, if there is a file.

        That is a link, whose name is safe in a shell and stays the same after a move. In a module
        it is the file's own path, if that is safe, so that a caller's rule can make it.
        """
        if not path:
            return []
        if self._callers_config is not None:
            if PLAIN_PATH.fullmatch(typed := as_typed(path, self._callers_config)):
                return [typed]
            role = digest(path)
        link = self._folder / role / f"{safe_name(path)}.{safe_name(Path(path).suffix)}"
        if not link.is_symlink() or str(link.readlink()) != path:
            with suppress(OSError):  # Where there are no links, the params must do.
                link.parent.mkdir(exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(path)
        return [str(link)] if link.is_symlink() else []

    def stamps(self, *paths: str | None) -> dict[str, object]:
        """Return the sizes and times of some inputs, by which an older file is noticed too.

        In a module the files may be yet to be made, so Snakemake's own test must do.
        """
        if self._callers_config is not None:
            return {}
        return {Path(path).name: content_stamp(path) for path in paths if path}

    def paths(self, tracks: Sequence[Track]) -> dict[str, str]:
        """Return each track's path from the folder of the music, if it lies there."""
        return {track.id: track.path.removeprefix(self._music_folder) for track in tracks}

    @cached_property
    def _audio_stamps(self) -> dict[str, object]:
        paths = [track.path for track in self._plan.collection.tracks]
        # Snakemake follows the demo's files itself.
        return dict.fromkeys(paths) if self._plan.is_demo else portable_stamps(paths)

    def audio(self, tracks: Sequence[Track]) -> str:
        """Return a hash that changes when one of some tracks' files does."""
        return f"audio {digest([self._audio_stamps[track.path] for track in tracks])}"

    def megabytes(self, tracks: Sequence[Track]) -> float:
        return sum((stamp(track.path) or (0,))[0] for track in tracks) / 2**20

    @cached_property
    def tracks(self) -> str:
        """Return a hash of the tracks' ids and paths, by which other tables name them."""
        settings, paths = self._plan.settings, self.paths(self._plan.collection.tracks)
        return f"tracks {digest(paths, list(settings.path_prefixes), settings.encoding)}"

    @cached_property
    def labels(self) -> str:
        """Return a hash of all that the sources say but the titles, in any order of rows."""
        collection = self._plan.collection
        tracks = [replace(track, path="", title="", row=0) for track in collection.tracks]
        left_out = sorted((track.id, cause) for track, cause in collection.left_out)
        about = left_out, collection.fields, bool(collection.listeners), collection.answers_digest
        said = msgspec.to_builtins(tracks, order="deterministic")
        return f"tags and artists {digest(said, self.tracks, about)}"

    def has_labels(self, record: str) -> bool:
        """Tell whether the dataset was made from the labels that the sources have now."""
        return Path(record).exists() and Path(record).read_text() == self.labels

    @cached_property
    def content(self) -> str:
        """Return a hash of all that the sources say, and of their names."""
        titles = [track.title for track in self._plan.collection.tracks]
        names = [Path(path).name for path in self.sources.values()]
        return f"tags, artists and titles {digest(self.labels, titles, names)}"
