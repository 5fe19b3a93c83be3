"""Write the plan of changes into the fields of audio files: which text goes where."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.aliases import Aliases
from smlentf.core.arrays import Array
from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.names import name_key
from smlentf.core.placeholders import ZEROED_GENRE
from smlentf.core.platforms import real_path
from smlentf.core.progress import progress
from smlentf.core.tracks import FIELDS, USUAL_FIELDS, Track
from smlentf.io.audio.decode import Decoder
from smlentf.io.tables.layout import marked_tags
from smlentf.io.tags.content import Content, Mark
from smlentf.io.tags.file import TaggedFile, open_tags
from smlentf.io.tags.journal import Change
from smlentf.io.tags.replace import CHANGED
from smlentf.library.labels import chosen_fields
from smlentf.model.choosing import TagOptions
from smlentf.model.tagger import TRACKS_AT_ONCE, Tagged, Tagger
from smlentf.writing.fields import FieldEditor
from smlentf.writing.plan import GuessPlan

log = logging.getLogger(__name__)
_CATEGORY = re.compile(r"(genre|mood)(?::|---)\s*(\S.*)", re.IGNORECASE)


def category_of(tag: str) -> tuple[str, str]:
    """Return the field that a tag's name starts with, if any, and the rest of the name."""
    parts = _CATEGORY.fullmatch(tag)
    return (parts[1].lower(), parts[2]) if parts else ("", tag)


class Destinations(NamedTuple):
    """Says which fields a write may change, as the options of `--write` do."""

    spare: str = "grouping"
    into: str | None = None
    only: Collection[str] = ()
    tidy: bool = False
    refill: bool = False


