"""Decide what `tag --write` changes in each audio file."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.aliases import Aliases
from smlentf.core.errors import AudioError
from smlentf.core.names import name_key
from smlentf.core.progress import progress
from smlentf.core.tracks import Track
from smlentf.io.audio.decode import Decoder
from smlentf.io.sources.items import USUAL_FIELDS, field_named
from smlentf.io.tags.content import FIELDS, Content
from smlentf.io.tags.file import TaggedFile, open_tags
from smlentf.io.tags.journal import Change
from smlentf.tagging.choosing import Room, TagOptions
from smlentf.tagging.tag import Tagger
from smlentf.writing.fields import FieldEditor

_CATEGORY = re.compile(r"(genre|mood)(?::|---)\s*(\S.*)", re.IGNORECASE)


class Destinations(NamedTuple):
    """Says which fields a write may change, as `--field`, `--into` and `--only` do."""

    spare: str = "grouping"
    into: str | None = None
    only: Collection[str] = ()


class _Planner:
    def __init__(self, tagger: Tagger, where: Destinations) -> None:
        self._tagger, self._where = tagger, where
        self._aliases = Aliases(tagger.settings.tag_aliases)
        model = tagger.model
        self._learned_in = dict(
            zip(map(name_key, model.vocabulary), map(field_named, model.fields))
        )
        self.homes = [self._home(tag)[0] for tag in model.vocabulary]

    def _home(self, tag: str) -> tuple[str, str]:
        """Return a tag's own field, if it has one, and its text there: `genre: rock` is `rock`."""
        if (field := self._learned_in.get(name_key(tag), "")) in FIELDS:
            return field, tag
        parts = _CATEGORY.fullmatch(tag)
        return (parts[1].lower(), parts[2]) if parts else ("", tag)

    def _target(self, home: str) -> str:
        """Return where the tags of a field are written, or nothing if `--only` leaves them out."""
        spare, into, only = self._where
        target = into or home or spare
        return target if not only or (home or spare) in only or target in only else ""

    def _editors(self, file: TaggedFile) -> dict[str, FieldEditor]:
        return {name: FieldEditor(file, name, self._tagger.settings) for name in FIELDS}

    def _held(self, editor: FieldEditor, content: Content, tag: str) -> list[str]:
        """Return the words of a field that stand for a tag, under any alias."""
        home, text = self._home(tag)
        is_read = editor.name in (*USUAL_FIELDS, *self.homes, self._target(""))
        words = (
            editor.syntax(content, [text]).tags(content.values) if is_read else content.mark.tags
        )
        if text != tag and editor.name not in (home, self._where.into):
            return []
        keys = name_key(text), name_key(tag)
        return [word for word in words if name_key(self._aliases.name(word)) in keys]

    def _may_change(self, name: str) -> bool:
        return not self._where.only or name in (*self._where.only, self._where.into)

    def _without_denied(self, file: TaggedFile, track: Track) -> dict[str, Content]:
        """Return the fields without the tags that a person has said no to, wherever they are."""
        fields = file.tags.fields
        for name, editor in self._editors(file).items():
            denied = [word for tag in track.no for word in self._held(editor, fields[name], tag)]
            if denied and self._may_change(name):
                fields[name] = editor.without(fields[name], denied)
        return fields

    def _open_fields(self, file: TaggedFile, fields: Mapping[str, Content]) -> set[str]:
        return {
            name
            for name, editor in self._editors(file).items()
            if editor.takes_guesses(fields[name], name == self._where.into == "comment")
        }

    def homes_to_fill(self, file: TaggedFile, track: Track) -> set[str]:
        """Return the fields whose tags are wanted: they are blank, and so is where they go."""
        are_open = {"", *self._open_fields(file, self._without_denied(file, track))}
        return {home for home in {*self.homes} & are_open if self._target(home) in are_open - {""}}

    def new_fields(self, file: TaggedFile, track: Track, guesses: list[str]) -> dict[str, Content]:
        """Return every field as it will be, with a person's answers and with these guesses."""
        fields, editors = self._without_denied(file, track), self._editors(file)
        to_fill = self._open_fields(file, fields).intersection(map(self._target, self.homes))
        for tag in sorted(track.yes):
            held = {name: self._held(editors[name], fields[name], tag) for name in FIELDS}
            if not any(held.values()):
                held = {self._target(self._home(tag)[0]): [self._home(tag)[1]]}
            for name, words in held.items():
                if name and self._may_change(name):
                    fields[name] = editors[name].with_answers(fields[name], words)
        answered = set(map(name_key, track.yes))
        placed = [self._home(tag) for tag in guesses if name_key(tag) not in answered]
        for name in to_fill:
            texts = [text for home, text in placed if self._target(home) == name]
            fields[name] = editors[name].with_guesses(fields[name], texts)
        return fields


def _true_cause(path: str, of_tags: AudioError) -> str:
    """Say why a file's tags cannot be read. If it holds no audio either, that says more."""
    try:
        Decoder(Path(path)).seconds()
    except AudioError as of_audio:
        return str(of_audio)
    return str(of_tags)


def plan(
    tagger: Tagger, sources: Sequence[Path], options: TagOptions, where: Destinations
) -> Iterator[Change]:
    """Yield the change to each file. One that cannot be read joins the tagger's failures."""
    model, planner = tagger.model, _Planner(tagger, where)
    if options.top is None and options.min_probability is None:
        options = options._replace(top="trusted")
    model.check_options(options)
    files: dict[str, Track] = {}
    for track in tagger.find(sources):
        files.setdefault(os.path.realpath(track.path), track)
    tracks, to_fill, seen = [], {}, {}
    for track in progress(files.values(), len(files), "Reading tags"):
        try:
            with open_tags(track.path) as file:
                to_fill[track.path] = planner.homes_to_fill(file, track)
                if track.yes or track.no or to_fill[track.path]:
                    tracks.append(tagger.with_file_tags(track, file.tags))
                    seen[track.path] = file.tags.fields
        except AudioError as cause:
            tagger.failures.append((track.id, _true_cause(track.path, cause)))
    groups = np.char.add([home or where.spare for home in planner.homes], model.fields)
    is_counted = isinstance(options.top, int) and len(set(groups)) == 1
    exclusive = [] if is_counted else model.of_one_value(groups)

    def room(batch: Sequence[Track]) -> Room:
        wanted = [np.isin(planner.homes, list(to_fill[track.path])) for track in batch]
        return Room(np.array(wanted), exclusive)

    for track, tags, _ in tagger.tag(tracks, options, tagger.file_fields, room):
        try:
            with open_tags(track.path) as file:
                old = file.tags.fields
                new = planner.new_fields(file, track, [tag.name for tag in tags])
            if old != seen[track.path]:
                raise AudioError("has just been changed by another program; run the command again")
        except AudioError as cause:
            tagger.failures.append((track.id, str(cause)))
            continue
        if (change := Change.between(os.path.realpath(track.path), old, new)).after:
            yield change
