"""Apply a model to many tracks."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from smlentf.core.arrays import Clues, Views, stack
from smlentf.core.errors import SmlentfError
from smlentf.core.labelling import clues_of
from smlentf.core.settings import TAG_SETTINGS
from smlentf.core.tracks import Track
from smlentf.io.scan import scan_sources
from smlentf.library.features import features_of
from smlentf.systems.configure import Values, input_files, part_files, portable, resolve
from smlentf.systems.selection import lacking_table
from smlentf.tagging.loading import load_model, system_of
from smlentf.tagging.model import Room, Tag, TagOptions

log = logging.getLogger(__name__)
_TRACKS_AT_ONCE = 256
_ADJUSTABLE = (*TAG_SETTINGS, "encoding", "path_prefixes", "ranking", "context")
_OTHER_SIZE = "has features of another size than the model's; use the same kind as in training"


class Tagged(NamedTuple):
    track: Track
    tags: list[Tag]
    clues: Sequence[dict[str, float]] = ()  # If explained: for each tag, what each clue added.


class Tagger:
    """A model with the settings of this machine. Files that it cannot use join `failures`."""

    def __init__(self, model_file: Path, given: Values, cores: int) -> None:
        self.model, self._cores = load_model(model_file), cores
        header = self.model.header
        stored = {"blank": "unknown", **portable(header.settings), "ranking": "likely"}
        self.settings = resolve({**stored, **given})
        adjustable = [*_ADJUSTABLE, *part_files(self.settings)]
        if fixed := [name for name in given if name not in adjustable]:
            raise SmlentfError(
                f"{fixed[0]} cannot be changed for a trained model; "
                f"only {', '.join(adjustable)} can."
            )
        self._system = system_of(header, self.settings)
        if need := lacking_table(self._system):
            raise SmlentfError(f"{model_file}: this model needs {need}, with --config.")
        self.protected_paths = [str(model_file), *input_files(self.settings)]
        self.failures: list[tuple[str, str]] = []  # A file, and the cause.

    def find(self, sources: Sequence[Path]) -> list[Track]:
        """The files that are named, and the audio in the folders that are named."""
        scan = scan_sources(sources)
        if scan.summary:
            log.info("%s", scan.summary)
        self.failures += scan.failures
        return scan.tracks

    def _usable(self, tracks: Sequence[Track], folder: Path) -> Iterator[tuple[Track, Views]]:
        found = features_of(self._system.features, tracks, folder, self._cores)
        shapes = self.model.header.views
        for views, track in zip(found, tracks):
            if isinstance(views, str):
                self.failures.append((track.id, views))
            elif {name: list(view.shape) for name, view in views.items()} != shapes:
                self.failures.append((track.id, _OTHER_SIZE))
            else:
                yield track, views

    def batches(
        self, tracks: Sequence[Track], folder: Path | None = None
    ) -> Iterator[tuple[list[Track], Views]]:
        """The good tracks and their features, a few at a time. Their table is in `folder`."""
        usable = self._usable(tracks, folder or Path.cwd())
        while batch := list(islice(usable, _TRACKS_AT_ONCE)):
            yield [track for track, _ in batch], stack([views for _, views in batch])

    def clues(self, tracks: Sequence[Track], fields: Mapping[str, str]) -> Clues | None:
        """`fields` is as for `clues_of`. None if the tracks are to be judged by sound alone."""
        if self.settings.context is False or not self.model.header.uses_context:
            return None
        return clues_of(tracks, self.model.vocabulary, fields)

    def tag(
        self,
        tracks: Sequence[Track],
        options: TagOptions,
        fields: Mapping[str, str] = {},
        room: Callable[[Sequence[Track]], Room] | None = None,
    ) -> Iterator[Tagged]:
        column = {tag: at for at, tag in enumerate(self.model.vocabulary)}
        for batch, views in self.batches(tracks):
            clues = self.clues(batch, fields)
            found = self.model.tag_features(views, options, clues, room(batch) if room else None)
            gains = self.model.gains(views, clues) if clues and options.explain else {}
            for row, (track, tags) in enumerate(zip(batch, found)):
                by_tag = (
                    {clue: float(each[row, column[tag.name]]) for clue, each in gains.items()}
                    for tag in tags
                )
                yield Tagged(track, tags, list(by_tag) if gains else ())
