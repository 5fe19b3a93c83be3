"""Make the changes that the owner asks for: by answers, `--tidy`, `--refill` or `--accept`."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from smlentf.core.names import name_key
from smlentf.core.tracks import Label, Track
from smlentf.library.aliases import Aliases
from smlentf.library.labels import chosen_fields
from smlentf.library.library import Library
from smlentf.library.tables.layout import marked_tags
from smlentf.tagfile.content import Applied, BeforeAnswers, Mark
from smlentf.tagfile.words import Held
from smlentf.tagging.writing.destination import Destination
from smlentf.tagging.writing.planned import BLANK, Fields, Planned, edited, is_wiped
from smlentf.tagging.writing.words import Words


def _tidied(held: Held, field: str, aliases: Aliases) -> tuple[Held, Mapping[str, str]]:
    """Return a field with each word under its alias, and the new names. A placeholder has none."""
    names: dict[str, str] = {}
    first: dict[str, str] = {}  # A tag stays once, as the owner's if it is theirs anywhere.
    for word in (*held.own, *held.guesses):
        names[word] = first.setdefault(name_key(new := aliases.name(word, field)), new)
    own = {names[word] for word in held.own}
    guesses = (names.get(tag, tag) for tag in held.mark.tags)
    mark = replace(held.mark, tags=tuple(dict.fromkeys(t for t in guesses if t and t not in own)))
    words = tuple(dict.fromkeys(filter(None, map(names.get, held.words))))
    return Held(words, mark, held.values), {old: new for old, new in names.items() if new != old}


def _restorable(held: Held) -> BeforeAnswers | None:
    """Return a field as it was before the last answers, unless the owner has edited it since."""
    before = held.mark.before
    return (
        before
        if before and before.left in (None, held.owners_text) and held.has_all_guesses
        else None
    )


def accepted(track: Track, destination: Destination) -> Planned:
    """Return the change that makes all of a track's guesses the owner's."""
    before = destination.fields_of(track)
    after = {
        name: edited(held, own=held.guesses) if destination.may_change(name) else held
        for name, held in before.items()
    }
    return Planned(track, before, after, after)


class Corrections:
    """Writes each answer once, takes out those that have been taken back, and tidies."""

    def __init__(self, library: Library, words: Words) -> None:
        self._library, self._words, self._destination = library, words, words.destination
        self._tidied_fields = chosen_fields(library.settings)

    def _said(self, answer: Applied) -> tuple[str, bool, int]:
        return self._words.key(answer.tag), answer.is_yes, answer.number

    def _applied(self, answer: Applied, field: str, held: Held) -> Held:
        """Return a field with one answer made in it, and recorded in its mark."""
        words = self._words.standing_for(answer.tag, field, held)
        if not answer.is_yes:
            new = edited(held, without=words)
        else:
            place = self._words.place(answer.tag)
            rivals = self._words.rivals(answer.tag, held) if field == place.field else []
            new = edited(held, without={*rivals} - {*words}, own=words or [place.word])
        before = _restorable(held)
        if before is None and new != held:
            before = BeforeAnswers(held.values, held.mark.tags, 0)
        if before:
            before = replace(before, answers=before.answers + 1, left=None)
        answers = (*held.mark.answers, answer)
        return new._replace(mark=replace(new.mark, answers=answers, before=before))

    def _taken_back(self, gone: Collection[Applied], field: str, held: Held) -> Held:
        """Return a field as it would be without some answers, unless it has been edited since."""
        answers, before = held.mark.answers, _restorable(held)
        first = len(answers) - before.answers if before else len(answers)
        kept = tuple(each for each in answers[:first] if each not in gone)
        if before is None:
            return held._replace(mark=replace(held.mark, answers=kept, before=None))
        mark = replace(held.mark, tags=before.guesses, answers=kept, before=None)
        separator = self._library.settings.tag_separator
        held = Held.of(before.values, mark, separator, [each.tag for each in answers])
        for answer in answers[first:]:
            if answer not in gone:
                held = self._applied(answer, field, held)
        return held

    def _fields_for(self, answer: Applied, fields: Fields) -> list[str]:
        """Return the fields that hold an answer's word, or else the one that it would go into."""
        words = self._words
        holding = [at for at, held in fields.items() if words.standing_for(answer.tag, at, held)]
        chosen = holding or [words.place(answer.tag).field]
        return [field for field in chosen if field and self._destination.may_change(field)]

    def _answered(self, track: Track, fields: Fields) -> Fields:
        """Return a track's fields with its answers.

        An answer that another file of answers has written is not this one's to take back.
        """
        answers = self._library.last_answers.get(track.id, [])
        if not (answers or any(held.mark.answers for held in fields.values())):
            return fields
        source = self._library.answer_source(track)
        fields, standing = dict(fields), set(map(self._said, answers))
        for field, held in fields.items():
            ours = (each for each in held.mark.answers if source and each.source == source)
            gone = [each for each in ours if self._said(each) not in standing]
            # An alias that drops a tag hides its answers, and does not take them back.
            gone = [each for each in gone if self._words.key(each.tag)]
            if gone and self._destination.may_change(field):
                fields[field] = self._taken_back(gone, field, held)
        written = {self._said(each) for held in fields.values() for each in held.mark.answers}
        for answer in answers:
            if self._said(answer) not in written:
                answer = replace(answer, source=source)
                for field in self._fields_for(answer, fields):
                    fields[field] = self._applied(answer, field, fields.get(field, BLANK))
        return fields

    def _is_tidied(self, name: str, held: Held) -> bool:
        """Tell whether `--tidy` applies: to a field of tags, or to Rekordbox's list of them."""
        if not self._destination.tidies:
            return False
        is_list = name == "comment" and all(map(marked_tags, held.values))
        return is_list or name in self._tidied_fields

    def _relabelled(self, track: Track, before: Fields, after: Fields) -> Track:
        """Return a track as it will be read once it is corrected. A second write is then idle."""
        labels, blank = list(track.labels), set(track.blank)
        for name in after.keys() & self._library.about.read:
            old, new = (
                set(self._words.tidying.labels(Label(word, name) for word in held.own))
                for held in (before.get(name, BLANK), after[name])
            )
            labels = [each for each in labels if each not in old - new] + sorted(new - old)
            if new:
                blank.discard(name)
            elif not any(each.origin == "owner" and each.field == name for each in labels):
                blank.add(name)
        return replace(track, labels=tuple(labels), blank=frozenset(blank))

    def made_in(self, track: Track) -> Planned:
        """Return a track with the changes that its owner has asked for, and no new guess yet."""
        destination, renamed = self._destination, {}
        before = destination.fields_of(track)
        fields = dict(before)
        for name in filter(destination.may_change, before if destination.refills else ()):
            if is_wiped(name, fields[name]):
                fields[name] = fields[name]._replace(mark=Mark())
        fields = self._answered(track, fields)
        for name in filter(destination.may_change, fields):
            if fields[name].own and name in self._library.file_tags[track.id].hiding:
                fields[name] = edited(fields[name], without=fields[name].guesses)
            if self._is_tidied(name, fields[name]):
                fields[name], renamed[name] = _tidied(fields[name], name, self._words.tidying)
        if fields == before:
            return Planned(track, before, before, before)
        return Planned(self._relabelled(track, before, fields), before, fields, fields, renamed)
