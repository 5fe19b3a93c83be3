"""List what a person might check by ear: a model's guesses, and tags that seem missing or wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from smlentf.core.names import name_key
from smlentf.core.tracks import TAUGHT
from smlentf.experiment.suggestions import MISSING, WRONG
from smlentf.library.library import Library
from smlentf.library.paths import path_id
from smlentf.review.snapshot import Snapshot
from smlentf.tagging.model.choosing import Evidence, TagOptions
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.plan import default_options, plan
from smlentf.tagging.writing.planned import Planned

GUESS = "guess"
KINDS = (GUESS, MISSING, WRONG)
_WORTH_ASKING = 0.5


class ReviewItem(NamedTuple):
    """Names a tag of a track that is worth checking, and why."""

    track: int
    tag: str
    kind: str
    probability: float | None


class Reasons(NamedTuple):
    """Holds why a model gives a track a tag."""

    because: Sequence[Evidence] = ()
    clues: dict[str, float] = {}  # noqa: RUF012
    windows: Sequence[list[float]] = ()  # The start, the end and the tag's score in each.


def plans(
    snapshot: Snapshot, tagger: Tagger, tracks: Sequence[int], least: float | None = None
) -> Iterator[tuple[int, Planned]]:
    """Yield what Apply would make of some tracks, or a write from the probability `least` up."""
    options = TagOptions(None, least) if least else default_options(tagger.model)
    chosen = [snapshot.library.tracks[track] for track in tracks]
    number = {track.id: row for track, row in zip(chosen, tracks)}
    scored, destination = snapshot.from_stored_scores(tagger), snapshot.destination(tagger)
    for each in plan(scored, options, destination, chosen):
        yield number[each.track.id], each


def has_low_probabilities(model: Model, tag: str) -> bool:
    """Tell whether a tag's probabilities would mislead, as when blanks stood in for its noes."""
    return tag in model.header.unmeasured or model.fields[model.vocabulary.index(tag)].startswith(
        TAUGHT
    )


def guesses_to_review(snapshot: Snapshot, tagger: Tagger) -> list[ReviewItem]:
    """Return the open guesses, first those on which an answer would change the most.

    That is the guess's variance, times the number of its album's tracks that share it.
    """
    model, skipped = tagger.model, snapshot.library.skipped
    found: dict[tuple[int, str], ReviewItem] = {}
    for least in (None, _WORTH_ASKING)[: 1 + model.header.probabilities]:
        for track, planned in plans(snapshot, tagger, snapshot.usable, least):
            for tag, *_ in planned.guesses:
                item = ReviewItem(track, tag.name, GUESS, tag.probability)
                found.setdefault((track, tag.name), item)
    for track in snapshot.usable if skipped else ():  # A skipped guess is not chosen, but is open.
        own = snapshot.library.tracks[track]
        keys = skipped.get(own.id, set()).difference(map(name_key, own.tags))
        for name in (name for name in model.vocabulary if keys and name_key(name) in keys):
            found.setdefault((track, name), ReviewItem(track, name, GUESS, None))
    sharing = Counter((snapshot.album_of(track)[0], tag) for track, tag in found)
    hidden = {tag for tag in model.vocabulary if has_low_probabilities(model, tag)}

    def worth(item: ReviewItem) -> float:
        chance = max(item.probability or 0, _WORTH_ASKING)
        return chance * (1 - chance) * sharing[snapshot.album_of(item.track)[0], item.tag]

    ordered = sorted(found.values(), key=worth, reverse=True)
    return [each._replace(probability=None) if each.tag in hidden else each for each in ordered]


def still_open(items: Sequence[ReviewItem], library: Library) -> list[ReviewItem]:
    """Return the items with no yes or no. Those that were skipped come last, the oldest first."""
    skips, decided = {}, set()
    for order, (track, each) in enumerate(library.answers_by_track, 1):
        if each.answer == "skip":
            skips[track, name_key(each.tag)] = order
        else:
            decided.add((track, name_key(each.tag)))
    keyed = ((each, (each.track, name_key(each.tag))) for each in items)
    left = [(skips.get(key, 0), each) for each, key in keyed if key not in decided]
    return [each for _, each in sorted(left, key=lambda pair: pair[0])]


def reasons(tagger: Tagger, track: int, tag: str, kind: str) -> Reasons:
    """Explain one tag of a track. Neither the track nor a copy of it is a reason.

    A doubt comes from a model that had not seen the track. The present model has learned that
    track's tags, so its probabilities would speak against the doubt, and they are left out.
    """
    model, own = tagger.model, tagger.library.tracks[track]
    if kind == WRONG or tag not in model.vocabulary:
        return Reasons()
    header, recording = model.header, tagger.library.recordings[track][:16]
    trained = zip(header.tracks, header.training.recordings if header.training else ())
    itself = {name for (name, *_), audio in trained if audio == recording}
    because, clues = list[Evidence](), dict[str, float]()
    explains = model.system.annotator.explains and bool(header.tracks)
    for found in tagger.tag([own], TagOptions("all", explain=explains)):
        for at in (at for at, each in enumerate(found.tags) if each.name == tag):
            others = (each for each in found.tags[at].because if each.track not in itself)
            because = [each for each in others if not path_id(own.path).endswith(each.track)]
            clues = found.gains[at] if found.gains else {}
    if kind == MISSING:
        return Reasons(because)
    column = model.vocabulary.index(tag)
    windows = [
        [*times, score]
        for _, timeline in tagger.timelines([own])
        for times, score in zip(
            timeline.times.tolist(), timeline.scores.ranked_by("likely")[:, column].tolist()
        )
    ]
    return Reasons(because, {} if has_low_probabilities(model, tag) else clues, windows)
