"""Turn the fields of a file or of an export into labels."""

import json
from collections.abc import Collection, Iterable
from functools import cache

import msgspec
from msgspec.structs import replace

from smlentf.core.aliases import Aliases
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import FIELDS, USUAL_FIELDS, Label, Track
from smlentf.io.tables.labels import field_named
from smlentf.io.tags.content import Content
from smlentf.io.tags.words import split_guesses


@cache
def _shared(names: tuple[str, ...]) -> frozenset[str]:
    """Return one shared set, since most tracks leave the same fields blank."""
    return frozenset(names)


def chosen_fields(settings: Settings, further: Collection[str] = ()) -> list[str]:
    """Return the fields of files and exports that are read."""
    named = set(map(field_named, settings.tag_columns)) or USUAL_FIELDS
    return [name for name in FIELDS if name in named or name in further]


def stored_content(text: str) -> Content:
    """Read a field's content in the form in which the index keeps it."""
    return msgspec.convert(json.loads(text), Content)


def relabelled(
    track: Track, labels: Iterable[Label], fields: Iterable[str], settings: Settings
) -> Track:
    """Return a track with these labels. One of `fields` is blank unless the owner has filled it."""
    labels = tuple(labels)
    if settings.blank == "no":
        return replace(track, labels=labels)
    filled = {each.field for each in labels if each.origin == "owner"}
    blank = _shared(tuple(name for name in fields if name not in filled))
    unknown = track.unknown
    if guesses := [each for each in labels if each.origin == "guess" and each.field in filled]:
        own = (name_key(each.tag) for each in labels if each.origin == "owner")
        unknown |= {name_key(each.tag) for each in guesses}.difference(own)
    return replace(track, labels=labels, blank=blank, unknown=unknown)


class FieldReader:
    """Reads the labels in some fields, under the settings' separator and aliases."""

    def __init__(self, fields: Iterable[str], settings: Settings) -> None:
        self.fields, self._settings = list(fields), settings
        self._aliases = Aliases(settings.tag_aliases)
        self._stored = cache(lambda name, text: self.labels(name, stored_content(text)))

    def labels(self, name: str, content: Content) -> tuple[Label, ...]:
        """Return the labels in one field."""
        own, guessed = split_guesses(content, name, self._settings.tag_separator)
        guesses = (Label(tag, name, "guess", model=content.mark.model) for tag in guessed)
        return self._aliases.labels([*(Label(tag, name) for tag in own), *guesses])

    def with_file_tags(self, track: Track, tags: tuple[str, ...]) -> Track:
        """Add a file's own names and labels to what its source says of it."""
        artist, album, title, *texts = tags
        labels = track.labels
        for name, text in zip(FIELDS, texts):
            if name in self.fields and text != "{}":
                labels += self._stored(name, text)
        track = replace(
            track,
            artist=track.artist or artist,
            album=track.album or album,
            title=track.title or title,
        )
        return relabelled(track, labels, (*self.fields, *track.blank), self._settings)
