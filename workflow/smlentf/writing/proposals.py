"""Give each track its own tags and the plan's guesses, for outputs that are made afresh."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.tracks import TAUGHT, Track
from smlentf.model.choosing import Tag, TagOptions
from smlentf.model.model import Model
from smlentf.model.tagger import Tagged, Tagger
from smlentf.writing.files import category_of
from smlentf.writing.plan import GuessPlan


class Proposal(NamedTuple):
    """Holds which of a model's tags a person has given a track, and what the model found."""

    own: list[str]
    found: Tagged

    @property
    def guesses(self) -> list[Tag]:
        return [tag for tag in self.found.tags if tag.name not in self.own]


def homes(model: Model) -> dict[str, tuple[str, str]]:
    """Return each tag's field, and its text there: `genre: rock` is `rock` in the field genre."""
    found = {}
    for tag, field in zip(model.vocabulary, model.fields):
        is_general = field in ("", "tags", "tag") or field.startswith(TAUGHT)
        category, text = category_of(tag)
        found[tag] = (category or "tags", text) if is_general else (field, tag)
    return found


def proposals(
    tagger: Tagger, options: TagOptions, among: Array | None = None
) -> Iterator[Proposal]:
    """Yield each usable track with guesses for its blank fields, chosen `among` some tags.

    The tags that a track has already count towards a number that `options` asks for.
    """
    model, library = tagger.model, tagger.library
    fields = np.array([field for field, _ in homes(model).values()])
    among = np.ones(len(fields), bool) if among is None else among
    plan = GuessPlan(tagger, options, np.where(among, fields, fields[among][0]))
    given = np.column_stack([library.certain(tag)[0] for tag in model.vocabulary]) & among
    row_of = {track.id: row for row, track in enumerate(library.tracks)}

    def wanted(tracks: Sequence[Track]) -> Array:
        own = given[[row_of[track.id] for track in tracks]]
        is_filled = [np.isin(fields, list(_filled_fields(track))) for track in tracks]
        return tagger.guessable(tracks) & among & ~own & ~np.array(is_filled)

    for found in plan.tagged(library.tracks, wanted):
        own = [model.vocabulary[at] for at in np.flatnonzero(given[row_of[found.track.id]])]
        room = max(0, options.top - len(own)) if isinstance(options.top, int) else None
        yield Proposal(own, found._replace(tags=found.tags[:room]))


def _filled_fields(track: Track) -> set[str]:
    """Return those that the owner has filled of the fields that a tag's name can point to."""
    return {each.field for each in track.counted if each.origin == "owner"} & {"genre", "mood"}
