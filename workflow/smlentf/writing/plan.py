"""Decide which guesses each track gets. Files and tables are two outputs of this one plan."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.core.tracks import Track
from smlentf.io.files import digest
from smlentf.io.index import recording_of
from smlentf.io.tags.content import Mark
from smlentf.model.advice import LITTLE, looser_options
from smlentf.model.choosing import AllowedTags, TagOptions
from smlentf.model.tagger import Tagged, Tagger

log = logging.getLogger(__name__)
_UNLIKELY = 0.2  # A guess is withdrawn below this probability, or below half its tag's threshold.


class GuessPlan:
    """Chooses guesses for the fields that are blank, and revises the model's earlier ones.

    `fields` is equal for the tags that share a field in the output. `filled` has the output's
    present tags, if they may show that a field takes several.
    """

    def __init__(self, tagger: Tagger, options: TagOptions, fields: Array, *filled: Array) -> None:
        self.tagger, self._model = tagger, tagger.model
        if options.top is None and options.min_probability is None:
            options = options._replace(top="trusted")
        self._model.check_options(options)
        self.options, self._one_value = options, self._model.of_one_value(fields, *filled)
        # A number of tags that the user asks for is not cut down if there is only one field.
        is_counted = isinstance(options.top, int) and len(set(fields)) == 1
        self.exclusive = [] if is_counted else self._one_value
        thresholds = np.array([each.threshold or 1 for each in self._model.header.quality])
        self._floor = np.minimum(_UNLIKELY, thresholds / 2)
        record = self._model.header.training
        self._file = digest(real_path(self._model.path or ""))
        self._lineage = {self._model.fingerprint, *(record.predecessors if record else ())}
        # Before version 3, a model knows its training tracks only by their ids, which end a path.
        names = record.recordings if record else [name for name, *_ in self._model.header.tracks]
        self._trained = {name: row for row, name in enumerate(names)}
        self.signature = f"{self._file[:8]}-{self._model.fingerprint}"

    def tagged(
        self, tracks: Sequence[Track], wanted: Callable[[Sequence[Track]], Array]
    ) -> Iterator[Tagged]:
        """Yield each usable track with its tags. `wanted` says which it may get."""
        open_tracks = reached = 0

        def allowed(batch: Sequence[Track]) -> AllowedTags:
            nonlocal open_tracks
            open_tracks += int((found := wanted(batch)).any(axis=1).sum())
            return AllowedTags(found, self.exclusive)

        for each in self.tagger.tag(tracks, self.options, allowed):
            reached += bool(each.tags)
            yield each
        looser = self.options.top == "trusted" and looser_options(self._model.header)
        if looser and reached < LITTLE * open_tracks:
            log.info("%d of %d tracks with blanks get a tag. %s", reached, open_tracks, looser)

    def owns(self, mark: Mark, knows_its_tags: bool) -> bool:
        """Tell whether this model made some guesses, perhaps before it was moved or retrained.

        A mark of version 1 names no model, so it goes to one that knows all its tags.
        """
        file, _, fingerprint = mark.model.partition("-")
        if not mark.model:
            return knows_its_tags
        return file == self._file[:8] or fingerprint in self._lineage

    def revised(self, found: Tagged, old: Array, judged: Array, mark: Mark) -> tuple[Array, bool]:
        """Return the guesses that stand, and whether their mark must name the present model.

        `old` has the earlier guesses, and `judged` the tags that this run could have chosen. Only
        a retrained model takes a guess away, so stricter options never do.
        """
        names, track = self._model.vocabulary, found.track
        chosen = np.isin(names, [tag.name for tag in found.tags])
        answered = np.array([name_key(tag) in track.answers for tag in names])
        is_retrained = not mark.model.endswith(self._model.fingerprint)
        is_retrained &= bool(mark.model or self._model.header.training)
        is_retrained &= bool(self._model.header.tracks)  # The bare starter has learned nothing.
        doubted = (found.likely < self._floor) & self._model.header.probabilities & is_retrained
        kept = chosen | (old & ~(doubted & judged))
        for tags in self._one_value:
            if (old & tags).sum() == (chosen & tags).sum() == 1:
                is_replaced = is_retrained or (chosen & tags & answered).any()
                kept = np.where(tags, chosen if is_replaced else old, kept)
        return kept & ~answered, bool((old & kept & doubted & judged).any())

    def given_elsewhere(self, track: Track) -> set[str]:
        """Return the keys of the tags that the owner has given a track, here or in training."""
        parts = track.path.split(os.sep)  # noqa: PTH206
        names = recording_of(track.path)[:16], *("/".join(parts[at:]) for at in range(len(parts)))
        row = next((self._trained[name] for name in names if name in self._trained), None)
        learned = () if row is None else np.flatnonzero(self._model.training_tags[row])
        return set(map(name_key, track.tags.union(self._model.vocabulary[at] for at in learned)))
