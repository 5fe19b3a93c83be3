"""List planned changes word by word and album by album, without those that are left out."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from smlentf.core.files import digest
from smlentf.core.names import name_key
from smlentf.core.platforms import plain
from smlentf.core.tracks import Track
from smlentf.library.albums import record_of
from smlentf.review.snapshot import folded
from smlentf.tagging.writing.left_out import LeftOut, Word, without_words, words_of
from smlentf.tagging.writing.planned import Planned

Json = dict[str, Any]
Shown = Literal["all", "answers", "guesses", "left out"]
PAGE = 100  # Tracks.


def described_fields(planned: Planned, left: Planned, heading: Callable[[str], str]) -> list[Json]:
    """Describe each field that a plan changes. `left` is what remains of that plan."""
    fields = []
    for field in planned.changed_fields:
        remaining = words_of(left, field)
        words = [
            word._asdict() | {"isLeftOut": bool(word.by) and word not in remaining}
            for word in words_of(planned, field)
        ]
        fields.append({"field": heading(field), "words": words})
    return fields


def group_of(track: Track) -> tuple[str, str]:
    """Return a track's folder and album. The tracks that are on none go by their folder."""
    return record_of(track) or (os.path.dirname(track.path), "")  # noqa: PTH120  (It is quicker.)


class Entry(NamedTuple):
    """Holds one track that changes, with the words that do."""

    key: str
    planned: Planned
    changed: list[Word]

    @property
    def has_answer(self) -> bool:
        """Tell whether an answer changes it, if only by being recorded."""
        return self.planned.corrected != self.planned.before

    @property
    def has_guess(self) -> bool:
        """Tell whether a guess changes it."""
        return self.planned.after != self.planned.corrected


class ChangeList:
    """Holds the changes of a write or of an undo, and shows a page of them at a time."""

    def __init__(
        self, changes: Iterable[tuple[str, Planned]], heading: Callable[[str], str] = str
    ) -> None:
        """Take each track's key and plan. `heading` gives the name under which a field is shown."""
        albums = defaultdict(list)
        for key, planned in changes:
            words = (word for field in planned.changed_fields for word in words_of(planned, field))
            entry = Entry(key, planned, [word for word in words if word.by])
            albums[group_of(planned.track)].append(entry)
        self._heading, self._albums = heading, list(albums.values())
        self._entries = [(album, each) for album, own in enumerate(self._albums) for each in own]
        self._reduced: tuple[list[str], list[Planned]] = [], [e.planned for _, e in self._entries]

    def keys_of(self, album: int) -> list[str]:
        """Return the keys of an album's tracks."""
        return [each.key for own in self._albums[album : album + 1] for each in own]

    @cached_property
    def _texts(self) -> list[str]:
        def text(entry: Entry) -> str:
            track, fields = entry.planned.track, entry.planned.changed_fields
            names = track.artist, track.album, track.title, *Path(track.path or track.id).parts[-2:]
            words = (word.text for word in entry.changed)
            return folded(" ".join([*names, *words, *map(self._heading, fields)]))

        return [text(each) for _, each in self._entries]

    @cached_property
    def _words(self) -> list[tuple[str, int]]:
        """Return each word that changes, with its number of tracks, the commonest first."""
        texts = Counter(word.text for _, each in self._entries for word in each.changed)
        counts, spellings = Counter[str](), dict[str, str]()
        for text, count in texts.most_common():
            counts[spellings.setdefault(name_key(text), text)] += count
        return counts.most_common()

    def _without_words(self, keys: list[str]) -> list[Planned]:
        if keys != self._reduced[0]:
            barred = {word for word, _ in self._words if name_key(word) in keys}
            self._reduced = (
                keys,
                [without_words(e.planned, keys) if barred else e.planned for _, e in self._entries],
            )
        return self._reduced[1]

    def to_write(self, left_out: LeftOut) -> list[Planned]:
        """Return what is left of the plan."""
        tracks, reduced = set(left_out.tracks), self._without_words(left_out.words)
        return [
            left
            for (_, each), left in zip(self._entries, reduced)
            if each.key not in tracks and (left is each.planned or left.changed_fields)
        ]

    def _found(self, left_out: LeftOut, text: str, shown: Shown) -> Sequence[int]:
        """Return the places of the tracks that have some words, and changes of some kind."""
        tracks, reduced = set(left_out.tracks), self._without_words(left_out.words)
        found: Sequence[int] = range(len(self._entries))
        for word in folded(text).split():
            found = [at for at in found if word in self._texts[at]]
        entries = ((at, self._entries[at][1]) for at in found)
        if shown == "left out":
            return [
                at for at, e in entries if e.key in tracks or reduced[at].after != e.planned.after
            ]
        if shown != "all":
            return [
                at for at, e in entries if (e.has_answer if shown == "answers" else e.has_guess)
            ]
        return found

    def _album(self, number: int, tracks_left_out: Collection[str]) -> Json:
        entries = self._albums[number]
        first, artists = entries[0].planned.track, {each.planned.track.artist for each in entries}
        folder, name = group_of(first)
        return {
            "album": number,
            "title": first.album if name else Path(folder).name or "Tracks",
            "artist": first.artist if len(artists) == 1 else "",
            "cover": entries[0].key,
            "size": len(entries),
            "leftOut": sum(each.key in tracks_left_out for each in entries),
            "tracks": [],
        }

    def page(self, left_out: LeftOut, text: str = "", shown: Shown = "all", page: int = 1) -> Json:
        """Describe one page of the tracks that match, and count what the whole list holds."""
        found, albums = self._found(left_out, text, shown), dict[int, Json]()
        tracks, reduced = set(left_out.tracks), self._without_words(left_out.words)
        pages = max(1, -(-len(found) // PAGE))
        page = min(max(1, page), pages)
        for at in found[(page - 1) * PAGE : page * PAGE]:
            album, (key, planned, _) = self._entries[at]
            if album not in albums:
                albums[album] = self._album(album, tracks)
            track = planned.track
            albums[album]["tracks"].append(
                {
                    "track": key,
                    "title": track.title or Path(track.path or track.id).stem,
                    "artist": track.artist,
                    "path": plain(track.path) or track.id,
                    "fields": described_fields(planned, reduced[at], self._heading),
                    "isLeftOut": key in tracks,
                }
            )
        return {
            "albums": list(albums.values()),
            "page": page,
            "pages": pages,
            "found": len(found),
            "total": len(self._entries),
            "toWrite": len(self.to_write(left_out)),
            "words": [
                {"word": word, "tracks": count, "isLeftOut": name_key(word) in left_out.words}
                for word, count in self._words
            ],
            "version": digest(left_out.tracks, left_out.words),
        }
