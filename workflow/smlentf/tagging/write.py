"""Put a model's guesses into the blank fields of audio files."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.errors import AudioError
from smlentf.core.names import name_key
from smlentf.core.progress import progress
from smlentf.core.tracks import Track
from smlentf.io.index import remember_audio
from smlentf.io.sources.items import field_named
from smlentf.io.tags.fields import FIELDS, Content, FileTags, read_tags, split
from smlentf.io.tags.journal import Change, Journal, Stored, sole_writer
from smlentf.io.tags.rewrite import check_writable, rewrite
from smlentf.tagging.choosing import Room, TagOptions
from smlentf.tagging.model import Model
from smlentf.tagging.tag import Tagger

log = logging.getLogger(__name__)
_CATEGORY = re.compile(r"(genre|mood)(?::|---)\s*(\S.*)", re.IGNORECASE)


def _places(model: Model, spare: str) -> list[tuple[str, str]]:
    """Each tag's field in a file, and its text there. `genre: rock` is the genre `rock`."""
    places = []
    for tag, learned_in in zip(model.vocabulary, model.fields):
        if (field := field_named(learned_in)) in FIELDS:
            places.append((field, tag))
        elif parts := _CATEGORY.fullmatch(tag):
            places.append((parts[1].lower(), parts[2]))
        else:
            places.append((spare, tag))
    return places


def _with_open_fields(
    tagger: Tagger, tracks: Sequence[Track], fields: set[str]
) -> Iterator[tuple[Track, FileTags]]:
    """The others need not be analysed."""
    for track in progress(tracks, len(tracks), "Reading tags"):
        try:
            found = read_tags(track.path)
        except AudioError as cause:
            tagger.failures.append((track.id, str(cause)))
            continue
        if track.yes or track.no or any(found.fields[name].is_open for name in fields):
            yield track, found


def _filled(old: Content, yes: list[str], guesses: list[str]) -> Content:
    """Of an open field. A person's yes is no guess."""
    guesses = [tag for tag in dict.fromkeys(guesses) if name_key(tag) not in map(name_key, yes)]
    if not yes and set(guesses) == set(filter(None, old.guess.split("; "))):
        return old
    text = "; ".join([*yes, *guesses])
    return Content([text] if text else [], "; ".join(guesses))


def _corrected(old: Content, yes: list[str], no: set[str], separator: str) -> Content:
    """Of a person's field, which only their own answers may change."""
    held, guesses = split(old.values, separator), split([old.guess])
    answered = no.union(map(name_key, yes))
    tags = [tag for tag in held if name_key(tag) not in no]
    tags += [tag for tag in yes if name_key(tag) not in map(name_key, held)]
    guess = "; ".join(tag for tag in guesses if name_key(tag) not in answered)
    if tags == held:
        return old if guess == "; ".join(guesses) or not held else Content(old.values, guess)
    between = "; " if separator == "auto" else separator
    return Content(tags if len(old.values) > 1 or not tags else [between.join(tags)], guess)


def changes(
    tagger: Tagger, sources: Sequence[Path], options: TagOptions, spare: str
) -> Iterator[Change]:
    """What would be written. `spare` is the field for tags that have none of their own."""
    model = tagger.model
    if options.top is None and options.min_probability is None:
        options = options._replace(top="trusted")
    model.check_options(options)
    places = dict(zip(model.vocabulary, _places(model, spare)))
    by_key = {name_key(tag): place for tag, place in places.items()}
    targets = np.array([field for field, _ in places.values()])
    fields = set(targets.tolist())
    files = {os.path.realpath(track.path): track for track in reversed(tagger.find(sources))}
    wanted = list(_with_open_fields(tagger, list(files.values())[::-1], fields))
    held = {track.path: found.fields for track, found in wanted}
    groups = np.char.add(targets, model.fields)
    is_counted = isinstance(options.top, int) and len(set(groups)) == 1
    exclusive = [] if is_counted else model.of_one_value(groups)

    def room(tracks: Sequence[Track]) -> Room:
        is_open = [[held[track.path][name].is_open for name in targets] for track in tracks]
        return Room(np.array(is_open), exclusive)

    tracks = [tagger.with_file_tags(track, found) for track, found in wanted]
    for track, tags, _ in tagger.tag(tracks, options, tagger.file_fields, room):
        old, new = held[track.path], {}
        yes = [by_key.get(name_key(tag), (spare, tag)) for tag in sorted(track.yes)]
        no = [by_key.get(key, (spare, key)) for key in track.no]
        guesses = [places[tag.name] for tag in tags]
        for name in sorted({*fields, spare}):
            said, denied, guessed = (
                [text for field, text in each if field == name] for each in (yes, no, guesses)
            )
            if old[name].is_open and name in fields:
                content = _filled(old[name], said, guessed)
            else:
                content = _corrected(
                    old[name], said, set(map(name_key, denied)), tagger.settings.tag_separator
                )
            if content != old[name]:
                new[name] = content
        if not new:
            continue
        try:
            check_writable(path := os.path.realpath(track.path))
        except AudioError as cause:
            tagger.failures.append((track.id, str(cause)))
        else:
            yield Change(path, {name: old[name] for name in new}, dict(new))


def apply(change: Change) -> None:
    """Raises AudioError."""

    def contents(stored: Stored) -> dict[str, Content]:
        return {name: Content(*each) for name, each in stored.items()}

    links = Path(change.path).stat().st_nlink
    remember_audio(
        change.path, rewrite(change.path, contents(change.before), contents(change.after))
    )
    if links > 1:
        log.warning("%s: its %d other hard link(s) keep the earlier tags.", change.path, links - 1)


def write(
    planned: Iterable[Change], model: Path, failures: list[tuple[str, str]]
) -> Iterator[Change]:
    """Record each change, make it, and pass it on. One that cannot be made joins `failures`."""
    with sole_writer():
        journal = None
        for change in planned:
            journal = journal or Journal.begin(str(model.absolute()))
            journal.record(change)
            try:
                apply(change)
            except AudioError as cause:
                failures.append((change.path, str(cause)))
            else:
                yield change
