"""From what a file or a player holds for a track to its tags, blanks and guesses."""

from collections import Counter, defaultdict
from collections.abc import Collection as Names
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from smlentf.core.aliases import Aliases
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.io.tables.cells import column_key
from smlentf.io.tags.content import FIELDS, Content
from smlentf.io.tags.file import FileTags
from smlentf.io.tags.words import split_guesses

USUAL_FIELDS = ("genre", "mood", "grouping")


class Item(NamedTuple):
    id: str
    path: str
    artist: str = ""
    album: str = ""
    title: str = ""
    tags: Mapping[str, list[str]] = {}  # A person's, by field.
    guesses: Mapping[str, list[str]] = {}


def field_named(name: str) -> str:
    """`Comments` is the field `comment`."""
    return column_key(name).removesuffix("s")


def chosen_fields(settings: Settings) -> list[str]:
    named = set(map(field_named, settings.tag_columns))
    return [name for name in FIELDS if name in (named or USUAL_FIELDS)]


def sorted_out(
    fields: Mapping[str, Content], settings: Settings
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """A person's tags and the guesses, by field."""
    tags, guesses = {}, {}
    for name, content in fields.items():
        tags[name], guesses[name] = split_guesses(content, name, settings.tag_separator)
    return tags, guesses


def of_file(track: Track, found: FileTags, names: Names[str], settings: Settings) -> Item:
    tags, guesses = sorted_out({name: found.fields[name] for name in names}, settings)
    return Item(track.id, track.path, found.artist, found.album, found.title, tags, guesses)


def as_tracks(
    items: Iterable[Item], names: Names[str], settings: Settings
) -> tuple[list[Track], dict[str, str]]:
    """With the field that holds each tag most often, by the tag's key."""
    aliases, tracks = Aliases(settings.tag_aliases), []
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    shared: dict[frozenset[str], frozenset[str]] = {}
    for item in items:
        weights, blank, unknown = {}, set(names), set[str]()
        for name, written in item.tags.items():
            for tag in filter(None, map(aliases.name, written)):
                weights[tag] = 1.0
                uses[name_key(tag)][name] += 1
                blank.discard(name)
        for name in item.guesses.keys() - blank:
            unknown.update(name_key(aliases.name(tag)) for tag in item.guesses[name])
        if settings.blank == "no":
            blank, unknown = set(), set()
        tags, blanks, unknowns = (
            shared.setdefault(each, each) for each in map(frozenset, (weights, blank, unknown))
        )
        tracks.append(
            Track(
                *(item.id, item.path, tags, weights, item.artist, item.title),
                album=item.album,
                blank=blanks,
                unknown=unknowns,
            )
        )
    return tracks, {key: fields.most_common(1)[0][0] for key, fields in uses.items()}
