"""Take out of a plan the tracks and the words that a person has unticked on the review page."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from smlentf.core.files import digest
from smlentf.core.kept import Kept
from smlentf.core.names import name_key
from smlentf.library.answers import answers_file
from smlentf.library.index import recording_of
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.planned import BLANK, Planned, edited

log = logging.getLogger(__name__)
_KEY_LETTERS = 12


def key_of(recording: str) -> str:
    """Return what the page calls a recording. It outlasts a move, new tags and a restart."""
    return recording[:_KEY_LETTERS]


class LeftOut(msgspec.Struct, frozen=True):
    """Names the tracks and the words that a person has taken off the list, by their keys."""

    tracks: list[str] = []
    words: list[str] = []


class Word(NamedTuple):
    """Says what happens to one word of a field, and whether an answer or a guess does it."""

    text: str
    change: Literal["kept", "added", "removed", "accepted"]
    by: Literal["", "answer", "guess"] = ""


def words_of(planned: Planned, field: str) -> list[Word]:
    """Return a field's present words, and then its new ones."""
    before, corrected, after = (
        each.get(field, BLANK) for each in (planned.before, planned.corrected, planned.after)
    )
    words = []
    for text in dict.fromkeys([*before.words, *after.words]):
        if text not in after.words:
            words.append(Word(text, "removed", "guess" if text in corrected.words else "answer"))
        elif text not in before.words:
            words.append(Word(text, "added", "guess" if text in after.guesses else "answer"))
        elif text in before.guesses and text in after.own:
            words.append(Word(text, "accepted", "answer"))
        else:
            words.append(Word(text, "kept"))
    return words


def without_words(planned: Planned, keys: Collection[str]) -> Planned:
    """Return a track's plan with nothing done to some words.

    A word that was to replace another takes that removal with it, so no field is emptied.
    """
    after = dict(planned.after)
    for field in planned.changed_fields if keys else ():
        changed = [word for word in words_of(planned, field) if word.by]
        barred = [word for word in changed if name_key(word.text) in keys]
        new_guesses = {word for word in changed if word[1:] == ("added", "guess")}
        if any(word.by == "answer" for word in barred):
            after[field] = planned.before.get(field, BLANK)
        elif new_guesses > set(barred):
            after[field] = edited(after[field], without=[word.text for word in barred])
        elif barred:
            after[field] = planned.corrected.get(field, BLANK)
    return replace(planned, after=after)


def kept_beside(answers: Path) -> Kept[LeftOut]:
    """Return what is left out for the tagger that has some file of answers."""
    return Kept("left-out", LeftOut, answers)


def without_left_out(everyone: Iterable[Planned], tagger: Tagger) -> Iterator[Planned]:
    """Yield what remains of each track's plan, and then say how many plans were cut."""
    model = tagger.model.path
    left_out = kept_beside(answers_file(tagger.settings, model)).get() if model else LeftOut()
    tracks, cut = set(map(key_of, left_out.tracks)), 0
    for planned in everyone:
        left, track = without_words(planned, left_out.words), planned.track
        is_asked = tracks and planned.changed_fields
        if is_asked and key_of(recording_of(track.path) or digest(track.id)) in tracks:
            left = replace(planned, after=planned.before)
        if left.after != planned.after:
            cut += 1
            remain = (g for g in left.guesses if g.word in left.after.get(g.field, BLANK).guesses)
            left.guesses = list(remain)
        yield left
    if cut:
        log.info(
            "Changes to %d track(s) are left out, since you unticked them on the review page. "
            "Tick them again under Apply to have them written.",
            cut,
        )
