"""Remember the albums in which the plan changes nothing, so that a later write can pass them by."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

import msgspec
from msgspec.structs import replace

from smlentf import __version__
from smlentf.core.files import atomic, digest
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.core.tracks import Label, Track
from smlentf.library.index import store_folder
from smlentf.method.parts import FeatureSet
from smlentf.tagging.model.tagger import ADJUSTABLE, Tagger
from smlentf.tagging.writing.planned import Planned
from smlentf.tagging.writing.words import Words

_Findings = dict[bytes, list[str]]  # What the plan's advice counts in each album, by its key.


def _common_facts(tagger: Tagger, words: Words) -> str:
    """Return a hash of all that the plan knows beside the album that it is judging."""
    model = tagger.model
    header = replace(model.header, tracks=[], recordings=[], training=None)
    settings = tagger.settings.pick(*ADJUSTABLE)
    exclusive = [tags.tolist() for tags in words.of_one_value]
    facts = header, settings, tagger.fields, words.places, words.is_written.tolist(), exclusive
    return digest(repr(facts), model.cache_key, __version__)


class Settled:
    """Knows which albums of a library need no planning under some `options`.

    An album's key is a hash of all that the plan reads of it, so any edit unsettles it.
    """

    def __init__(self, tagger: Tagger, words: Words, *options: object) -> None:
        self._tagger, self._words, self._library = tagger, words, tagger.library
        name = digest(list(map(real_path, self._library.sources)), options)
        self._file = store_folder("searches") / f"{name}.settled"
        self._common = _common_facts(tagger, words)
        self._labels_key, self._guesses_key = (
            cache(self._key_of_labels),
            cache(self._key_of_guesses),
        )
        self._stored: _Findings = {}
        with suppress(OSError, ValueError):
            self._stored = msgspec.msgpack.decode(self._file.read_bytes(), type=_Findings)
        tracks = self._library.tracks
        albums = [[tracks[row] for row in rows] for rows in self._library.albums.rows]
        keys = self._keys(albums)
        self._kept = {key: self._stored[key] for key in keys if key in self._stored}
        self.findings = Counter(each for key in keys for each in self._kept.get(key, ()))
        self._albums = [album for album, key in zip(albums, keys) if key not in self._kept]
        self._unchanged = dict[str, list[str]]()

    @property
    def unsettled(self) -> list[Track]:
        """Return the tracks that must be planned."""
        return [track for album in self._albums for track in album]

    def _key_of_labels(
        self, labels: tuple[Label, ...], blank: frozenset[str], unknown: frozenset[str]
    ) -> str:
        """Hash some labels, with the places and spellings that the whole library gives them."""
        words = [(each, self._words.place(each.tag), self._words.key(each.tag)) for each in labels]
        return digest(words, sorted(blank), sorted(unknown))

    def _key_of_guesses(self, field: str, guesses: tuple[str, ...]) -> str:
        """Hash what the whole library makes of some guesses, which need not be among the labels."""
        return digest(
            [(self._words.respelt(field, tag), self._words.place(tag)) for tag in guesses]
        )

    def _key(self, album: Sequence[Track], recordings: Iterable[str]) -> bytes:
        """Return an album's key, or nothing if it is always planned, as one with answers is."""
        library, recounted = self._library, self._tagger.model.recounted
        facts: list[object] = [self._common, library.albums.unlisted_genres(album[0])]
        for track, recording in zip(album, recordings):
            tags = library.file_tags[track.id]
            marks = [(name, mark) for name, _, mark in tags.fields if mark]
            if track.id in library.last_answers or any(mark.answers for _, mark in marks):
                return b""
            spelt = [self._guesses_key(name, mark.tags) for name, mark in marks]
            labels = self._labels_key(track.labels, track.blank, track.unknown)
            clues = recounted.get(name_key(track.artist)) if recounted else None
            facts += recording, track.artist, track.album, clues, tags, labels, spelt
        with suppress(UnicodeError):
            return hashlib.sha256(msgspec.msgpack.encode(facts)).digest()[:16]
        return b""

    def _keys(self, albums: Sequence[Sequence[Track]]) -> list[bytes]:
        if not all(isinstance(part, FeatureSet) for part in self._tagger.parts):
            return [b""] * len(albums)  # A table's rows do not go with the audio.
        recordings = iter(self._library.known_recordings([t for each in albums for t in each]))
        return [self._key(album, list(islice(recordings, len(album)))) for album in albums]

    def note(self, planned: Planned, findings: list[str]) -> None:
        """Take in what the plan has made of a track."""
        self.findings.update(findings)
        if not planned.changed_fields:
            self._unchanged[planned.track.id] = findings

    def save(self) -> None:
        """Store the albums that were settled, and those of which every track is unchanged."""
        albums = [each for each in self._albums if all(t.id in self._unchanged for t in each)]
        for album, key in zip(albums, self._keys(albums)):  # Their audio may have been read since.
            if key:
                self._kept[key] = [each for track in album for each in self._unchanged[track.id]]
        if self._kept != self._stored:
            with suppress(OSError), atomic(self._file, sync=False) as partial:
                partial.write_bytes(msgspec.msgpack.encode(self._kept))
