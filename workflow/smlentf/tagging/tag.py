"""Apply a model to many tracks."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from smlentf.core.arrays import Array, Clues, Scores, Views
from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.labelling import clues_of
from smlentf.core.names import name_key
from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.core.tracks import Track
from smlentf.io.decisions import answered, beside, read_decisions
from smlentf.io.sources.items import USUAL_FIELDS, as_tracks, field_named, of_file
from smlentf.io.sources.kinds import kind_of
from smlentf.io.sources.listing import list_tracks
from smlentf.io.tags.content import FIELDS
from smlentf.io.tags.file import FileTags, read_tags
from smlentf.library.analysis import Heard
from smlentf.library.features import heard_of, windows_of
from smlentf.systems.configure import Values, input_files, part_files, portable, resolve
from smlentf.systems.parts import FeatureSet
from smlentf.systems.selection import lacking_table
from smlentf.tagging.choosing import Room, Tag, TagOptions
from smlentf.tagging.loading import load_model, system_of
from smlentf.tagging.model import Model
from smlentf.tagging.timeline import Timeline, sets_to_window, timeline_of

log = logging.getLogger(__name__)
_TRACKS_AT_ONCE = 256
ADJUSTABLE = (
    *TAG_SETTINGS,
    *("encoding", "path_prefixes", "ranking", "context", "decisions", "listen_seconds"),
    "value_separator",
)
OTHER_SIZE = "has features of another size than the model's; use the same kind as in training"


class Tagged(NamedTuple):
    track: Track
    tags: list[Tag]
    clues: Sequence[dict[str, float]] = ()  # If explained: for each tag, what each clue added.


class Batch(NamedTuple):
    tracks: list[Track]
    heard: list[Heard]
    views: Views
    by_sound: Scores


def find_tracks(
    sources: Sequence[Path],
    settings: Settings,
    parts: Sequence[FeatureSet],
    failures: list[tuple[str, str]],
) -> list[Track]:
    """The files that are named, and those in the folders, playlists, exports and tables."""
    scan, notes = list_tracks(sources, settings)
    for note in notes:
        log.warning("%s", note)
    if scan.summary:
        log.info("%s", scan.summary)
    for source in sources:
        if kind_of(source, "files") == "tagged":
            from smlentf.library.feeding import feed

            feed(source, parts, settings.path_prefixes)
    failures += scan.failures
    return scan.tracks


class Tagger:
    """A model with the settings of this machine. Files that it cannot use join `failures`."""

    def __init__(self, model_file: Path | Model, given: Values, cores: int) -> None:
        self.model = model_file if isinstance(model_file, Model) else load_model(model_file)
        self._cores = cores
        header = self.model.header
        stored = {"blank": "unknown", **portable(header.settings), "ranking": "likely"}
        if isinstance(model_file, Path) and beside(model_file).is_file():
            stored["decisions"] = beside(model_file)
        self.settings = resolve({**stored, **given})
        adjustable = [*ADJUSTABLE, *part_files(self.settings)]
        if fixed := [name for name in given if name not in adjustable]:
            raise SmlentfError(
                f"{fixed[0]} cannot be changed for a trained model; "
                f"only {', '.join(adjustable)} can."
            )
        self._system = system_of(header, self.settings)
        self.decisions = read_decisions(self.settings)
        self.parts = self._system.features
        if need := lacking_table(self._system):
            raise SmlentfError(f"{model_file}: this model needs {need}, with --config.")
        self.protected_paths = [str(model_file), *input_files(self.settings)]
        self.failures: list[tuple[str, str]] = []  # A file, and the cause.

    @property
    def heard(self) -> list[FeatureSet]:
        return [part for part in self._system.features if isinstance(part, FeatureSet)]

    def stored_views(self) -> dict[tuple[str, str], str]:
        """The model's name for each view that comes from audio, by feature set and view."""
        names = self.model.header.views
        if len(self._system.features) == 1:
            return {(part.name, name): name for part in self.heard for name in names}
        sets = [part.name for part in self.heard]
        parts = ((name.partition("."), name) for name in names)
        return {(part, view): name for (part, _, view), name in parts if part in sets}

    def find(self, sources: Sequence[Path]) -> list[Track]:
        found = find_tracks(sources, self.settings, self.heard, self.failures)
        return answered(found, self.decisions)

    @cached_property
    def file_fields(self) -> dict[str, str]:
        """As for `clues_of`: the tags that were learned in a field which audio files have."""
        named = zip(map(name_key, self.model.vocabulary), map(field_named, self.model.fields))
        return {key: field for key, field in named if field in FIELDS}

    def with_file_tags(self, track: Track, found: FileTags | None = None) -> Track:
        """With the clues in its file, which are read unless they have been `found`."""
        if not self.uses_context:
            return track
        try:
            found = found or read_tags(track.path)
        except AudioError:
            return track
        names = {*USUAL_FIELDS, *self.file_fields.values()}
        (own,), _ = as_tracks([of_file(track, found, names, self.settings)], names, self.settings)
        artist, album = track.artist or own.artist, track.album or own.album
        tags = track.tags.union(tag for tag in own.tags if name_key(tag) not in track.no)
        return replace(own, tags=tags, artist=artist, album=album, yes=track.yes, no=track.no)

    @property
    def uses_context(self) -> bool:
        return self.settings.context is not False and self.model.header.uses_context

    def _usable(self, tracks: Sequence[Track], folder: Path) -> Iterator[tuple[Track, Heard]]:
        for found, track in zip(heard_of(self.parts, tracks, folder, self._cores), tracks):
            if isinstance(found, str):
                self.failures.append((track.id, found))
            elif not self.model.takes(found.views):
                self.failures.append((track.id, OTHER_SIZE))
            else:
                yield track, found

    def batches(self, tracks: Sequence[Track], folder: Path | None = None) -> Iterator[Batch]:
        """The good tracks, a few at a time. Their table is in `folder`."""
        usable = self._usable(tracks, folder or Path.cwd())
        while batch := list(islice(usable, _TRACKS_AT_ONCE)):
            heard = [each for _, each in batch]
            yield Batch([track for track, _ in batch], heard, *self.model.hear(heard))

    def timelines(self, tracks: Sequence[Track]) -> Iterator[tuple[Track, Timeline]]:
        system, paths = self.model.system, [track.path for track in tracks]
        for windows, track in zip(windows_of(sets_to_window(system), paths, self._cores), tracks):
            if isinstance(windows, str):
                self.failures.append((track.id, windows))
            else:
                yield track, timeline_of(system, self.model.state, windows)

    def clues(self, tracks: Sequence[Track], fields: Mapping[str, str]) -> Clues | None:
        """`fields` is as for `clues_of`. None if the tracks are to be judged by sound alone."""
        return clues_of(tracks, self.model.vocabulary, fields) if self.uses_context else None

    def answers(self, tracks: Sequence[Track]) -> Array | None:
        """(tracks, tags): 1 for a decision's yes, and -1 for its no."""
        if not self.decisions:
            return None
        decided = [Track("", tags=track.yes, no=track.no) for track in tracks]
        _, _, yes, known = clues_of(decided, self.model.vocabulary, {})
        return 2 * yes.astype(int) - known

    def tag_files(self, sources: Sequence[Path], options: TagOptions) -> Iterator[Tagged]:
        return self.tag([self.with_file_tags(track) for track in self.find(sources)], options)

    def tag(
        self,
        tracks: Sequence[Track],
        options: TagOptions,
        fields: Mapping[str, str] = {},
        room: Callable[[Sequence[Track]], Room] | None = None,
    ) -> Iterator[Tagged]:
        column = {tag: at for at, tag in enumerate(self.model.vocabulary)}
        for batch, _, views, by_sound in self.batches(tracks):
            clues = self.clues(batch, fields)
            found = self.model.tag_features(
                views, options, clues, room(batch) if room else None, by_sound, self.answers(batch)
            )
            gains = self.model.gains(by_sound, clues) if clues and options.explain else {}
            for row, (track, tags) in enumerate(zip(batch, found)):
                by_tag = (
                    {clue: float(each[row, column[tag.name]]) for clue, each in gains.items()}
                    for tag in tags
                )
                yield Tagged(track, tags, list(by_tag) if gains else ())
