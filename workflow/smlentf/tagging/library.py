"""Some sources' tracks, with their scores and features, which are kept for the next question."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from smlentf.core.aliases import Aliases
from smlentf.core.arrays import Array, State, prefixed, stack, weighted_mean
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.io.decisions import by_track, read_decisions
from smlentf.io.files import digest
from smlentf.io.index import store_folder
from smlentf.io.sources.items import USUAL_FIELDS, field_named, sorted_out
from smlentf.io.tags.content import Content
from smlentf.library.analysis import Heard
from smlentf.library.features import heard_of, windows_of
from smlentf.library.inventory import Details, Inventory
from smlentf.library.shelf import Compute, joined, shelved
from smlentf.library.store import edition
from smlentf.systems.parts import Features, FeatureSet
from smlentf.tagging.model import Model
from smlentf.tagging.tag import OTHER_SIZE, find_tracks
from smlentf.tagging.timeline import sets_to_window, timeline_of

log = logging.getLogger(__name__)
_TRACKS_AT_ONCE = 256


class Library:
    """Files that cannot be used join `failures`.

    `scores` and `features` give arrays by name, with a row for each usable track or for each of its
    passages. `track` has the track's number, and `times` a passage's start and end.
    """

    def __init__(
        self,
        sources: Sequence[Path],
        settings: Settings,
        parts: Sequence[Features],
        cores: int,
    ) -> None:
        self.sources, self.settings, self.parts, self._cores = sources, settings, parts, cores
        heard = [part for part in parts if isinstance(part, FeatureSet)]
        self.failures: list[tuple[str, str]] = []
        self.tracks = find_tracks(sources, settings, heard, self.failures)
        self.decisions = read_decisions(settings)
        self._is_kept = len(heard) == len(parts)  # A table's rows do not go with the audio.
        self._editions = [(part.name, edition(part)) for part in heard]
        self._name = digest(list(map(os.path.realpath, sources)), self._editions)
        paths = [track.path for track in self.tracks]
        self._inventory = Inventory(self._place("files", 2), paths, heard, cores)
        self.audio = self._inventory.audio
        for row in self._inventory.changed:
            if warning := self.details(row).warning:
                log.warning("%s: %s.", paths[row], warning)
        if self._is_kept:
            bad = (row for row, audio in enumerate(self.audio) if not audio)
            self.failures += [(self.tracks[row].id, self.details(row).cause) for row in bad]

    def _place(self, *what: object) -> Path:
        return store_folder("searches") / f"{self._name}-{digest(*what)}.npz"

    def details(self, row: int) -> Details:
        """A source's names come before the file's."""
        track, own = self.tracks[row], self._inventory.details(row)
        return own._replace(
            artist=track.artist or own.artist,
            album=track.album or own.album,
            title=track.title or own.title,
        )

    def _kept(self, compute: Compute, *what: object) -> State:
        if self._is_kept:
            return shelved(self._place(*what), self.audio, compute)
        return joined(list(compute(list(range(len(self.tracks))))))

    def _of_tracks(
        self, model: Model | None, with_scores: bool, rows: list[int]
    ) -> Iterator[State]:
        def usable() -> Iterator[tuple[int, Heard]]:
            tracks = [self.tracks[row] for row in rows]
            for found, row in zip(
                heard_of(self.parts, tracks, Path.cwd(), self._cores, quiet=True), rows
            ):
                if not isinstance(found, str) and model and not model.takes(found.views):
                    found = OTHER_SIZE
                if isinstance(found, str):
                    self.failures.append((self.tracks[row].id, found))
                else:
                    yield row, found

        each = usable()
        while batch := list(islice(each, _TRACKS_AT_ONCE)):
            numbers, heard = zip(*batch)
            if model and with_scores:
                values = {"scores": model.hear(heard)[1].ranked_by("likely").astype(np.float32)}
            else:
                values = prefixed("views", stack([one.views for one in heard]))
            yield {"track": np.array(numbers), **values}

    def _of_passages(self, model: Model, with_scores: bool, rows: list[int]) -> Iterator[State]:
        paths = [self.tracks[row].path for row in rows]
        for windows, row in zip(windows_of(sets_to_window(model.system), paths, self._cores), rows):
            if isinstance(windows, str):
                self.failures.append((self.tracks[row].id, windows))
                continue
            timeline = timeline_of(model.system, model.state, windows)
            merged = timeline.merged(cuts := timeline.cuts(model.system))
            if with_scores:
                values = {"scores": merged.scores.ranked_by("likely").astype(np.float32)}
            else:
                values = prefixed("views", stack([weighted_mean(windows[cut]) for cut in cuts]))
            yield {"track": np.full(len(cuts), row), "times": merged.times, **values}

    def scores(self, model: Model, of_passages: bool = False) -> State:
        """`scores` is (rows, tags): probabilities by sound, if the model gives them."""
        compute = partial(self._of_passages if of_passages else self._of_tracks, model, True)
        return self._kept(compute, "scores", model.fingerprint, of_passages)

    def features(self, model: Model | None, of_passages: bool = False) -> State:
        """Under `views/`."""
        if model and of_passages:
            return self._kept(
                partial(self._of_passages, model, False), "passages", model.fingerprint
            )
        return self._kept(partial(self._of_tracks, model, False), "features")

    @cached_property
    def _said_in_files(self) -> dict[str, set[str]]:
        """The keys of a person's tags, for each distinct content of the files' fields."""
        names = {*USUAL_FIELDS, *map(field_named, self.settings.tag_columns)}
        aliases, said = Aliases(self.settings.tag_aliases), {}
        for text in set(self._inventory.fields):
            fields = {
                name: msgspec.convert(each, Content)
                for name, each in json.loads(text).items()
                if name in names
            }
            tags, _ = sorted_out(fields, self.settings)
            said[text] = {
                key
                for name, own in tags.items()
                for tag in map(aliases.name, own)
                for key in (name_key(tag), name_key(f"{name}: {tag}"))
            }
        return said

    def given(self, tag: str) -> Array:
        """(tracks,): whether a person has given each the tag, in its file or in a source."""
        key = name_key(tag)
        texts = {text for text, keys in self._said_in_files.items() if key in keys}
        found = np.fromiter(map(texts.__contains__, self._inventory.fields), bool, len(self.tracks))
        found[
            [
                row
                for row, track in enumerate(self.tracks)
                if track.tags and key in map(name_key, track.tags)
            ]
        ] = True
        return found

    def certain(self, tag: str) -> tuple[Array, Array]:
        """Each (tracks,): those that have the tag for certain, and those answered no."""
        yes, no = self.given(tag), np.zeros(len(self.tracks), bool)
        own = [
            each
            for each in self.decisions
            if name_key(each.tag) == name_key(tag) and each.answer != "skip"
        ]
        for track, (*_, last) in (
            by_track([each.path for each in self.tracks], self.audio, own).items() if own else ()
        ):
            yes[track], no[track] = last.answer == "yes", last.answer == "no"
        return yes, no
