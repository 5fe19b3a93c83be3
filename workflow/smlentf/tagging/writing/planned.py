"""Describe what becomes of a track's fields, word by word."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from smlentf.core.tracks import Track
from smlentf.tagfile.words import Held
from smlentf.tagging.model.choosing import Tag
from smlentf.tagging.model.doubts import NO_DOUBT

Fields = dict[str, Held]
BLANK = Held()


class PlannedGuess(NamedTuple):
    """Describes a guess that a field will hold. `tag` has the model's name for it, if any."""

    tag: Tag
    home: str
    field: str
    word: str
    is_new: bool


@dataclass(slots=True)
class Planned:
    """Holds a track's fields as they are, with the owner's corrections, and as they will be."""

    track: Track  # Its labels follow the corrections.
    before: Fields
    corrected: Fields
    after: Fields
    renamed: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # By `--tidy`, by field.
    guesses: Sequence[PlannedGuess] = ()  # All that it will hold, the likeliest first.
    is_open: bool = False  # Whether it had room for any guess.
    doubt: int = NO_DOUBT  # Why it is none of the tagger's words, if that matters to its blanks.

    @property
    def changed_fields(self) -> list[str]:
        """Return the fields whose words or marks change."""
        return sorted(at for at, held in self.after.items() if held != self.before.get(at, BLANK))

    @property
    def new_guesses(self) -> list[PlannedGuess]:
        """Return the guesses that it does not hold yet."""
        return [each for each in self.guesses if each.is_new]


def edited(
    held: Held, without: Collection[str] = (), own: Sequence[str] = (), guesses: Sequence[str] = ()
) -> Held:
    """Return a field without some words, and with others as the owner's or as guesses."""
    words = (word for word in held.words if word not in without)
    listed = (tag for tag in held.mark.tags if tag not in without and tag not in own)
    tags = tuple(dict.fromkeys([*listed, *guesses]))
    mark = replace(held.mark, tags=tags, of_album=held.mark.of_album and bool(tags))
    return Held(tuple(dict.fromkeys([*words, *own, *guesses])), mark, held.values)


def is_emptied(held: Held) -> bool:
    """Tell whether the owner has taken out a guess, or all their words after a yes was written."""
    has_lost_a_yes = not held.own and any(each.is_yes for each in held.mark.answers)
    return has_lost_a_yes or not held.has_all_guesses


def is_wiped(name: str, held: Held) -> bool:
    """Tell whether all that smlentf wrote in a field is gone, and nothing has taken its place."""
    return is_emptied(held) and not (held.guesses if name == "comment" else held.words)
