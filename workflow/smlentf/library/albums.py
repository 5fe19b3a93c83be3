"""Find which tracks form an album."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.library.aliases import Aliases
from smlentf.library.index import file_tags
from smlentf.library.paths import is_audio
from smlentf.tagfile.content import Mark
from smlentf.tagfile.words import Held

_DISC = re.compile(r"\b(cd|dis[ck]|disque|side)[ _.-]*(\d+|[a-d]|one|two)(\b|_)", re.IGNORECASE)
_GUEST = re.compile(r" [(\[]?(feat|ft|featuring)\b.*")
# People gather unrelated tracks under these names.
_NO_ALBUM = re.compile(
    r"[\[(<]?(singles?|loose tracks|non[ -]album( tracks?)?|no album|standalone recordings|"
    r"misc\.?|miscellaneous|unsorted|untitled|downloads?|youtube|soundcloud)[\])>]?"
)


@lru_cache(2**10)
def _album_folder(folder: str) -> str:
    parent, name = os.path.split(folder)
    return parent if _DISC.search(name) else folder


def record_of(track: Track) -> tuple[str, str] | None:
    """Return a track's folder, or the one above its disc's, and its album name, if it has one."""
    name = name_key(track.album)
    if not name or _NO_ALBUM.fullmatch(name):
        return None
    return _album_folder(os.path.dirname(track.path)), name  # noqa: PTH120  (pathlib is slow.)


def album_of(track: Track) -> tuple[str, str, str] | None:
    """Return what the tracks of one album share. A compilation is an album for each artist."""
    record, artist = record_of(track), _GUEST.sub("", name_key(track.artist))
    return (*record, artist) if record and artist else None


def _files_in(folder: str) -> Iterator[str]:
    """Yield the audio files of an album's folder and of its disc folders."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and _DISC.search(entry.name):
                yield from _files_in(entry.path)
            elif is_audio(entry.name) and not entry.name.startswith("._"):
                yield entry.path


class Albums:
    """Groups some tracks by album, and looks beside them for the rest of each album."""

    def __init__(self, tracks: Sequence[Track], settings: Settings) -> None:
        self._separator, self._aliases = settings.tag_separator, Aliases.of(settings)
        self._paths = {track.path for track in tracks}
        by_album: dict[object, list[int]] = {}
        self._rows: dict[str, list[int]] = {}
        for row, track in enumerate(tracks):
            self._rows[track.id] = by_album.setdefault(album_of(track) or row, [])
            self._rows[track.id].append(row)
        self.rows = list(by_album.values())  # Of each album. A track on none is alone.
        self._unlisted = cache(self._unlisted_in)

    def with_their_albums(self, tracks: Sequence[Track]) -> list[list[int]]:
        """Return the rows of each album that some tracks are on. A track on none is alone."""
        return list({(rows := self._rows[track.id])[0]: rows for track in tracks}.values())

    def _unlisted_in(self, folder: str) -> dict[object, list[Held]]:
        genres = defaultdict[object, list[Held]](list)
        for path in _files_in(folder):
            if path not in self._paths and (tags := file_tags(path)):
                track = Track("", path, artist=tags.artist, album=tags.album)
                fields = {name: (values, mark or Mark()) for name, values, mark in tags.fields}
                held = Held.of(*fields.get("genre", ((), Mark())), self._separator)
                genres[album_of(self._aliases.without_placeholders(track))].append(held)
        return genres

    def unlisted_genres(self, track: Track) -> list[Held]:
        """Return the genre of each file that is on a track's album, and that no source names."""
        album = album_of(track)
        return self._unlisted(album[0]).get(album, []) if album and track.path else []
