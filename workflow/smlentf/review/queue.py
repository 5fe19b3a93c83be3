"""List what a person might check by ear: tags that seem missing or wrong, and a model's guesses."""

from collections.abc import Sequence
from typing import NamedTuple

from smlentf.core.names import name_key
from smlentf.core.tracks import TAUGHT, Track
from smlentf.model.choosing import AllowedTags, Evidence, TagOptions
from smlentf.model.tagger import Tagger


class ReviewItem(NamedTuple):
    """Names a tag of a track that is worth checking, and why: guess, missing or wrong."""

    path: str
    tag: str
    kind: str
    probability: float | None


class Reasons(NamedTuple):
    """Holds why a model gives a track a tag."""

    because: Sequence[Evidence]
    clues: dict[str, float]
    windows: list[list[float]]  # The start, the end and the tag's score in each.


def guesses_to_review(tagger: Tagger) -> list[ReviewItem]:
    """Return the trusted guesses for the tags that nothing decides."""
    model = tagger.model
    taught = [tag for tag, own in zip(model.vocabulary, model.fields) if own.startswith(TAUGHT)]

    def allowed(batch: Sequence[Track]) -> AllowedTags:
        return AllowedTags(tagger.guessable(batch) & ~tagger.context(batch).positive, ())

    options = TagOptions("trusted" if model.header.min_precision else None)
    return [
        ReviewItem(track.path, tag.name, "guess", None if tag.name in taught else tag.probability)
        for track, tags, *_ in tagger.tag(tagger.library.tracks, options, allowed)
        for tag in tags
    ]


def reasons(tagger: Tagger, track: Track, tag: str) -> Reasons:
    """Explain one tag of a track. The track itself is no reason."""
    model, keys = tagger.model, list(map(name_key, tagger.model.vocabulary))
    if name_key(tag) not in keys:
        return Reasons([], {}, [])
    column, because, clues = keys.index(name_key(tag)), list[Evidence](), dict[str, float]()
    for found in tagger.tag([track], TagOptions("all", explain=model.system.annotator.explains)):
        for at, each in enumerate(found.tags):
            if each.name == model.vocabulary[column]:
                because = [other for other in each.because if not track.path.endswith(other.track)]
                clues = found.gains[at] if found.gains else {}
    windows = [
        [*times, score]
        for _, timeline in tagger.timelines([track])
        for times, score in zip(
            timeline.times.tolist(), timeline.scores.ranked_by("likely")[:, column].tolist()
        )
    ]
    return Reasons(because, clues, windows)
