"""Give, take back and rename a person's answers on behalf of the page."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from smlentf.core.errors import SmlentfError
from smlentf.core.files import identity
from smlentf.core.kept import Kept
from smlentf.core.names import name_key, tidy
from smlentf.library import decisions
from smlentf.library.aliases import Aliases
from smlentf.library.decisions import Answer
from smlentf.library.index import recording_of
from smlentf.library.library import Library

_LONGEST_TAG = 100
_KEPT = 50  # Of the albums, and of the edits.


def checked_name(tag: str) -> str:
    """Return a tag's name as it is stored, or raise an error if it cannot be one."""
    if not 0 < len(tag := tidy(tag)) <= _LONGEST_TAG or ";" in tag:
        raise SmlentfError(
            f"Give the tag a name of up to {_LONGEST_TAG} letters, with no semicolon."
        )
    return tag


class Edit(msgspec.Struct, frozen=True):
    """Records a renaming, a merge or a deletion, by the rows that it took away and put in."""

    number: int
    time: str
    tag: str
    into: str  # Empty if the tag was deleted.
    gone: decisions.Rows
    new: decisions.Rows


class History(msgspec.Struct, frozen=True):
    """Holds what the page has done to a file of answers, and what that file cannot tell."""

    albums: list[tuple[str, list[str]]] = []  # A tag's key, and recordings answered as one.
    edits: list[Edit] = []
    reduced: list[str] = []  # The keys of the tags that have lost answers since the last training.


class Renaming(NamedTuple):
    """Counts what a renaming, a merge or a deletion does."""

    into: str
    is_merge: bool
    moved: int  # The yeses and noes that go to the new name.
    dropped: int  # Those that are deleted.
    overruled: int  # The noes on the new name that a yes on the old one replaces.
    unguessed: int  # The written guesses of the new name that a no on the old one takes out.
    files: int  # The tracks whose files or rows have the old name.
    edit: int = 0  # Its number, once it is done.


