"""Keep the playlist that is being made, and save it as a file or open one."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from smlentf.core.errors import SmlentfError, some
from smlentf.core.files import file_id, stamp
from smlentf.core.guard import Output, guard
from smlentf.core.kept import Kept
from smlentf.core.names import tidy
from smlentf.library.index import file_index
from smlentf.library.paths import locate
from smlentf.library.playlist import (
    SUFFIXES,
    PlaylistEntry,
    is_our_playlist,
    read_playlist,
    write_playlist,
)
from smlentf.review.session import ReviewSession

_LONGEST_NAME = 200  # In bytes.
_MOST_TRACKS, _STEPS_BACK = 2000, 20


class Item(msgspec.Struct, frozen=True):
    """Names a recording on the list. Its title is kept in case its file goes missing."""

    track: str
    title: str


class Draft(msgspec.Struct, frozen=True):
    """Holds the list and its name, and their earlier states for Undo."""

    name: str = ""
    items: list[Item] = []
    earlier: list[tuple[str, list[Item]]] = []


class Playlist:
    """Edits the one list that a library has on the page. Each edit is saved at once."""

    def __init__(self, session: ReviewSession) -> None:
        self._session, self._kept = session, Kept("playlist", Draft, *session.sources)
        first = session.sources[0]
        self._folder = first if first.is_dir() else first.parent

    @property
    def draft(self) -> Draft:
        """Return the list as it is now."""
        return self._kept.get()

    def _become(self, items: list[Item], name: str | None = None) -> None:
        if len(items) > _MOST_TRACKS:
            raise SmlentfError(f"A playlist here holds at most {_MOST_TRACKS:,} tracks.")
        old = self.draft
        if (items, name := old.name if name is None else name) != (old.items, old.name):
            earlier = [*old.earlier, (old.name, old.items)][-_STEPS_BACK:]
            self._kept.change(name=name, items=items, earlier=earlier)

    def _items(self, tracks: Sequence[int]) -> list[Item]:
        snapshot = self._session.view.snapshot
        return [Item(snapshot.keys[row], snapshot.title(row)) for row in dict.fromkeys(tracks)]

    def add(self, tracks: Sequence[int]) -> int:
        """Put some tracks at the end, and return how many were not on the list yet."""
        present = {each.track for each in self.draft.items}
        new = [each for each in self._items(tracks) if each.track not in present]
        self._become([*self.draft.items, *new])
        return len(new)

    def remove(self, key: str) -> None:
        """Take a track off the list."""
        self._become([each for each in self.draft.items if each.track != key])

    def move(self, key: str, place: int) -> None:
        """Give a track another place on the list, counting from 0."""
        others = [each for each in self.draft.items if each.track != key]
        moved = [each for each in self.draft.items if each.track == key]
        self._become([*others[:place], *moved, *others[place:]])

    def clear(self) -> None:
        """Start an empty list with no name."""
        self._become([], "")

    def undo(self) -> None:
        """Take back the last edit."""
        if not self.draft.earlier:
            raise SmlentfError("There is no earlier state of the playlist.")
        *earlier, (name, items) = self.draft.earlier
        self._kept.change(name=name, items=items, earlier=earlier)

    def saved_names(self) -> list[str]:
        """List the playlists in the folder that the page saves them in."""
        files = (path for path in self._folder.iterdir() if path.suffix.lower() in SUFFIXES)
        return sorted((path.name for path in files if path.is_file()), key=str.casefold)

    def open(self, name: str) -> list[str]:
        """Replace the list by a saved one, and return its entries that the library lacks."""
        if name not in self.saved_names():
            raise SmlentfError(f"There is no playlist {name} any more.")
        snapshot = self._session.view.snapshot
        settings, tracks = snapshot.library.settings, snapshot.library.tracks
        row_of = {file_id(tracks[row].path): row for row in snapshot.usable}
        entries, _ = read_playlist(self._folder / name, settings.encoding)
        files = (locate(self._folder, each, settings.path_prefixes) for each in entries)

        def row_for(file: str) -> int | None:
            if (identity := file_id(file)) is not None:
                return row_of.get(identity)
            return snapshot.row_of(file_index().last_audio(file))  # It may have been moved.

        rows = dict(zip(entries, map(row_for, files)))
        found = [row for row in rows.values() if row is not None]
        self._become(self._items(found), Path(name).stem)
        return [entry for entry, row in rows.items() if row is None]

    def file_for(self, name: str) -> Path:
        """Return where a playlist of this name goes, or raise an error if it cannot be saved."""
        name = re.sub(r"\.m3u8?$", "", tidy(name), flags=re.IGNORECASE)
        is_short = 0 < len(name.encode(errors="replace")) <= _LONGEST_NAME
        if not is_short or re.search(r'[/\\:*?"<>|]|^\.', name):
            raise SmlentfError(
                'Give the playlist a short name, with no slash and none of : * ? " < > |.'
            )
        output = Output(
            path := self._folder / f"{name}.m3u8", "a playlist", is_ours=is_our_playlist
        )
        guard([output], self._session.sources, force=False)
        return path

    def save(self, path: Path) -> None:
        """Write exactly the list's tracks, in its order."""
        snapshot, entries, gone = self._session.view.snapshot, [], []
        for item in self.draft.items:
            row = snapshot.row_of(item.track)
            if row is None or not stamp((track := snapshot.library.tracks[row]).path):
                gone.append(item.title)
            else:
                seconds = float(snapshot.seconds[row])
                entries.append(PlaylistEntry(track.path, track.artist, track.title, seconds))
        if gone:
            raise SmlentfError(
                f"Nothing was saved, since these are missing: {some(gone)}. Take them off the list."
            )
        if not entries:
            raise SmlentfError("The list is empty, so there is nothing to save.")
        write_playlist(path, entries, self._session.sources)
        self._kept.change(name=path.stem)
