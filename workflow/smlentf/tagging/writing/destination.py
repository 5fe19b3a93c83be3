"""Define what the plan must know of the place where tags go: files, a table or a database."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from smlentf.core.arrays import Array
from smlentf.core.tracks import FIELDS, PLAYLIST, USUAL_FIELDS, Track
from smlentf.library.index import KnownTags
from smlentf.library.library import Library
from smlentf.library.tables.layout import marked_tags
from smlentf.tagfile.content import Mark
from smlentf.tagfile.words import Held

_held = lru_cache(2**12)(Held.of)  # Most tracks of a large library repeat a few contents.


class Destination:
    """Says into which field each tag goes, and what a track's fields hold now.

    A tag's *home* is the field that it belongs to by its meaning, such as genre or playlist.
    """

    keeps_names = False  # Whether `genre: rock` is written in full, and not as `rock`.
    tidies = False  # Whether the aliases also rename the owner's words.
    refills = False  # Whether a field that the owner has emptied is guessed again.
    asks_for_all = True  # Whether it also takes the tags that a model writes only on request.

    def field_for(self, tag: str, home: str) -> str:
        """Return the field that a tag goes into, or nothing if it is not written."""
        raise NotImplementedError

    def fields_of(self, track: Track) -> dict[str, Held]:
        """Return a track's fields. One that is left out is blank."""
        raise NotImplementedError

    def takes(self, track: Track) -> Array | bool:
        """Tell which of the model's tags a track has room for."""
        return True

    def heading_of(self, field: str) -> str:
        """Return the name under which a person knows a field."""
        return field

    def may_change(self, field: str) -> bool:
        """Tell whether an answer may change a field."""
        return True

    def is_shared(self, field: str) -> bool:
        """Tell whether guesses may stand beside the owner's words in a field."""
        return False

    def holds_tags(self, field: str, held: Held) -> bool:
        """Tell whether the owner's words in a field are tags, and not free text."""
        return True


class FileOptions(NamedTuple):
    """Says which fields a write may change, as the options of `--write` do."""

    spare: str | None = None  # For the tags that have no field of their own. None is the grouping.
    into: str | None = None
    only: Collection[str] = ()
    tidy: bool = False
    refill: bool = False


class Files(Destination):
    """Describes the fields of a library's audio files, as they were when it was opened."""

    def __init__(self, library: Library, options: FileOptions = FileOptions()) -> None:  # noqa: B008
        self._library, self._options, self.refills = library, options, options.refill
        self.tidies = options.tidy
        self._spare = options.spare or "grouping"
        self.asks_for_all = bool(options.spare or options.into) or self._spare in options.only
        self._tag_fields = {*USUAL_FIELDS, *library.file_fields, options.into or self._spare}

    def field_for(self, tag: str, home: str) -> str:
        own = home if home in FIELDS else self._spare
        field, only = self._options.into or own, self._options.only
        return field if not only or own in only or field in only else ""

    def _tags_of(self, track: Track) -> KnownTags:
        return self._library.file_tags[track.id]

    def fields_of(self, track: Track) -> dict[str, Held]:
        answered = tuple(each.tag for each in self._library.last_answers.get(track.id, ()))
        separator = self._library.settings.tag_separator
        return {
            name: _held(values, mark or Mark(), separator, answered)
            for name, values, mark in self._tags_of(track).fields
        }

    def may_change(self, field: str) -> bool:
        return not self._options.only or field in (*self._options.only, self._options.into)

    def is_shared(self, field: str) -> bool:
        return field == self._options.into == "comment"

    def holds_tags(self, field: str, held: Held) -> bool:
        return field in self._tag_fields or any(map(marked_tags, held.values))


class NewList(Files):
    """Describes a sheet or playlists, which are made afresh, and in which each tag is at home.

    `among` are the tags that are listed, if not all are.
    """

    def __init__(self, library: Library, among: Collection[str] = ()) -> None:
        super().__init__(library)
        self._among, self.asks_for_all = among, True

    def field_for(self, tag: str, home: str) -> str:
        return home if not self._among or tag in self._among else ""

    def fields_of(self, track: Track) -> dict[str, Held]:
        """Return the owner's tags from every source, with the guesses that are in the file."""
        in_file, own = super().fields_of(track), defaultdict[str, list[str]](list)
        for label in track.labels:
            if label.origin == "owner" and label.is_true:
                own[label.field].append(label.tag)
        fields = {}
        for name in dict.fromkeys([*own, *in_file]):
            held = in_file.get(name, Held())
            fields[name] = held._replace(words=tuple(dict.fromkeys([*own[name], *held.guesses])))
        return fields

    def is_shared(self, field: str) -> bool:
        return field == PLAYLIST  # A track in one playlist may suit another as well.
