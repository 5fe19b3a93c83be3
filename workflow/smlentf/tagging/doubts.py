"""What a person might check by ear: a model's guesses, and the tags that seem missing or wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smlentf.core.labelling import clues_of
from smlentf.core.names import name_key
from smlentf.core.tracks import TAUGHT, Collection, Track
from smlentf.experiment.suggestions import Suggestion
from smlentf.tagging.choosing import Evidence, Room, TagOptions
from smlentf.tagging.tag import Tagger

GUESS = "guess"


class Doubt(NamedTuple):
    track: Track
    tag: str
    kind: str
    probability: float | None


class Reasons(NamedTuple):
    because: Sequence[Evidence]
    clues: dict[str, float]
    windows: list[list[float]]  # The start, the end and the tag's score in each.


def _fields(collection: Collection) -> dict[str, str]:
    return {name_key(tag): collection.field_of(tag) for tag in collection.vocabulary}


def doubts(
    tagger: Tagger, collection: Collection, suggestions: Sequence[Suggestion]
) -> list[Doubt]:
    """The suggestions, and then the trusted guesses for what is unknown."""
    tracks = {
        each.id: each for each in (*collection.tracks, *(own for own, _ in collection.left_out))
    }
    found = [
        Doubt(
            tracks[each.track],
            each.tag,
            each.suggestion,
            None if each.probability != each.probability else each.probability,
        )
        for each in suggestions
    ]
    model, fields = tagger.model, _fields(collection)
    taught = [tag for tag, own in zip(model.vocabulary, model.fields) if own.startswith(TAUGHT)]

    def room(batch: Sequence[Track]) -> Room:
        clues = clues_of(batch, model.vocabulary, fields)
        # A taught tag's stand-ins are not known to lack it.
        return Room(~clues.known | (np.isin(model.vocabulary, taught) & ~clues.carried), ())

    options = TagOptions("trusted" if model.header.min_precision else None)
    for track, tags, _ in tagger.tag(list(tracks.values()), options, fields, room):
        found += [
            Doubt(track, tag.name, GUESS, None if tag.name in taught else tag.probability)
            for tag in tags
        ]
    return found


def reasons(tagger: Tagger, track: Track, tag: str) -> Reasons:
    """The track itself is no reason."""
    model, keys = tagger.model, list(map(name_key, tagger.model.vocabulary))
    if name_key(tag) not in keys:
        return Reasons([], {}, [])
    column, because, clues = keys.index(name_key(tag)), list[Evidence](), dict[str, float]()
    for _, tags, gains in tagger.tag(
        [track], TagOptions("all", explain=model.system.annotator.explains)
    ):
        for at, each in enumerate(tags):
            if each.name == model.vocabulary[column]:
                because = [other for other in each.because if other.track != track.id]
                clues = gains[at] if gains else {}
    windows = [
        [*times, score]
        for _, timeline in tagger.timelines([track])
        for times, score in zip(
            timeline.times.tolist(), timeline.scores.ranked_by("likely")[:, column].tolist()
        )
    ]
    return Reasons(because, clues, windows)