class _FilePlan:
    def __init__(self, tagger: Tagger, options: TagOptions, where: Destinations) -> None:
        self._tagger, self._where, model = tagger, where, tagger.model
        self._aliases = Aliases(tagger.settings.tag_aliases)
        self._tidy = Aliases.of(tagger.settings)
        self._tidied = chosen_fields(tagger.settings) if where.tidy else []
        self._writable = np.ones(len(model.vocabulary), bool)
        if where.tidy:
            self._writable = np.array([self._outlasts_tidying(tag) for tag in model.vocabulary])
        self.with_placeholders = 0  # The files in which one keeps a field from being filled.
        self.with_erased_guesses: set[str] = set()
        # An answer may be about a tag that only the files have.
        owned = (each for t in tagger.library.tracks for each in t.labels if each.origin == "owner")
        self._learned_in = {name_key(each.tag): each.field for each in owned}
        self._learned_in |= zip(map(name_key, model.vocabulary), model.fields)
        self._homes, self._texts = zip(*map(self._home, model.vocabulary))
        self._keys = np.array(list(map(name_key, self._texts)))
        self._targets = np.array(list(map(self._target, self._homes)))
        fields = np.char.add([home or where.spare for home in self._homes], model.fields)
        self.guesses = GuessPlan(tagger, options, fields)
        self._open: dict[str, set[str]] = {}  # The fields that take guesses, by the track's id.

    def _outlasts_tidying(self, tag: str) -> bool:
        """Tell whether `--tidy` would leave a tag of the model, or raise if it would rename it."""
        if name_key(new := self._tidy.name(tag)) not in ("", name_key(tag)):
            raise SmlentfError(
                f"The aliases rename {tag!r}, which this model would write again; train it with "
                "those aliases before you use --tidy."
            )
        return bool(new)

    def _tidied_field(self, editor: FieldEditor, content: Content) -> Content:
        """Apply `--tidy` to a field that is read as tags, or to Rekordbox's list in a comment."""
        is_marked = editor.name == "comment" and all(map(marked_tags, content.values))
        if not (editor.name in self._tidied or (self._where.tidy and is_marked)):
            return content
        if editor.name == "genre" and editor.file.tags.has_zeroed_genre:
            is_blank = not self._tidy.name(ZEROED_GENRE)
            return editor.without(content, content.values) if is_blank else content
        return editor.tidied(content, self._tidy.name)

    def _home(self, tag: str) -> tuple[str, str]:
        """Return a tag's own field, if it has one, and its text there: `genre: rock` is `rock`."""
        if (field := self._learned_in.get(name_key(tag), "")) in FIELDS:
            return field, tag
        return category_of(tag)

    def _target(self, home: str) -> str:
        """Return where the tags of a field are written, or nothing if `--only` leaves them out."""
        spare, into, only, *_ = self._where
        target = into or home or spare
        return target if not only or (home or spare) in only or target in only else ""

    def _editors(self, file: TaggedFile) -> dict[str, FieldEditor]:
        return {name: FieldEditor(file, name, self._tagger.settings) for name in FIELDS}

    def _held(self, editor: FieldEditor, content: Content, tag: str) -> list[str]:
        """Return the words of a field that stand for a tag, under any alias."""
        home, text = self._home(tag)
        words = editor.syntax(content, [text]).tags(content.values)
        is_read = editor.name in (*USUAL_FIELDS, *self._homes, self._target(""))
        if not is_read and not any(map(marked_tags, content.values)):
            words = list(content.mark.tags)
        if text != tag and editor.name not in (home, self._where.into):
            return []
        keys = name_key(text), name_key(tag)
        return [word for word in words if name_key(self._aliases.name(word)) in keys]

    def _may_change(self, name: str) -> bool:
        return not self._where.only or name in (*self._where.only, self._where.into)

    def _is_ours(self, mark: Mark) -> bool:
        return self.guesses.owns(mark, set(map(name_key, mark.tags)) <= set(self._keys))

    def _corrected(self, file: TaggedFile, track: Track) -> dict[str, Content]:
        """Return the fields, tidied if asked, without denied tags or guesses that hide others."""
        fields = file.tags.fields
        no = [each.tag for each in track.answers.values() if not each.is_true]
        for name, editor in self._editors(file).items():
            if self._may_change(name):
                if self._where.refill and editor.has_lost_guesses(fields[name]):
                    fields[name] = Content(fields[name].places)
                fields[name] = self._tidied_field(editor, fields[name])
                denied = [word for tag in no for word in self._held(editor, fields[name], tag)]
                if denied:
                    mark, fields[name] = fields[name].mark, editor.without(fields[name], denied)
                    if mark.tags and not self._is_ours(mark):  # Its model will then leave it out.
                        fields[name] = Content(fields[name].places, mark)
                if editor.hides_the_owners(fields[name]) and self._is_ours(fields[name].mark):
                    fields[name] = editor.with_guesses(fields[name], ())
        return fields

    def note_open_fields(self, file: TaggedFile, track: Track) -> bool:
        """Note which of a file's fields take guesses, and return whether it needs a correction."""
        fields, self._open[track.id] = self._corrected(file, track), set()
        for name, editor in self._editors(file).items():
            follows_text, mark = name == self._where.into == "comment", fields[name].mark
            is_blank = name in track.blank or name not in self._tagger.library.about.read
            is_ours = not mark.tags or self._is_ours(mark)
            if (
                (is_blank or follows_text)
                and is_ours
                and editor.takes_guesses(fields[name], follows_text)
            ):
                self._open[track.id].add(name)
            elif name in self._targets and editor.has_lost_guesses(fields[name]):
                self.with_erased_guesses.add(track.id)
        taken = (
            fields[name]
            for name in track.blank.intersection(self._homes) - self._open[track.id]
            if name in fields
        )
        values = (value for content in taken for value in content.values)
        self.with_placeholders += any(map(self._tidy.is_placeholder, values))
        return bool(track.answers) or fields != file.tags.fields

    def wanted(self, tracks: Sequence[Track]) -> Array:
        """Return, for each track and tag, whether the tag's own field and its target are blank."""
        rows = [
            np.isin(self._homes, ["", *track.blank])
            & np.isin(self._targets, [*self._open[track.id]])
            for track in tracks
        ]
        return np.array(rows) & self._writable & self._tagger.guessable(tracks)

    def _with_guesses(self, editor: FieldEditor, content: Content, found: Tagged) -> Content:
        mark, here, names = (
            content.mark,
            self._targets == editor.name,
            self._tagger.model.vocabulary,
        )
        old = np.isin(self._keys, list(map(name_key, mark.tags))) & here
        kept, is_renewed = self.guesses.revised(found, old, self.wanted([found.track])[0], mark)
        dropped = set(self._keys[old & ~kept])
        new = (names.index(tag.name) for tag in found.tags)
        tags = [tag for tag in mark.tags if name_key(tag) not in dropped]
        tags += [self._texts[at] for at in new if kept[at] and here[at] and not old[at]]
        denied = (self._home(each.tag) for each in found.track.answers.values() if not each.is_true)
        texts = {name_key(text) for home, text in denied if self._target(home) == editor.name}
        tags = [tag for tag in tags if name_key(tag) not in texts]
        given = self.guesses.given_elsewhere(found.track)
        given |= {self._keys[at] for at, tag in enumerate(names) if name_key(tag) in given}
        known = tuple(tag for tag in tags if name_key(tag) in given or tag in mark.known)
        author = Mark(model=self.guesses.signature, known=known)
        return editor.with_guesses(content, tags, author, is_renewed)

    def new_fields(self, file: TaggedFile, found: Tagged) -> dict[str, Content]:
        """Return every field as it will be, with a person's answers and with the guesses."""
        track, editors = found.track, self._editors(file)
        fields = self._corrected(file, track)
        for tag in sorted(each.tag for each in track.answers.values() if each.is_true):
            held = {name: self._held(editors[name], fields[name], tag) for name in FIELDS}
            if not any(held.values()):
                held = {self._target(self._home(tag)[0]): [self._home(tag)[1]]}
            for name, words in held.items():
                if name and self._may_change(name):
                    fields[name] = editors[name].with_answers(fields[name], words)
        for name in self._open[track.id].intersection(self._targets.tolist()):
            fields[name] = self._with_guesses(editors[name], fields[name], found)
        return fields