class Answers:
    """Keeps a library in step with the file of answers, and makes each change to that file."""

    def __init__(self, library: Library, file: Path, history: Kept[History]) -> None:
        self._library, self._file, self._history = library, file, history
        self._read: object = ()

    def refresh(self) -> None:
        """Have the library read the answers again if their file has changed."""
        if (now := identity(self._file)) != self._read:
            self._library.reload_answers(self._file)
            self._read = now

    def on(self, tag: str) -> dict[int, Answer]:
        """Return each track's last answer on a tag, oldest first. A skip outranks no yes or no."""
        self.refresh()
        last: dict[int, Answer] = {}
        for track, each in self._library.answers_by_track:
            is_decided = track in last and last[track].answer != "skip"
            if name_key(each.tag) == name_key(tag) and not (each.answer == "skip" and is_decided):
                last.pop(track, None)
                last[track] = each
        return last

    def of_renaming(self) -> set[tuple[str, ...]]:
        """Return the noes that only take an old name out of the files, as audio, tag and answer."""
        return {
            (row["audio"], row["tag"], row["answer"])
            for edit in self._history.get().edits
            for row in edit.new
            if row["tag"] != edit.into
        }

    def last(self, tag: str = "") -> tuple[int, Answer, int] | None:
        """Return the newest answer, on one tag or any, with its track and how many came with it."""
        self.refresh()
        for track, each in reversed(self._library.answers_by_track):
            if not tag or name_key(each.tag) == name_key(tag):
                together = len(self._given_with(each.audio, each.tag))
                return None if each[1:4] in self.of_renaming() else (track, each, together)
        return None

    def _given_with(self, audio: str, tag: str) -> list[str]:
        """Return the recordings whose last answers on a tag came with that of one."""
        albums = (own for key, own in self._history.get().albums if key == name_key(tag))
        return next((own for own in albums if audio in own), [audio])

    def _regroup(self, tag: str, recordings: Sequence[str], are_together: bool = False) -> None:
        """Note that some recordings have a new last answer on a tag, or have lost it."""
        key, albums = name_key(tag), []
        for other, own in self._history.get().albums:
            albums.append((other, [each for each in own if other != key or each not in recordings]))
        if are_together:
            albums.append((key, list(recordings)))
        self._history.change(albums=[each for each in albums if len(each[1]) > 1][-_KEPT:])

    def _recording(self, track: int) -> str:
        """Return the recording that a track's file holds now, since that is what the page plays."""
        return recording_of(self._library.tracks[track].path) or self._library.recordings[track]

    def _made(self, track: int, tag: str, answer: str, percentile: float | None = None) -> Answer:
        path = self._library.tracks[track].path
        return Answer(path, self._recording(track), tag, answer, percentile)

    def _change(
        self, added: Sequence[Answer], tag: str = "", new_tag: Callable[[str], str | None] = str
    ) -> tuple[decisions.Rows, decisions.Rows]:
        """Add answers, and give those on `tag` the name that `new_tag` gives their recording."""
        aliases = Aliases(self._library.settings.tag_aliases)

        def edited(each: Answer) -> str | None:
            if name_key(aliases.name(each.tag)) != name_key(tag):
                return each.tag
            # A row that was written by hand names only a file.
            return new_tag(each.audio or recording_of(each.path))

        if tag:
            self._note_reduced(tag)
        prefixes = self._library.settings.path_prefixes
        rows = decisions.change(self._file, added, edited if tag else None, prefixes)
        self._read = ()
        self.refresh()
        return rows

    def _note_reduced(self, tag: str) -> None:
        self._history.change(reduced=sorted({*self._history.get().reduced, name_key(tag)}))

    def give(
        self, tracks: Sequence[int], tag: str, answer: str, percentile: float | None = None
    ) -> bool:
        """Save one answer for some tracks, and tell if it is new. The percentile is the first's."""
        tag, last = checked_name(tag), self.on(tag)
        made = [
            self._made(track, tag, answer, None if at else percentile)
            for at, track in enumerate(tracks)
            if answer == "skip" or track not in last or last[track].answer != answer
        ]
        # The track that was asked about comes last, so that Undo returns to it.
        if made := list({each.audio: each for each in reversed(made)}.values()):
            self._change(made)
            self._regroup(tag, [each.audio for each in made], are_together=True)
        return bool(made)

    def take_back(self, track: int, tag: str, answer: str) -> None:
        """Remove a track's last answer, which must be `answer`, and those given with it."""
        self.refresh()
        pairs = reversed(self._library.answers_by_track)
        own = (each for at, each in pairs if at == track and name_key(each.tag) == name_key(tag))
        if (last := next(own, None)) is None or last.answer != answer:
            raise SmlentfError("That answer has been changed since, so nothing was taken back.")
        left = Counter(together := self._given_with(last.audio, tag))

        def new_tag(audio: str) -> str | None:
            left[audio] -= 1
            return None if left[audio] == 0 else tag

        self._change((), tag, new_tag)
        self._regroup(tag, together)

    def forget(self, track: int, tag: str) -> None:
        """Remove every answer on a track and a tag."""
        own = self._recording(track)
        self._change((), tag, lambda audio: None if audio == own else tag)
        self._regroup(tag, [own])

    def rename(self, old: str, new: str | None, dry_run: bool = False) -> Renaming:
        """Move a tag's answers to another name, or remove them if that is None.

        A track that has the tag in its file gets answers that make the same change when they are
        applied. In a merge, a track with either tag has the merged one, so a no is kept only
        where the track has neither.
        """
        answered, key, library = self.on(old), name_key(old), self._library
        holders = [
            row
            for row, track in enumerate(library.tracks)
            if library.recordings[row]
            and any(name_key(each.tag) == key and each.origin != "answer" for each in track.labels)
        ]
        is_respelling = new is not None and name_key(new) == key
        if is_respelling and holders:
            raise SmlentfError(
                f"“{old}” is in your files, and this page cannot change its letter case."
            )
        if not (answered or holders):
            raise SmlentfError(f"You have no answers on “{old}” to change.")
        decided = {row for row, each in answered.items() if each.answer != "skip"}
        has_old, (has_new, lacks_new) = library.certain(old)[0], library.certain(new or "")
        added, dropped, is_merge = [], decided if new is None else set(), False
        if new and not is_respelling:
            on_new, moving = self.on(new), {at for at in answered if answered[at].answer == "yes"}
            rows = (row for row in map(int, has_old.nonzero()[0]) if library.recordings[row])
            added = [
                self._made(row, new, "yes") for row in rows if row in on_new or row not in moving
            ]
            dropped = {row for row in decided - moving if has_new[row]}
            is_merge = bool(on_new or has_new.any())
        added += [self._made(row, old, "no") for row in holders]
        overruled = int((has_old & lacks_new).sum())
        noes = (library.tracks[row] for row in decided - dropped if answered[row].answer == "no")
        guesses = (each for track in noes for each in track.labels if each.origin == "guess")
        unguessed = sum(name_key(each.tag) == name_key(new or "") for each in guesses)
        counts = len(decided - dropped), len(dropped), overruled, unguessed, len(holders)
        if dry_run:
            return Renaming(new or "", is_merge, *counts)
        recordings = {answered[row].audio for row in dropped}
        rows_changed = self._change(added, old, lambda audio: None if audio in recordings else new)
        edits = self._history.get().edits
        number = 1 + max((each.number for each in edits), default=0)
        edit = Edit(number, time.strftime("%Y-%m-%d %H:%M"), old, new or "", *rows_changed)
        self._history.change(edits=[*edits, edit][-_KEPT:], albums=[])
        return Renaming(new or "", is_merge, *counts, number)

    def undo_renaming(self, number: int) -> None:
        """Take back a renaming, a merge or a deletion. The answers given since then stay."""
        edits = self._history.get().edits
        if (edit := next((each for each in edits if each.number == number), None)) is None:
            raise SmlentfError("That change has been undone already.")
        names = {name_key(edit.tag), name_key(edit.into)} - {""}
        for later in edits[edits.index(edit) + 1 :]:
            if names & {name_key(later.tag), name_key(later.into)}:
                raise SmlentfError(f"Undo the later change to “{later.tag}” first.")
        self._note_reduced(edit.into or edit.tag)
        decisions.revert(self._file, edit.gone, edit.new)
        self._history.change(edits=[each for each in edits if each is not edit], albums=[])
