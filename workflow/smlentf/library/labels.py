"""Turn the fields of a file or of an export into labels."""

from collections.abc import Collection, Iterable
from functools import cache

from msgspec.structs import replace

from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import FIELDS, USUAL_FIELDS, Label, Track
from smlentf.library.aliases import Aliases
from smlentf.library.index import KnownTags
from smlentf.library.tables.labels import field_named, overruled_by
from smlentf.tagfile.content import Mark
from smlentf.tagfile.words import split_guesses


@cache
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Return one shared set, since most tracks leave the same fields blank."""
    return names


def chosen_fields(settings: Settings, further: Collection[str] = ()) -> list[str]:
    """Return the fields of files and exports that are read."""
    named = set(map(field_named, settings.tag_columns)) or USUAL_FIELDS
    return [name for name in FIELDS if name in named or name in further]


def relabelled(
    track: Track, labels: Iterable[Label], fields: Iterable[str], settings: Settings
) -> Track:
    """Return a track with these labels. One of `fields` is blank unless the owner has filled it."""
    labels = tuple(labels)
    if settings.blank == "no":
        return replace(track, labels=labels)
    filled = {each.field for each in labels if each.origin == "owner"}
    blank, unknown = _shared(frozenset(fields).difference(filled)), track.unknown
    if guesses := [each for each in labels if each.origin == "guess" and each.field in filled]:
        own = (name_key(each.tag) for each in labels if each.origin == "owner")
        unknown |= {name_key(each.tag) for each in guesses}.difference(own)
    return replace(track, labels=labels, blank=blank, unknown=unknown)


class FieldReader:
    """Reads the labels in some fields, under the settings' separator and aliases."""

    def __init__(self, fields: Iterable[str], settings: Settings) -> None:
        self.fields, self._settings = list(fields), settings
        self.aliases, self.labels = Aliases.of(settings), cache(self._labels)

    def _labels(self, name: str, values: tuple[str, ...], mark: Mark | None) -> tuple[Label, ...]:
        own, guessed = split_guesses(name, values, mark or Mark(), self._settings.tag_separator)
        guesses = (Label(tag, name, "guess") for tag in guessed)
        return self.aliases.labels([*(Label(tag, name) for tag in own), *guesses])

    def with_file_tags(self, track: Track, tags: KnownTags | None) -> Track:
        """Add a file's own names and labels to what its source says of it."""
        labels, overruled, tags = track.labels, track.overruled, tags or KnownTags()
        for name, values, mark in tags.fields:
            labels += self.labels(name, values, mark) if name in self.fields else ()
        if written := [each for _, _, mark in tags.fields if mark for each in mark.answers]:
            in_file = (label for field in tags.fields for label in self.labels(*field))
            overruled |= overruled_by(in_file, written, self.aliases)
        artist, album = track.artist or tags.artist, track.album or tags.album
        title = track.title or tags.title
        track = replace(track, artist=artist, album=album, title=title, overruled=overruled)
        track = self.aliases.without_placeholders(track)
        return relabelled(track, labels, (*self.fields, *track.blank), self._settings)