def _true_cause(path: str, of_tags: AudioError) -> str:
    """Say why a file's tags cannot be read. If it holds no audio either, that says more."""
    try:
        Decoder(Path(path)).seconds()
    except AudioError as of_audio:
        return str(of_audio)
    return str(of_tags)


def plan_files(tagger: Tagger, options: TagOptions, where: Destinations) -> Iterator[Change]:
    """Yield the change to each file. One that cannot be read joins the library's failures."""
    plan, library = _FilePlan(tagger, options, where), tagger.library
    files: dict[str, Track] = {}
    for track in library.tracks:
        files.setdefault(real_path(track.path), track)
    tracks, seen, to_correct = [], {}, set()
    for track in progress(files.values(), len(files), "Reading tags"):
        try:
            with open_tags(track.path) as file:
                to_correct |= {track.id} if plan.note_open_fields(file, track) else set()
                tracks.append(track)
                seen[track.id] = file.tags.fields
        except AudioError as cause:
            library.fail(track, _true_cause(track.path, cause))
    if plan.with_placeholders and not where.tidy:
        log.info(
            "%d file(s) have a placeholder such as Other or Unknown; add --tidy to replace those "
            "too.",
            plan.with_placeholders,
        )
    if plan.with_erased_guesses:
        log.info(
            "In %d file(s), guesses were erased after smlentf wrote them. That is taken as your "
            "decision, so they are not written again. If a program such as `beet write` erased "
            "them, add --refill to have them back.",
            len(plan.with_erased_guesses),
        )
    # Only the tracks that have a blank field or a correction to make need to be analysed.
    batches = (tracks[at : at + TRACKS_AT_ONCE] for at in range(0, len(tracks), TRACKS_AT_ONCE))
    has_room = (row.any() for batch in batches for row in plan.wanted(batch))
    needed = [track for track, room in zip(tracks, has_room) if room or track.id in to_correct]
    for found in plan.guesses.tagged(needed, plan.wanted):
        try:
            with open_tags(found.track.path) as file:
                if (old := file.tags.fields) != seen[found.track.id]:
                    raise AudioError(CHANGED)
                new = plan.new_fields(file, found)
        except AudioError as cause:
            library.fail(found.track, str(cause))
            continue
        if (change := Change.between(real_path(found.track.path), old, new)).after:
            yield change
