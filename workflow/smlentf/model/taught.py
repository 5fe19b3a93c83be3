"""Let a taught tag that is also a starter word rank tracks as the page ranked them."""

from smlentf.annotation import kernel, starter
from smlentf.annotation.similarity import place
from smlentf.core.arrays import State, Views, section
from smlentf.core.names import name_key
from smlentf.core.tracks import Collection
from smlentf.systems.builtin.annotators import Kernel
from smlentf.systems.system import System


def begin_from_starter(
    system: System, state: State, views: Views, collection: Collection, column: int
) -> bool:
    """Change a fitted state in place, so that a tag follows the starter as its answers correct it.

    From a few answers alone, the model would rank far worse than the starter does with none.
    Return whether the starter knows the tag.
    """
    tag = collection.vocabulary[column]
    prior = starter.prior(tag, views)
    if prior is None or system.embedding or not isinstance(system.annotator, Kernel):
        return False
    from smlentf.annotation import teaching

    answers = [track.answers.get(name_key(tag)) for track in collection.tracks]
    yes, no = (
        [row for row, each in enumerate(answers) if each and each.is_true == wanted]
        for wanted in (True, False)
    )
    own = section("annotator", state)
    log_odds = teaching.Pool(place(section("space", own), views)).fit(yes, no, prior).scores
    kernel.imitate(own, int(state["seen"][:column].sum()), log_odds)
    return True
