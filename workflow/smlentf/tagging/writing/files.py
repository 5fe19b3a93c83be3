"""Present the plan as changes to the fields of audio files."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from smlentf.core.errors import AudioError
from smlentf.core.names import ZEROED_GENRE
from smlentf.core.platforms import real_path
from smlentf.core.settings import Settings
from smlentf.library.aliases import Aliases
from smlentf.library.library import Library
from smlentf.tagfile.content import Content
from smlentf.tagfile.file import TaggedFile, open_tags
from smlentf.tagfile.journal import Change
from smlentf.tagfile.replace import CHANGED
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.corrections import accepted
from smlentf.tagging.writing.destination import FileOptions, Files
from smlentf.tagging.writing.fields import FieldEditor
from smlentf.tagging.writing.left_out import without_left_out
from smlentf.tagging.writing.plan import findings_in, plan, report
from smlentf.tagging.writing.planned import BLANK, Planned, is_wiped
from smlentf.tagging.writing.settled import Settled
from smlentf.tagging.writing.words import Words

log = logging.getLogger(__name__)
_WORTH_SETTLING = 1000  # Files. The next run plans fewer than these again in a moment.


def editor_of(file: TaggedFile, name: str, settings: Settings) -> FieldEditor:
    """Return the editor of one field of an open file."""
    return FieldEditor(name, file.homes(name), file.has_lists, settings)


def _change(planned: Planned, settings: Settings) -> Change:
    """Return a track's change as text, or raise AudioError if its file is no longer as it was."""
    with open_tags(planned.track.path) as file:
        tags, new = file.tags, {}
        for name in planned.changed_fields:
            content, before = tags.fields[name], planned.before.get(name, BLANK)
            after = planned.after[name]
            if name == "genre" and tags.has_zeroed_genre and before.values == (ZEROED_GENRE,):
                content = content if ZEROED_GENRE in after.words else Content(mark=content.mark)
                before = before._replace(values=tuple(content.values))
                after = after._replace(values=before.values)
            if (tuple(content.values), content.mark) != (before.values, before.mark):
                raise AudioError(CHANGED)
            editor = editor_of(file, name, settings)
            new[name] = editor.changed(content, before, after, planned.renamed.get(name))
    return Change.between(real_path(planned.track.path), tags.fields, new)


def changes_of(everyone: Iterable[Planned], library: Library) -> Iterator[Change]:
    """Yield the change to each file. One that cannot be read joins the library's failures."""
    changed: set[str] = set()
    for planned in everyone:
        # Two links may name one file.
        if planned.changed_fields and real_path(planned.track.path) not in changed:
            try:
                change = _change(planned, library.settings)
            except AudioError as cause:
                library.fail(planned.track, str(cause))
                continue
            changed.add(change.path)
            if change.after:
                yield change


def _hindrances(planned: Planned, tagger: Tagger, files: Files, aliases: Aliases) -> list[str]:
    """Return what keeps guesses out of a track's fields, though an option would let them in."""
    found = set()
    for name, held in planned.after.items():
        if not files.may_change(name):
            continue
        is_blank = held.words and all(aliases.is_placeholder(word, name) for word in held.words)
        if is_blank and name in tagger.model.fields:
            found.add("placeholder")
        if is_wiped(name, held):
            found.add("wiped")
    return sorted(found)


def _advise(findings: Counter[str], tidies: bool) -> None:
    """Say which options would fill more fields."""
    if (with_placeholders := findings["placeholder"]) and not tidies:
        log.info(
            "%d file(s) have a placeholder such as Other or Unknown; add --tidy to replace those "
            "too.",
            with_placeholders,
        )
    if wiped := findings["wiped"]:
        log.info(
            "In %d file(s), guesses were erased after smlentf wrote them. That is taken as your "
            "decision, so they are not written again. If a program such as `beet write` erased "
            "them, add --refill to have them back.",
            wiped,
        )


def _unsettled_plan(
    tagger: Tagger, options: TagOptions, where: FileOptions, findings: Counter[str]
) -> Iterator[Planned]:
    """Yield the plan for the albums that may change, and add up the `findings` in all of them."""
    files, aliases = Files(tagger.library, where), Aliases.of(tagger.settings)
    settled = Settled(tagger, Words(tagger, files), options, where)
    for planned in plan(tagger, options, files, settled.unsettled):
        settled.note(planned, findings_in(planned) + _hindrances(planned, tagger, files, aliases))
        yield planned
    settled.save()
    findings.update(settled.findings)


def file_changes(tagger: Tagger, options: TagOptions, where: FileOptions) -> Iterator[Change]:
    """Yield the plan's change to each file."""
    library, findings = tagger.library, Counter[str]()
    everyone = without_left_out(_unsettled_plan(tagger, options, where, findings), tagger)
    yield from changes_of(everyone, library)
    report(findings, tagger.model, options)
    _advise(findings, where.tidy)


def settle(tagger: Tagger, options: TagOptions, where: FileOptions, written: int) -> None:
    """Plan once more after a large write, so that the next run finds its albums settled."""
    if written > _WORTH_SETTLING:
        again = Tagger(tagger.model, tagger.settings, tagger.library.read_again({}))
        deque(_unsettled_plan(again, options, where, Counter()), maxlen=0)


def accepting(library: Library, where: FileOptions) -> Iterator[Change]:
    """Yield the change that makes each file's guesses the owner's."""
    files = Files(library, where)
    return changes_of((accepted(track, files) for track in library.tracks), library)
