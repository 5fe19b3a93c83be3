"""Let a taught tag that is also a starter word rank tracks as the page ranked them."""

from smlentf.annotation import kernel, starter, teaching
from smlentf.annotation.similarity import place
from smlentf.core.arrays import State, Views, section
from smlentf.core.names import name_key
from smlentf.core.tracks import Collection


def begin_from_starter(state: State, views: Views, collection: Collection, column: int) -> None:
    """Change a fitted state in place, so that a tag follows the starter as its answers correct it.

    The answers are no fair sample, since the tag chose its own questions. So they cannot say how
    common the tag is, and each only corrects the tracks that sound like its own.
    """
    tag, own = collection.vocabulary[column], section("annotator", state)
    number = int(state["seen"][:column].sum())
    prior = starter.log_odds(views)[:, own["prior_words"][number]]
    answers = [track.answers.get(name_key(tag)) for track in collection.tracks]
    yes, no = (
        [row for row, each in enumerate(answers) if each and each.is_true == wanted]
        for wanted in (True, False)
    )
    heard = {name: view for name, view in views.items() if f"space/{name}/mean" in own}
    log_odds = teaching.Pool(place(section("space", own), heard)).fit(yes, no, prior).scores
    kernel.imitate(own, number, log_odds, prior)
