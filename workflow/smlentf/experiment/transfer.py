"""Join a collection and its `test_collection` into one split, with the tags that both have."""

from collections.abc import Mapping

from msgspec.structs import replace

from smlentf.core.errors import SmlentfError, some
from smlentf.core.limits import MIN_TRACKS
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Track
from smlentf.library.index import file_index, recording_of
from smlentf.library.library import load_collection
from smlentf.library.sources import alias_notes
from smlentf.systems.configure import preset_in

_PREFIX = "test/"  # For the test tracks' ids, if any is also a training track's.


def _test_settings(settings: Settings) -> Settings:
    """Return the settings that read the test collection. Only the training one limits the tags."""
    path = str(settings.test_collection)
    preset = preset_in(path)
    source = {"collection": preset or path, "data_dir": path if preset else None}
    alone = {"more_sources": (), "decisions": None, "top_tags": None, "min_tag_tracks": 1}
    return settings.changed(source | alone)


def _with_shared_tags(track: Track, own: Collection, spellings: Mapping[str, str]) -> Track:
    """Return a track with only the shared tags, and what its own fields leave unknown of them."""
    labels = (
        each._replace(tag=spellings[name_key(each.tag)])
        for each in track.labels
        if name_key(each.tag) in spellings
    )
    unknown = (key for key in spellings if track.is_unknown(key, own.fields.get(key, "")))
    return replace(track, labels=tuple(labels), blank=frozenset(), unknown=frozenset(unknown))


def _leaking(training: list[Track], tested: list[Track]) -> dict[str, str]:
    """Return why each of some training tracks would tell a system about a test track, by its id."""
    artists = {name_key(track.artist) for track in tested if track.artist}
    causes = {
        track.id: "has an artist of the test collection"
        for track in training
        if name_key(track.artist) in artists
    }
    recordings = {recording_of(track.path) for track in tested if track.path} - {""}
    for track in training if recordings else ():  # A copy may well have other tags in its file.
        if track.path and recording_of(track.path) in recordings:
            causes[track.id] = "is also in the test collection"
    file_index().save()
    return causes


def _notes(first: Collection, second: Collection, settings: Settings) -> list[str]:
    """Return the warnings about both collections. An alias need match a tag of only one."""
    notes = []
    for own, start in ((first, ""), (second, "In the test collection: ")):
        of_aliases = alias_notes(own.written, settings)
        notes += [start + note for note in own.notes if note not in of_aliases]
    if first.written and second.written:  # A preset does not record them.
        notes += alias_notes(first.written | second.written, settings)
    return notes


def with_test_collection(first: Collection, settings: Settings) -> Collection:
    """Return a split that trains on one collection and tests on the other.

    Where either has a split of its own, each track keeps its role or takes no part.
    """
    second = load_collection(_test_settings(settings))
    training = [
        replace(track, fold=track.fold if first.has_split else "train")
        for track in first.tracks
        if not (first.has_split and track.fold == "test")
    ]
    tested = [track for track in second.tracks if track.fold == "test" or not second.has_split]
    prefix = "" if {t.id for t in training}.isdisjoint(t.id for t in tested) else _PREFIX
    tested = [replace(track, id=prefix + track.id, fold="test") for track in tested]

    causes = _leaking(training, tested)
    left_out = [(track, causes[track.id]) for track in training if track.id in causes]
    training = [track for track in training if track.id not in causes]
    if len(training) < MIN_TRACKS:
        raise SmlentfError(
            f"{first.source}: only {len(training)} of its tracks have neither an artist nor a "
            f"recording of {second.source}. To test on the same artists, use one table with a "
            "column `split`."
        )
    had, asked = ({name_key(tag) for t in own for tag in t.tags} for own in (training, tested))
    spellings = {name_key(tag): tag for tag in first.vocabulary if name_key(tag) in had & asked}
    if not spellings:
        raise SmlentfError(
            f"{second.source}: has none of the tags of {first.source}; pair them with tag_aliases. "
            f"It has {some(second.vocabulary)}; the other has {some(first.vocabulary)}."
        )

    notes = _notes(first, second, settings)
    notes.append(
        f"The collections share {len(spellings)} tag(s): {some(list(spellings.values()), 8)}. "
        f"Of their {len(had | asked)} tags in all, only these are used."
    )
    if causes:
        notes.append(
            f"{len(causes)} training track(s) are left out, since the test collection has the same "
            "artist or recording."
        )
    tracks = [_with_shared_tags(track, first, spellings) for track in training]
    tracks += [_with_shared_tags(track, second, spellings) for track in tested]
    return Collection(
        first.source,
        sorted(tracks, key=lambda track: track.id),
        list(spellings.values()),
        first.left_out + left_out + second.left_out,
        notes,
        has_split=True,
        fields=first.fields,
        answers_digest=first.answers_digest,
    )


def load_compared(settings: Settings) -> Collection:
    """Return the tracks that the systems are compared on, or raise an error with their problems."""
    collection = load_collection(settings)
    return with_test_collection(collection, settings) if settings.test_collection else collection
