"""Put a model's guesses into the blank fields of audio files."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.errors import AudioError
from smlentf.core.progress import progress
from smlentf.core.tracks import Track
from smlentf.io.sources.items import field_named
from smlentf.io.tags.fields import FIELDS, Content, FileTags, read_tags
from smlentf.io.tags.journal import Change, Journal, Stored, sole_writer
from smlentf.io.tags.rewrite import check_writable, rewrite
from smlentf.library.index import remember_audio
from smlentf.tagging.model import Model, Room, TagOptions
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
        if any(found.fields[name].is_open for name in fields):
            yield track, found


def changes(
    tagger: Tagger, sources: Sequence[Path], options: TagOptions, spare: str
) -> Iterator[Change]:
    """What would be written. `spare` is the field for tags that have none of their own."""
    model = tagger.model
    if options.top is None and options.min_probability is None:
        options = options._replace(top="trusted")
    model.check_options(options)
    places = dict(zip(model.vocabulary, _places(model, spare)))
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
        for name in sorted(fields):
            texts = (places[tag.name][1] for tag in tags if places[tag.name][0] == name)
            guess = "; ".join(dict.fromkeys(texts))
            is_revised = set(guess.split("; ")) != set(old[name].guess.split("; "))
            if old[name].is_open and is_revised:
                new[name] = Content([guess] if guess else [], guess)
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
