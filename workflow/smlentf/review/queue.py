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
from smlentf.tagging.writing.plan import plan
from smlentf.tagging.writing.planned import PlannedGuess

GUESS = "guess"
KINDS = (GUESS, MISSING, WRONG)
_WORTH_ASKING = 0.5


class ReviewItem(NamedTuple):
    """Names a tag of a track that is worth checking, and why."""

    track: int
    tag: str
    kind: str
    probability: float | None
    is_trusted: bool = False  # Whether Apply would write it unasked.
    is_written: bool = False  # Whether its file or its table has it already.


class Reasons(NamedTuple):
    """Holds why a model gives a track a tag."""

    because: Sequence[Evidence] = ()
    clues: dict[str, float] = {}  # noqa: RUF012
    windows: Sequence[list[float]] = ()  # The start, the end and the tag's score in each.


def guesses(
    snapshot: Snapshot, tagger: Tagger, tracks: Sequence[int], least: float | None = None
) -> Iterator[tuple[int, Sequence[PlannedGuess]]]:
    """Yield the guesses of some tracks after Apply, or those from the probability `least` up."""
    header, library = tagger.model.header, snapshot.library
    options = TagOptions(None, least) if least else TagOptions("trusted")
    if not (least or header.min_precision):
        options = TagOptions(header.usual_tags)
    number = {library.tracks[track].id: track for track in tracks}
    chosen = [library.tracks[track] for track in tracks]
    for each in plan(
        snapshot.from_stored_scores(tagger), options, snapshot.destination(tagger), chosen
    ):
        yield number[each.track.id], each.guesses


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
        for track, planned in guesses(snapshot, tagger, snapshot.usable, least):
            for guess in planned:
                tag, is_trusted = guess.tag, guess.is_new and not least
                item = ReviewItem(
                    track, tag.name, GUESS, tag.probability, is_trusted, not guess.is_new
                )
                found.setdefault((track, tag.name), item)
    for track in snapshot.usable if skipped else ():  # A skipped guess is not chosen, but is open.
        keys = skipped.get(snapshot.library.tracks[track].id, ())
        found |= {
            (track, t): ReviewItem(track, t, GUESS, None)
            for t in model.vocabulary
            if keys and name_key(t) in keys
        }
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
