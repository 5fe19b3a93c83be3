"""Find tracks for the page's Browse."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.names import name_key
from smlentf.review.session import ReviewSession
from smlentf.review.tags import summaries
from smlentf.tagging.model.model import Model
from smlentf.tagging.search.playlists import Limits
from smlentf.tagging.search.search import Query, Search, tag_of


class Listing(NamedTuple):
    """Holds the best tracks with their scores, and how many tracks passed the filters."""

    scores: dict[int, float]
    total: int


def _key_in(model: Model | None, tag: str) -> str:
    """Return the key of a model's own name for a tag, which may be a synonym, or nothing."""
    with suppress(SmlentfError):
        return name_key(model.vocabulary[tag_of(model, tag)]) if model else ""
    return ""


def _by_answers(session: ReviewSession, tags: Sequence[str]) -> list[str]:
    """Return the tags that the answers rank better than the model, which has not learned them."""
    view, is_up_to_date = session.view, session.is_up_to_date

    def is_ranked_by_the_model(tag: str) -> bool:
        if learned := _key_in(session.model, tag):
            return is_up_to_date or learned not in session.taught()
        return bool(_key_in(session.applied, tag)) and not view.answers.on(tag)

    found = [tag for tag in tags if not is_ranked_by_the_model(tag)]
    for tag in found:
        if not view.learner.can_ask(tag):
            advice = did_you_mean(tag, (each.tag for each in summaries(session)), cutoff=0.75)
            raise SmlentfError(f"There is no tag {tag!r}.{advice or ' You can teach it.'}")
    return found


def browse(session: ReviewSession, query: Query, text: str, limits: Limits) -> Listing:
    """Rank the tracks that have some words in their names. An empty query keeps their order."""
    snapshot, _, learner = session.view
    query.check_sides(name_key)
    wanted = [*query.tags, *query.without]
    taught = {tag: learner.chances(tag) for tag in _by_answers(session, wanted)}
    rows = snapshot.scored(session.tagger()) if len(taught) < len(wanted) else snapshot.rows
    search = Search(rows, query, taught, snapshot.similarity, snapshot.with_words(text))
    chosen = search.best(limits._replace(one_copy=bool(wanted or query.like)))
    scores = {search.track_numbers[each.track]: each.score for _, each in chosen}
    return Listing(scores, search.candidates)


def with_examples(
    session: ReviewSession, query: Query, examples: Sequence[int], text: str, limits: Limits
) -> Listing:
    """Rank the tracks after the examples that they are to be like, which count in the limits."""
    minutes = session.view.snapshot.seconds[list(examples)].sum() / 60
    limits = limits._replace(
        top=limits.top and max(0, limits.top - len(examples)),
        minutes=limits.minutes and max(limits.minutes - minutes, 1e-9),
    )
    scores, total = browse(session, query, text, limits)
    return Listing(dict.fromkeys(examples, 1.0) | scores, total)
